/* The script and verifier castes, from the command line to the record. */
#include "tests/system/run/fixture.h"

RUN_SUITE(run_castes);

Test(run_castes, a_script_returns_its_output_and_files_and_never_a_patch)
{
    put("code", "Language: shell\nCode:\necho hello; mkdir out; echo made > out/made.log\n"
                "echo edited > a.txt; rm b.txt\n");
    strings_each (mode, &modes) {
        struct ended run = run_json("repo - --caste script %s < code", mode);
        expect_completed(run);
        expect_field(run, "patch", "null");
        expect_field(run, "tree", "null");
        expect_has(evidence("artifacts/output.txt"), "hello");
        expect_text(sh_ok("cd $EVIDENCE/files && grep -r . [a-z]* | sort"),
                    "a.txt:edited\nout/made.log:made");
        expect_has(sh("skep review $ID --approve --force").err, "no patch to land");
    }
}

Test(run_castes, a_script_that_fails_fails_the_run)
{
    expect_status(run_json("repo --caste script 'print(6 * 7); exit(1)'").ran, 3);
    expect_has(evidence("artifacts/output.txt"), "42");
}

Test(run_castes, no_worker_can_make_a_script_land_a_patch)
{
    struct ended run = run_python("--caste script", "change()");
    expect_completed(run);
    expect_field(run, "patch", "null");
}

Test(run_castes, the_verifier_runs_the_pin_once_and_never_its_instructions)
{
    struct ended run = run_json("repo --caste verifier 'echo $((40 + 2))nd' "
                                "--verify 'echo $((20 + 1))st; touch new'");
    expect_completed(run);
    expect_has(run.ran.err, "| 21st");
    expect_field(run, "reverify.confirmed", "true");
    expect_field(run, "patch", "null");
    expect_text(sh_ok("cat $EVIDENCE/*.log"), "21st");
}

Test(run_castes, the_verifier_fails_with_its_pin)
{
    sh_ok("skep project setup repo --verify-command false");
    struct ended run = run_json("repo --caste verifier");
    expect_status(run.ran, 3);
    expect_field(run, "reverify.outcome", "failed");
}

Test(run_castes, the_verifier_without_a_pin_prints_the_setup_line)
{
    expect_refusal("skep run repo --caste verifier 'make test'",
                   "skep project setup repo --verify-command");
}

Test(run_castes, another_workers_word_does_not_stand_in_for_the_pin)
{
    expect_end(run_python("--caste verifier --verify false", "pass"), 3, "reverify_failed",
               "false");
}
