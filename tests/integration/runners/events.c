/* What becomes of a report that the pin writes for itself. */
#include <stdlib.h>
#include <string.h>

#include "tests/integration/runners/observed.h"

OBSERVED_SUITE(observed_events);

Test(observed_events, a_pin_that_is_no_runner_has_no_tests)
{
    expect_text(
        observed_tests("repo", "test -s a.txt && python3 -c 'import unittest' && node -e 1"), "");
    expect_undisturbed("repo");
}

Test(observed_events, secrets_are_masked_before_the_output_is_cut)
{
    setenv("TOKEN", "hunter2-hunter2-hunter2", 1);
    put("repo/write.py", "import json, os\n"
                         "token = os.environ['TOKEN']\n"
                         "print(json.dumps({'name': 'a\\x1b\\n' + token, 'status': 'failed',\n"
                         "                  'file': '../../etc/passwd',\n"
                         "                  'output': 'first' + token * 9000 + 'last'}))\n"
                         "print('{\"name\": \"cut short')\n");
    sh_ok("skep project setup repo --secret-env TOKEN");
    expect_text(observed_tests("repo", "python3 write.py > /skep/reports/a.events"),
                "failed a\\x1b\\x0a[masked]\n");
    const char *output = sample_test("a\\x1b\\x0a[masked]", "output");
    cr_assert(text_starts(output, "first[masked]") && text_ends(output, "[masked]last"), "%s",
              output);
    cr_assert_leq(strlen(output), 4096);
    expect_lacks(output, "hunter");
    expect_text(sample_test("a\\x1b\\x0a[masked]", "file"), "null");
}

Test(observed_events, a_report_that_is_no_regular_file_gives_no_verdict)
{
    static const char *const pins[] = {"mkfifo /skep/reports/a.events",
                                       "ln -s /etc/passwd /skep/reports/a.events"};
    for (size_t i = 0; i < LENGTH(pins); i++) {
        struct ended run = run_commands(scratch_text("--verify '%s'", pins[i]), "echo x > a.txt");
        expect_field(run, "reverify.confirmed", "false");
        expect_has(run.ran.out, "cannot read the test report a.events");
    }
}

Test(observed_events, a_large_suite_is_read_whole)
{
    put("pin",
        "seq 200000 | sed 's/.*/{\"name\": \"tests\\/a.py::test[&]\", \"status\": \"passed\"}/' "
        "> /skep/reports/a.events");
    expect_completed(run_json("repo --caste verifier --verify \"$(cat pin)\""));
    expect_text(sh_ok("grep -o 'tests/a.py::test' \"$EVIDENCE/tests.json\" | wc -l"), "200000");
}
