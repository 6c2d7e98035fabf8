#include "tests/unit/common/formats/reports/listing.h"

#include <string.h>

const char *report_listing(struct report *report)
{
    static const char *const words[] = {"pass", "skip", "FAIL"};
    auto_buffer struct buffer text = {0};
    array_each (test, report) {
        buffer_format(&text, "%s%s %s", text.length ? "; " : "", words[test->result], test->name);
        if (test->place)
            buffer_format(&text, " @%s", test->place);
        if (test->output)
            buffer_format(&text, " {%s}", test->output);
    }
    report_free(report);
    return scratch_text("%s", buffer_text(&text));
}

const char *listing_of_bytes(const char *bytes, size_t length)
{
    auto_buffer struct buffer file = {0};
    auto_error struct error err = {0};
    struct report report = {0};
    buffer_add(&file, bytes, length);
    int status = report_read(&file, &report, &err);
    const char *tests = report_listing(&report);
    return status < 0 ? scratch_text("%s%serror: %s", tests, *tests ? "; " : "", err.cause) : tests;
}

const char *listing_of(const char *text)
{
    return listing_of_bytes(text, strlen(text));
}
