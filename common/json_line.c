#include "common/json_line.h"

#include <string.h>

/* Adds the commas and non-empty lists and objects that open before `value`: one of these marks
 * stands before every value but the root. */
static bool count_marks(const cJSON *at, const cJSON *value, size_t *marks)
{
    if (at == value)
        return true;
    for (const cJSON *member = at->child; member; member = member->next) {
        ++*marks;
        if (count_marks(member, value, marks))
            return true;
    }
    return false;
}

size_t json_line(const char *text, size_t length, const cJSON *root, const cJSON *value)
{
    size_t marks = 0, line = 1;
    count_marks(root, value, &marks);
    bool quoted = false, after_mark = false;
    for (size_t i = 0; i < length; i++) {
        char character = text[i];
        line += character == '\n';
        if (quoted) {
            i += character == '\\';
            quoted = character != '"';
        } else if (!strchr(" \t\r\n", character)) {
            marks -= after_mark && character != ']' && character != '}';
            if (!marks)
                break;
            after_mark = strchr(",[{", character);
            quoted = character == '"';
        }
    }
    return line;
}
