/* Values that the operator passes to a job, and that must not end up in what is stored. */
#include <stdlib.h>

#include "tests/system/run/fixture.h"

#define VALUE "hunter2-\"quoted\"-value"
#define NOWHERE_IN(place) expect_status(sh("grep -r hunter2 " place), 1)

static void enter(void)
{
    fixture_enter();
    setenv("PLAIN", VALUE, 1);
    setenv("NPM_TOKEN", VALUE, 1);
    setenv("SKEP_SHELL_WORKER_CMD", "sh -c", 1);
}

TestSuite(run_secrets, .init = enter, .fini = fixture_leave);

Test(run_secrets, are_masked_in_output_events_result_and_record)
{
    static const char *const options[] = {"--secret-env PLAIN", "--env-allow NPM_TOKEN"};
    for (size_t i = 0; i < LENGTH(options); i++) {
        struct ended run = run_json(
            "repo --worker shell %s 'touch new; echo \"is $PLAIN$NPM_TOKEN\"'", options[i]);
        expect_completed(run);
        expect_field(run, "summary", "is [masked]");
        expect_field(run, "risk_flags", "[]");
        expect_lacks(run.ran.err, "hunter2");
        sh_ok("cd $EVIDENCE && sha256sum -c SHA256SUMS");
        NOWHERE_IN("state");
    }
}

Test(run_secrets, an_ordinary_variable_is_not_masked)
{
    expect_field(run_json("repo --worker shell --env-allow PLAIN 'touch new; echo \"$PLAIN\"'"),
                 "summary", VALUE);
}

Test(run_secrets, the_projects_are_masked_in_verification)
{
    sh_ok(
        "skep project setup repo --secret-env PLAIN --verify-command 'echo \"is $PLAIN\"; false'");
    expect_end(run_json("repo --worker shell 'touch new'"), 3, "reverify_failed", "is [masked]");
    NOWHERE_IN("state");
}

Test(run_secrets, one_in_the_patch_is_flagged_and_the_patch_stays_exact)
{
    struct ended run = run_json("repo --worker shell --secret-env PLAIN 'echo \"$PLAIN\" >a.txt'");
    expect_field(run, "risks.0.flag", "secret_leak");
    expect_field(run, "risks.0.paths", "[\"a.txt\"]");
    expect_has(sh_ok("cat $PATCH"), VALUE);
}

Test(run_secrets, one_in_an_artifact_is_flagged_and_masked)
{
    struct ended run = run_json(
        "repo --caste script --secret-env PLAIN 'Language: shell\nCode: echo \"$PLAIN\" >made'");
    expect_completed(run);
    expect_field(run, "risks.0.paths", "[\"made\"]");
    expect_text(evidence("files/made"), "[masked]");
    NOWHERE_IN("state");
}

Test(run_secrets, one_too_short_to_mask_is_refused)
{
    expect_refusal("PIN=12 skep run repo --caste script --secret-env PIN pass",
                   "too short to mask");
}

Test(run_secrets, one_in_a_name_is_masked_and_review_keeps_it_out_of_a_log)
{
    setenv("PLAIN", "Hunter2-Value", 1);
    struct ended run = run_json("repo --worker shell --secret-env PLAIN 'echo $PLAIN >$PLAIN; "
                                "getent hosts $PLAIN.test; true'");
    expect_field(run, "changed_files", "[\"[masked]\"]");
    expect_field(run, "denials.0.target", "[masked].test");
    expect_lacks(run.ran.out, "unter2");
    expect_lacks(sh_ok("skep review $ID"), "unter2");
}

Test(run_secrets, an_encoded_one_is_masked_in_the_log_and_flagged_in_the_patch)
{
    struct ended run = run_json("repo --worker shell --env-allow NPM_TOKEN "
                                "'printf me:%%s \"$NPM_TOKEN\" | base64 -w16 | tee auth'");
    expect_field(run, "risks.0.paths", "[\"auth\"]");
    expect_has(evidence("output.log"), "bWU6[masked]");
}

Test(run_secrets, the_password_in_any_granted_url_is_one)
{
    setenv("DATABASE_URL", "postgres://app:hunter2%21x@db/app", 1);
    struct ended run = run_json("repo --worker shell --env-allow DATABASE_URL "
                                "'echo $DATABASE_URL; echo hunter$((2))!x >a.txt'");
    expect_field(run, "summary", "postgres://app:[masked]@db/app");
    expect_field(run, "risks.0.flag", "secret_leak");
}

Test(run_secrets, one_typed_into_the_pin_or_the_setup_stays_out_of_progress_and_summary)
{
    const char *command = ": https://ada:hunter2-Zq81x@registry.test/simple";
    sh_ok("skep project setup repo --setup-command '%s' --verify-command '%s; test ! -e new'",
          command, command);
    struct ended run = run_json("repo --worker shell 'touch new'");
    expect_has(run.ran.err, "setting up a shared layer: : https://ada:[masked]@registry.test");
    expect_has(run.ran.err, "on a clean tree: : https://ada:[masked]@registry.test");
    expect_lacks(run.ran.err, "hunter2");
    expect_has(json_text(run.record, "summary", ""), "ada:[masked]@");
}

Test(run_secrets, a_stock_password_raises_no_alarm)
{
    setenv("DATABASE_URL", "postgres://postgres:postgres@db/app", 1);
    setenv("POSTGRES_PASSWORD", "postgres", 1);
    struct ended run = run_json("repo --worker shell --env-allow DATABASE_URL --env-allow "
                                "POSTGRES_PASSWORD 'echo $DATABASE_URL | tee a.txt'");
    expect_field(run, "summary", "postgres://postgres:postgres@db/app");
    expect_field(run, "risk_flags", "[]");
}

#define TYPED                                                                                      \
    "ghp"                                                                                          \
    "_hunter2hunter2hunter2"

Test(run_secrets, one_in_the_instructions_reaches_the_worker_and_nothing_that_is_shown)
{
    struct ended run =
        run_json("repo --worker shell 'echo " TYPED " | cksum >sum; echo " TYPED "'");
    expect_completed(run);
    expect_field(run, "risk_flags", "[]");
    expect_field(run, "title", "echo [masked] | cksum >sum; echo [masked]");
    expect_has(sh_ok("cat $PATCH"), sh_ok("echo " TYPED " | cksum"));
    expect_lacks(sh_ok("skep review $ID --approve --markdown; skep ledger; git -C repo log --all"),
                 "hunter2");
    expect_text(sh_ok("grep -rl hunter2 state | xargs -n1 basename"), "task-unmasked.json");
}

Test(run_secrets, a_continued_run_gets_the_earlier_instructions_as_typed)
{
    put("tools/copy", "#!/bin/sh\nprintf %s \"$1\" >task.txt\n");
    setenv("SKEP_SHELL_WORKER_CMD", sh_ok("echo $PWD/tools/copy"), 1);
    expect_completed(run_json("repo --worker shell 'Log in with " TYPED "'"));
    struct ended run = run_json("--continue $ID 'Go on'");
    expect_has(sh_ok("cat $PATCH"), "+#> Log in with " TYPED);
    expect_field(run, "risk_flags", "[\"secret_leak\"]");
    expect_lacks(evidence("task.json"), "hunter2");
}
