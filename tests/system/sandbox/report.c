/* --report. */
#include "tests/system/sandbox/confined.h"

SANDBOX_SUITE(sandbox_report);

Test(sandbox_report, holds_the_exit_code_denials_and_usage)
{
    inside("", "/usr/bin/python3 -Sc 'b\"x\" * 50_000_000'; exit 5");
    const cJSON *report = last_report();
    expect_text(field(report, "exit_code"), "5");
    expect_text(field(report, "denials"), "[]");
    cr_assert_gt(json_integer(json_get(report, "usage"), "wall_ms", 0), 0);
    cr_assert_gt(json_integer(json_get(report, "usage"), "cpu_ms", 0), 0);
    cr_assert_gt(json_integer(json_get(report, "usage"), "peak_rss_bytes", 0), 50000000);
}

Test(sandbox_report, is_written_when_the_command_does_not_start)
{
    const cJSON *report = parsed(sh("skep exec --report /dev/stdout -- no-such-program").out);
    expect_text(field(report, "exit_code"), "127");
    expect_text(field(report, "error.step"), "exec");
}

Test(sandbox_report, to_standard_output_keeps_what_the_file_already_holds)
{
    put("../log", "earlier\n");
    sh_ok("skep exec --report /dev/stdout -- echo output >>../log");
    expect_text(sh_ok("head -n 3 ../log"), "earlier\noutput\n{");
}

Test(sandbox_report, cannot_be_forged_from_a_writable_directory)
{
    static const char *const forgeries[] = {
        "seq 9999 >report.json",
        "echo {} >forged && mv forged report.json",
        "rm report.json && mkdir -p report.json/deep",
        "rm report.json && mkfifo report.json",
        "ln -sf ../victim report.json",
    };
    put("../victim", "untouched");
    for (size_t i = 0; i < LENGTH(forgeries); i++) {
        struct ran ran =
            sh("skep exec --rw . --report report.json -- sh -c '%s; exit 7'", forgeries[i]);
        expect_status(ran, 7);
        expect_text(field(parsed(sh_ok("test -f report.json && cat report.json")), "exit_code"),
                    "7");
    }
    expect_text(sh_ok("cat ../victim"), "untouched");
}

Test(sandbox_report, cannot_be_forged_by_moving_its_directory)
{
    sh_ok("mkdir out");
    sh("skep exec --rw . --report out/report.json -- "
       "sh -c 'mv out old; mkdir out; echo forged >out/report.json'");
    expect_lacks(sh_ok("cat out/report.json"), "forged");
}
