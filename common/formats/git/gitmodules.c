#include "common/formats/git/gitmodules.h"

#include <string.h>
#include <strings.h>

#include "common/buffer.h"
#include "common/utf8.h"

#define BLANKS " \t\r"
#define SECTION "submodule"

/* `*at` follows the "[". Gives whether the section is that of the named submodule. */
static bool read_header(const char **at, const char *name)
{
    size_t length = strcspn(*at, BLANKS ".]\n");
    bool submodule = length == strlen(SECTION) && strncasecmp(*at, SECTION, length) == 0;
    const char *next = *at + length + strspn(*at + length, BLANKS);
    auto_buffer struct buffer found = {0};
    if (*next == '.') {
        buffer_add(&found, next + 1, strcspn(next + 1, "]\n"));
    } else if (*next == '"') {
        for (next++; *next && *next != '"' && *next != '\n'; next++) {
            next += *next == '\\' && next[1];
            buffer_add_byte(&found, *next);
        }
    }
    next += strcspn(next, "]\n");
    *at = next + (*next == ']');
    return submodule && text_is(buffer_text(&found), name);
}

/* Reads to the end of a value, which a backslash continues on the next line. */
static char *read_value(const char **at)
{
    struct buffer value = {0};
    size_t kept = 0;
    bool quoted = false;
    const char *next = *at + strspn(*at, BLANKS);
    for (; *next && *next != '\n' && (quoted || !strchr("#;", *next)); next++) {
        bool blank = !quoted && strchr(BLANKS, *next);
        if (*next == '"')
            quoted = !quoted;
        else if (*next != '\\' || !next[1])
            buffer_add_byte(&value, *next);
        else if (text_starts(++next, "\r\n"))
            next++;
        else if (*next != '\n')
            buffer_add(&value, *next == 'n' ? "\n" : *next == 't' ? "\t" : next, 1);
        kept = blank ? kept : value.length;
    }
    *at = next;
    char *text = buffer_take(&value);
    text[kept] = '\0';
    return text;
}

char *gitmodules_path(const char *text, const char *name)
{
    char *path = NULL;
    bool inside = false;
    const char *at = text + utf8_bom_length(text, strlen(text));
    while (*(at += strspn(at, BLANKS "\n"))) {
        if (*at == '[') {
            at++;
            inside = read_header(&at, name);
        } else if (*at == '#' || *at == ';') {
            at += strcspn(at, "\n");
        } else {
            size_t length = strcspn(at, BLANKS "=\n");
            bool wanted = inside && length == strlen("path") && !strncasecmp(at, "path", length);
            at += length + strspn(at + length, BLANKS);
            at += *at == '=';
            auto_free char *value = read_value(&at);
            if (wanted)
                replace_text(&path, take(value));
        }
    }
    return path;
}

bool gitmodules_name_is_safe(const char *name)
{
    auto_strings struct strings steps = {0};
    strings_split(&steps, name, '/');
    return steps.count && *name != '/' && !strings_has(&steps, "..") && !strings_has(&steps, ".");
}
