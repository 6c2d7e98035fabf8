#include "tests/integration/runners/observed.h"

#define BETWEEN_MARKS "sed -n '/^PIN BEGINS/,/^PIN ENDS/p' \"$EVIDENCE/output.log\""
#define WITHOUT_TIMES                                                                              \
    "sed -E 's/ ?\\(?[0-9.]+ ?m?s\\b\\)?//g; s/(duration_ms:?|Start at) .*/\\1/; /^Time:/d; "      \
    "s/0x[0-9a-f]+//g'"

const char *observed_tests(const char *arguments, const char *pin)
{
    put("pin", scratch_text("echo PIN BEGINS; (%s\n) 2>&1; echo PIN ENDS $?", pin));
    commit_in_repo("echo >> a.txt");
    run_json("%s --caste verifier --verify \"$(cat pin)\"", arguments);
    return sample_tests();
}

const char *observed_output(void)
{
    return sh_ok(BETWEEN_MARKS);
}

void expect_undisturbed(const char *arguments)
{
    const char *observed = sh_ok(BETWEEN_MARKS " | " WITHOUT_TIMES);
    expect_has(observed, "PIN ENDS");
    sh_ok("{ echo '#!/bin/sh'; cat pin; } > script");
    expect_completed(run_json("%s - --caste script < script", arguments));
    expect_text(observed, sh_ok(BETWEEN_MARKS " | " WITHOUT_TIMES));
}
