#include "runner/cli/rows.h"

#include <string.h>

void row(const char *label, enum colour colour, const char *pattern, ...)
{
    auto_free char *text = FORMAT_ARGUMENTS(pattern);
    auto_strings struct strings lines = {0};
    strings_split(&lines, text, '\n');
    strings_each (line, &lines) {
        /* The mark keeps a job's second line from passing for a row of ours. */
        printf(ROW_LABEL "%s", label, line == lines.items[0] ? "" : "| ");
        display_line(stdout, colour, "%s", line);
        label = "";
    }
}

char *list_text(const struct strings *list, size_t total, size_t most)
{
    struct buffer text = {0};
    size_t shown = 0;
    strings_each (item, list) {
        if (shown == most)
            break;
        buffer_add_text(&text, shown++ ? ", " : "");
        display_escape(&text, item, strlen(item));
    }
    if (total > shown)
        buffer_format(&text, " and %zu more", total - shown);
    return buffer_take(&text);
}
