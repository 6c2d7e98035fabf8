/* A secret in a reply, spelled with the escapes of JSON. */
#include <stdlib.h>

#include "tests/system/phase/scene.h"

PHASE_SUITE(phase_masking);

#define GRANT "--secret-env WORD"
#define ESCAPED "\\\\u0068unter2-0123456789"

static struct ended replying(const char *name, const char *result)
{
    setenv("NAME", name, 1);
    model_script(scratch_text("{'say': '{\"status\": \"success\", \"result\": %s}'}", result));
    return phase(GRANT);
}

Test(phase_masking, a_reply_is_judged_as_it_is_returned)
{
    setenv("WORD", "hunter2-0123456789", 1);
    put(SKILL "contract.yaml", "tools: [Read]\noutputs: {properties: {id: {pattern: ^h}, n: "
                               "{type: number}}}\n");
    scene_publish();
    struct ended free_text = replying("free", "{\"note\": \"" ESCAPED "\"}");
    expect_completed(free_text);
    expect_has(free_text.ran.out, "\"note\": \"[masked]\"");
    expect_phase_failure(replying("pattern", "{\"id\": \"" ESCAPED "\"}"), "invalid_reply",
                         "\"[masked]\" does not match");
    /* A fault quotes 200 bytes of a value, which here would end within the secret. */
    struct ended cut = replying("cut", scratch_text("{\"n\": \"%0185d%s\"}", 0, ESCAPED));
    expect_phase_failure(cut, "invalid_reply", "0[masked]");
    expect_has(sh_ok("cat state/.farmercode/runs/free/responses.jsonl"), "[masked]");
    expect_status(sh("grep -r unter2 state"), 1);
}
