/* The trace of a set-up, whose paths the job chose. */
#include "common/formats/trace.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    cleanup(trace_free) struct trace trace = {0};
    if (!trace_parse((const char *)bytes, length, &trace))
        return 0;
    array_each (record, &trace) {
        assert(trace_first(&trace, record->path, TRACE_USES(record->use)) <= record->time);
        assert(trace_first_beneath(&trace, "") <= record->time);
    }
    return 0;
}
