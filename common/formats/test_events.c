#include "common/formats/test_events.h"

#include <stdlib.h>
#include <string.h>

#include "common/json.h"

static const char *const statuses[] = {
    [TEST_EVENT_STARTED] = "started",
    [TEST_EVENT_PASSED] = "passed",
    [TEST_EVENT_SKIPPED] = "skipped",
    [TEST_EVENT_FAILED] = "failed",
};

static void event_free(struct test_event *event)
{
    free_at(&event->name);
    free_at(&event->file);
    free_at(&event->output);
    free_at(&event->raised_in);
}

/* Most events replace the one just before. Doing that at once halves the list. */
static void add_event(struct test_events *events, struct test_event event)
{
    struct test_event *last = events->count ? &events->items[events->count - 1] : NULL;
    if (last && text_is(last->name, event.name))
        event_free(last);
    else
        last = array_add(events);
    *last = event;
}

static void read_line(const char *line, size_t length, size_t offset, struct test_events *events)
{
    auto_error struct error not_json = {0};
    auto_json cJSON *json = json_parse(line, length, JSON_LOSSY, &not_json);
    const char *name = json_text(json, "name", "");
    for (size_t kind = 0; *name && kind < LENGTH(statuses); kind++) {
        if (text_is(json_text(json, "status", NULL), statuses[kind]))
            add_event(events, (struct test_event){copy_text(name), (enum test_event_kind)kind,
                                                  json_copy_text(json, "file"),
                                                  json_copy_text(json, "output"), offset,
                                                  json_copy_text(json, "raised_in"),
                                                  json_flag(json, "unexpected")});
    }
}

static int by_name_and_offset(const void *left, const void *right)
{
    const struct test_event *one = left, *other = right;
    int order = strcmp(one->name, other->name);
    return order ? order : (one->offset > other->offset) - (one->offset < other->offset);
}

void test_events_read(const char *text, size_t length, struct test_events *events)
{
    auto_free struct test_event *all = NULL;
    for (size_t at = 0; at < length;) {
        const char *newline = memchr(text + at, '\n', length - at);
        size_t end = newline ? (size_t)(newline - text) : length;
        read_line(text + at, end - at, at, events);
        at = end + 1;
    }
    size_t count = events->count;
    if (!count)
        return;
    all = take(events->items);
    events->count = 0;
    qsort(all, count, sizeof(*all), by_name_and_offset);
    for (size_t i = 0; i < count; i++)
        add_event(events, all[i]);
}

void test_events_free(struct test_events *events)
{
    array_each (event, events)
        event_free(event);
    free_at(&events->items);
    events->count = 0;
}
