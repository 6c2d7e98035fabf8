#include "common/formats/trace.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

void trace_add(struct buffer *bytes, enum trace_use use, int64_t time, const char *path)
{
    buffer_format(bytes, "%c%" PRId64 " %s%c", use, time, path, '\0');
}

void trace_add_everything(struct buffer *bytes)
{
    trace_add(bytes, TRACE_TOOK, 0, "");
}

static int by_path(const void *left, const void *right)
{
    return strcmp(((const struct trace_record *)left)->path,
                  ((const struct trace_record *)right)->path);
}

bool trace_parse(const char *bytes, size_t length, struct trace *trace)
{
    if (length && bytes[length - 1])
        return false;
    for (const char *at = bytes; at < bytes + length; at += strlen(at) + 1) {
        if (!*at || !strchr(TRACE_ANY, *at) || !isdigit((unsigned char)at[1]))
            return false;
        char *end;
        int64_t time = strtoll(at + 1, &end, 10);
        if (*end != ' ' || time == TRACE_NEVER)
            return false;
        *array_add(trace) = (struct trace_record){end + 1, *at, time};
    }
    if (trace->count)
        qsort(trace->items, trace->count, sizeof(*trace->items), by_path);
    return true;
}

void trace_free(struct trace *trace)
{
    free_at(&trace->items);
    trace->count = 0;
}

/* The index of the first record whose path does not sort before `path`. */
static size_t place_of(const struct trace *trace, const char *path)
{
    size_t low = 0, high = trace->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(trace->items[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t trace_first(const struct trace *trace, const char *path, const char *uses)
{
    int64_t first = TRACE_NEVER;
    for (size_t i = place_of(trace, path); i < trace->count && text_is(trace->items[i].path, path);
         i++) {
        if (strchr(uses, trace->items[i].use) && trace->items[i].time < first)
            first = trace->items[i].time;
    }
    return first;
}

int64_t trace_first_beneath(const struct trace *trace, const char *path)
{
    auto_free char *start = *path ? format("%s/", path) : copy_text("");
    int64_t first = TRACE_NEVER;
    for (size_t i = place_of(trace, start);
         i < trace->count && text_starts(trace->items[i].path, start); i++) {
        if (trace->items[i].time < first)
            first = trace->items[i].time;
    }
    return first;
}
