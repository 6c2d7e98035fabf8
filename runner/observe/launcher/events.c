#include "runner/observe/launcher/events.h"

#include <fcntl.h>

#include "common/file.h"
#include "common/utf8.h"
#include "runner/observe/launcher/launcher.h"
#include "runner/observe/launcher/nesting.h"

char *events_own_path(const char *suffix)
{
    auto_strings struct strings lineage = {0};
    nesting_lineage(&lineage);
    return format(JOB_REPORTS "/%s%s", lineage.count ? lineage.items[0] : "0", suffix);
}

/* By hand, as every pin would pay to load a library for it. */
static void add_member(struct buffer *out, const char *key, const char *text)
{
    buffer_format(out, ",\"%s\":\"", key);
    for (; text && *text; text++) {
        if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\')
            buffer_format(out, "\\u%04x", *text);
        else
            buffer_add_byte(out, *text);
    }
    buffer_add_byte(out, '"');
}

void events_write(const struct report *report)
{
    static const char *const statuses[] = {
        [REPORT_PASSED] = "passed", [REPORT_SKIPPED] = "skipped", [REPORT_FAILED] = "failed"};
    auto_buffer struct buffer out = {0};
    array_each (test, report) {
        buffer_format(&out, "{\"status\":\"%s\"", statuses[test->result]);
        add_member(&out, "name", test->name);
        add_member(&out, "file", test->place);
        add_member(&out, "output", test->output);
        buffer_add_text(&out, "}\n");
    }
    auto_free char *text = utf8_repair(buffer_text(&out), out.length);
    auto_free char *path = events_own_path(".events");
    file_write_text(AT_FDCWD, path, text);
}
