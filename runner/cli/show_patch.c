/* A run's patch, in colour and safe to show. */
#include <unistd.h>

#include "runner/cli/rows.h"
#include "runner/cli/show.h"
#include "runner/record/export.h"

static void close_stream(FILE **stream)
{
    if (*stream)
        fclose(*stream);
}

int show_patch(const struct record *record, struct error *err)
{
    auto_export struct exported shown =
        record_export(record, isatty(STDOUT_FILENO) ? AUDIENCE_TERMINAL : AUDIENCE_OUTPUT);
    const char *path = shown.patch;
    if (!record->patch)
        return 0;
    if (shown.withheld) {
        row("diff", COLOUR_NONE, "it may hold a secret, so it is shown only on a terminal: %s",
            record->patch);
        return 0;
    }
    cleanup(close_stream) FILE *patch = fopen(path, "re");
    if (!patch)
        return error_errno(err, "cannot read the patch %s", path);
    auto_free char *line = NULL;
    size_t capacity = 0;
    enum {
        HEADER,
        HUNKS,
        BINARY
    } part = HEADER;
    putchar('\n');
    for (ssize_t length; (length = getline(&line, &capacity, patch)) > 0;) {
        part = text_starts(line, "diff --git ") ? HEADER : text_starts(line, "@@ ") ? HUNKS : part;
        if (part == HEADER && text_starts(line, "GIT binary patch")) {
            part = BINARY;
            display_line(stdout, COLOUR_YELLOW, "(binary content, not shown)");
        }
        enum colour colour = part == HEADER ? COLOUR_BOLD
                             : *line == '@' ? COLOUR_CYAN
                             : *line == '+' ? COLOUR_GREEN
                             : *line == '-' ? COLOUR_RED
                                            : COLOUR_NONE;
        if (part == HUNKS || (part == HEADER && !text_starts(line, "index ")))
            display_span(stdout, colour, line, (size_t)length - (line[length - 1] == '\n'));
    }
    putchar('\n');
    return ferror(patch) ? error_errno(err, "cannot read the patch %s", path) : 0;
}
