#include "castes/markers.h"

#include <string.h>
#include <strings.h>

#include "common/text.h"
#include "workers/kit/pasted.h"

#define NO_BREAK_SPACE "\xc2\xa0"

static const char *skip_spaces(const char *at)
{
    for (;; at += strlen(NO_BREAK_SPACE)) {
        at += strspn(at, " \t");
        if (!text_starts(at, NO_BREAK_SPACE))
            return at;
    }
}

bool marker_at(const char *line, const char *name, struct marker *marker)
{
    const char *at = skip_spaces(line);
    if (strncasecmp(at, name, strlen(name)) != 0)
        return false;
    at = skip_spaces(at + strlen(name));
    if (*at != ':')
        return false;
    *marker = (struct marker){.line = line, .rest = skip_spaces(at + 1)};
    return true;
}

bool marker_find(const char *line, const char *name, struct marker *marker)
{
    for (; *line; line = pasted_next_line(line)) {
        if (marker_at(line, name, marker))
            return true;
    }
    return false;
}

char *marker_value(const struct marker *marker)
{
    auto_free char *value = copy_span(marker->rest, strcspn(marker->rest, "\n"));
    return text_trim(value);
}

size_t marker_line_number(const struct marker *marker, const char *text)
{
    size_t number = 1;
    for (; text < marker->line; text++)
        number += *text == '\n';
    return number;
}
