#include "tests/system/broker/upstream.h"

#include <stdlib.h>

#include "common/words.h"

EMBED(upstream_script, "tests/system/broker/upstream.py");

struct ran with_upstream(const char *pattern, ...)
{
    auto_free char *script = FORMAT_ARGUMENTS(pattern);
    auto_free char *quoted = words_quote(script);
    put(scratch_text("%s/upstream.py", getenv("SCRATCH")), upstream_script);
    return sh("probe offline -- python3 -S $SCRATCH/upstream.py sh -c %s", quoted);
}

const char *requested(const char *path)
{
    return field(parsed(scratch_text("[%s]", sh_ok("paste -sd, $SCRATCH/requests"))), path);
}
