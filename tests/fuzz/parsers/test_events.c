/* An observer's log, and what is made of its texts. */
#include "common/formats/test_events.h"
#include "common/utf8.h"
#include "runner/observe/clean.h"
#include "tests/fuzz/input.h"

static void check_texts(const char *text)
{
    const struct strings secrets = {0};
    auto_free char *name = clean_test_name(&secrets, text);
    auto_free char *output = clean_test_output(&secrets, text);
    assert(strlen(name) <= LONGEST_TEST_NAME && !strpbrk(name, "\n\033"));
    assert(strlen(output) <= LONGEST_TEST_OUTPUT && !strpbrk(output, "\r\033"));
    assert(!utf8_faulty_line(name, strlen(name)) && !utf8_faulty_line(output, strlen(output)));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_input struct input input = input_split(bytes, length);
    cleanup(test_events_free) struct test_events events = {0};
    test_events_read(input.parts[0].data, input.parts[0].length, &events);
    array_each (event, &events) {
        assert(*event->name && (event == events.items || strcmp(event[-1].name, event->name) < 0));
        check_texts(event->output ? event->output : event->name);
    }
    check_texts(input.text[0]);
    return 0;
}
