/* A report of progress, which an agent can write without `skep heartbeat`. */
#include "common/contract/progress.h"

#include <string.h>

#include "common/text.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    int percent, again;
    auto_free char *line = copy_span((const char *)bytes, length);
    auto_free char *step = progress_parse(line, &percent);
    assert(percent >= -1 && percent <= 100);
    assert(strlen(step) <= LONGEST_STEP + strlen("...") && !strpbrk(step, "\r\n"));
    /* What the command writes is read back as it was meant. */
    auto_free char *written = format("%d %s", percent, step);
    auto_free char *read = progress_parse(written, &again);
    assert(again == percent && (text_is(read, step) || strlen(step) > LONGEST_STEP));
    return 0;
}
