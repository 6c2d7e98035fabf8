/* The command line itself. */
#include "tests/system/run/fixture.h"

RUN_SUITE(run_command_line);

Test(run_command_line, version_names_the_contract_too)
{
    expect_has(sh_ok("skep --version"), "(worker contract 0.3.5)");
}

Test(run_command_line, every_listed_command_has_help_that_touches_no_state)
{
    const char *helped = sh_ok("for command in $(skep --help | sed -n '/^Commands/,/^$/s/^  //p' |"
                               "cut -d' ' -f1); do skep $command --help | sed -n 1p; done");
    static const char *const commands[] = {"run",    "review",  "status", "logs",
                                           "cancel", "gc",      "castes", "workers",
                                           "doctor", "project", "ledger", "template"};
    for (size_t i = 0; i < LENGTH(commands); i++)
        expect_has(helped, scratch_text("usage: skep %s", commands[i]));
    sh_ok("test ! -e state");
}

Test(run_command_line, castes_and_workers_are_listed)
{
    expect_text(field(parsed(sh_ok("skep castes --json")), "0.name"), "coding");
    expect_text(field(parsed(sh_ok("skep workers --json")), "0.name"), "local");
    expect_has(sh_ok("skep castes"), "verifier");
    expect_has(sh_ok("skep workers"), "shell");
}

Test(run_command_line, options_go_before_between_or_after_operands)
{
    expect_completed(run_json("--caste script repo --ref=HEAD pass --quiet"));
    expect_completed(run_json("--caste script -- repo --1"));
}

Test(run_command_line, results_go_to_output_and_progress_to_error)
{
    struct ran ran = sh("skep run repo --worker-cmd tools/worker.py 'print(6 * 7); change()'");
    expect_has(ran.out, "completed: run ");
    expect_has(ran.out, "skep review ");
    expect_lacks(ran.out, "| 42");
    expect_has(ran.err, "| 42");
    expect_text(run_python("--quiet", "print(6 * 7); change()").ran.err, "");
}

Test(run_command_line, instructions_on_standard_input_may_be_long_and_must_be_utf8)
{
    expect_completed(run_python("", scratch_text("change() # %0300000d", 0)));
    sh_ok("printf '\\357\\273\\277print(\"\\303\\251\")' > code");
    expect_refusal("iconv -f UTF-8 -t UTF-16 code | skep run repo - --caste script", "not UTF-8");
    expect_completed(run_json("repo - --caste script < code"));
    expect_has(evidence("artifacts/output.txt"), "\xc3\xa9");
}

Test(run_command_line, mistakes_exit_2_and_say_what_is_wrong)
{
    expect_refusal("skep", "usage:");
    expect_refusal("skep stauts", "did you mean: skep status");
    expect_refusal("skep status --home elsewhere", "skep --home DIR status");
    expect_refusal("echo 'memory = 4' >p.toml; skep run repo x --policy p.toml",
                   "as in memory = \"512M\"");
    expect_refusal("skep run repo", "INSTRUCTIONS");
    expect_refusal("skep run repo ' '", "empty");
    expect_refusal("printf 'caf\\351' | skep run repo -", "not UTF-8");
    expect_refusal("skep run repo - < /dev/zero", "longer than the limit");
    expect_refusal("skep run repo x --nonsense", "--nonsense");
    expect_refusal("skep run repo x --execution-mode bare", "sandbox or workspace");
    expect_refusal("skep run repo x --budget-max-actions 0", "--budget-max-actions");
    expect_refusal("skep run repo x --budget-wall-clock 0", "--budget-wall-clock");
    expect_refusal("skep run repo x --ro absent", "absent");
    expect_refusal("skep review x --approve --deny", "not both");
    expect_refusal("skep review x --force", "--approve");
    expect_refusal("skep project", "setup or show");
}
