/* Decodes a report, and tells JUnit XML from TAP. */
#include <string.h>

#include "common/formats/charset.h"
#include "common/formats/reports/junit.h"
#include "common/formats/reports/tap.h"

#define LONGEST_DECLARATION 200

/* As a Content-Type would give it. */
static char *declared_encoding(const struct buffer *bytes)
{
    auto_free char *head = copy_span(buffer_text(bytes), LONGEST_DECLARATION);
    head[strcspn(head, ">")] = '\0';
    const char *label = text_starts(head, "<?xml") ? strstr(head, "encoding") : NULL;
    /* A declaration that could be read as ASCII is not in UTF-16, whatever it says. */
    if (!label || strcasestr(label, "utf-16"))
        return copy_text("charset=utf-8");
    return format("charset%s", label + strlen("encoding"));
}

int report_read(const struct buffer *bytes, struct report *report, struct error *err)
{
    auto_free char *encoding = declared_encoding(bytes);
    auto_free char *text = charset_decode(bytes, encoding, false);
    const char *start = text + strspn(text, " \t\r\n");
    return *start == '<' ? junit_read(start, report, err) : tap_read(text, report, err);
}
