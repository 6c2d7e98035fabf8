/* The markers that a merge leaves in a file. A line of "=" alone is also a heading's underline. */
#include <string.h>

#include "policy/harness/files.h"
#include "policy/risk/context.h"

#define MOST_ORIGINS 1000

static const char *next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

/* Appends each line that opens or closes a conflict. */
static void list_markers(const char *text, struct strings *markers)
{
    const char *opened = NULL; /* by a marker with no label, which may be an underline too */
    bool parted = false;
    for (const char *line = text; line && *line; line = next_line(line)) {
        if (!strchr("<=>", *line) || strspn(line, (char[]){*line, '\0'}) != strlen("<<<<<<<"))
            continue;
        auto_free char *whole = copy_span(line, strcspn(line, "\r\n"));
        const char *label = whole + strlen("<<<<<<<");
        if (*line == '=') {
            parted = opened;
        } else if ((*label == ' ' && !text_is_blank(label)) || (*line == '>' && parted)) {
            strings_adopt(markers, take(whole));
            opened = NULL;
            parted = false;
        } else if (*line == '<' && text_is_blank(label)) {
            opened = line;
        }
    }
}

static bool had_them_all(const char *text, const struct strings *markers)
{
    auto_strings struct strings earlier = {0};
    list_markers(text, &earlier);
    size_t count = earlier.count;
    strings_sort(&earlier);
    strings_each (marker, markers) {
        if (!strings_has_sorted(&earlier, marker))
            return false;
    }
    return markers->count <= count;
}

/* Whether a file that is gone had them, and so may only have moved. */
static bool were_moved(const struct harness_question *question, const struct strings *markers)
{
    size_t tried = 0;
    strings_each (path, question->changed) {
        if (tried == MOST_ORIGINS || files_mode(&question->change, path))
            continue;
        auto_free char *text = files_text(&question->base, path);
        tried++;
        if (had_them_all(text, markers))
            return true;
    }
    return false;
}

void find_conflict_markers(const struct harness_question *question, const struct change *change,
                           struct risk_context *context)
{
    auto_strings struct strings markers = {0};
    if (!mode_is_file(change->new_mode) ||
        content_is_binary(change->new_content, change->new_length))
        return;
    list_markers(change->new_content, &markers);
    context->conflict_markers =
        markers.count && !(change->old_mode ? had_them_all(change->old_content, &markers)
                                            : were_moved(question, &markers));
}
