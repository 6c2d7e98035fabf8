/* Telemetry, and running a phase again to finish it. */
#include <stdlib.h>

#include "tests/system/phase/scene.h"

PHASE_SUITE(phase_finish);

#define BUCKET "--s3-bucket logs"
#define STORED "s3/logs/runs/one/"
#define WAITS "until test -e $GATE/open; do sleep 0.02; done"

static void expect_done_once(struct ended run)
{
    expect_completed(run);
    expect_field(run, "sha", pushed());
    expect_text(sh_ok("git -C remote.git rev-list --count $START..work"), "1");
    expect_text(sh_ok("wc -l < calls"), "2");
}

Test(phase_finish, telemetry_reaches_the_bucket)
{
    s3_start();
    setenv("AWS_REGION", "eu-north-1", 1);
    setenv("AWS_SESSION_TOKEN", "dummy-token", 1);
    model_script("{'think': 'First, a file.', 'write': 'new.txt', 'text': 'new'}, " GOOD_REPLY);
    struct ended run = phase(BUCKET);
    expect_done_once(run);
    expect_text(sh_ok("diff -r " TELEMETRY " " STORED "; ls " STORED " | xargs"),
                "prompt.md record.json responses.jsonl result.json thinking.md validation.json");
    expect_text(sh_ok("cat " STORED "thinking.md"), "First, a file.");
    expect_text(field(parsed(sh_ok("cat " STORED "result.json")), ""), field(run.record, ""));
    const char *last = sh_ok("tail -n 1 s3-calls");
    expect_has(last, "PUT /logs/runs/one/result.json");
    expect_has(last, "/eu-north-1/s3/");
    expect_has(last, " dummy-token");
    expect_status(sh("grep -r -e " DUMMY_KEY " -e $AWS_SECRET_ACCESS_KEY s3 state"), 1);
}

Test(phase_finish, a_failed_phase_is_uploaded_too)
{
    s3_start();
    model_script("{'say': 'No.'}");
    expect_phase_failure(phase("--s3-bucket 's3://logs/a b'"), "invalid_reply", "not JSON");
    expect_has(sh_ok("cat 's3/logs/a b/runs/one/responses.jsonl'"), "No.");
    expect_phase_failure(phase(""), "invalid_reply", "not JSON");
    expect_text(sh_ok("wc -l < calls"), "1");
}

Test(phase_finish, a_passing_fault_of_the_bucket_is_retried)
{
    s3_start();
    put("s3-faults", "503 503 503 429");
    expect_done_once(phase(BUCKET));
    expect_text(sh_ok("diff -r " TELEMETRY " " STORED "; wc -c < s3-faults"), "0");
}

Test(phase_finish, a_failed_upload_is_no_success_until_it_is_repeated)
{
    s3_start();
    struct ended run = ended_as(sh("AWS_SECRET_ACCESS_KEY=wrong %s", phase_command(BUCKET)));
    expect_status(run.ran, 3);
    expect_field(run, "reason", "telemetry_failed");
    expect_field(run, "retryable", "true");
    expect_field(run, "sha", pushed());
    expect_has(field(run.record, "error"), "SignatureDoesNotMatch");
    /* A refusal is not retried: one look, and one upload on each side of the push. */
    expect_text(sh_ok("wc -l < s3-calls"), "3");
    expect_done_once(phase(BUCKET));
    expect_text(field(parsed(sh_ok("cat " STORED "result.json")), "status"), "success");
}

Test(phase_finish, a_repeat_too_uploads_its_result_last)
{
    s3_start();
    expect_status(sh("AWS_SECRET_ACCESS_KEY=wrong %s", phase_command(BUCKET)), 3);
    sh_ok("rm s3-calls");
    expect_done_once(phase(BUCKET));
    expect_text(sh_ok("grep -n 'PUT .*/result.json' s3-calls | cut -d : -f 1"),
                sh_ok("wc -l < s3-calls"));
}

Test(phase_finish, a_failed_push_is_finished_with_the_same_commit)
{
    put("remote.git/hooks/pre-receive", "#!/bin/sh\ncut -d ' ' -f 2 > ../offered; exit 1\n");
    struct ended run = phase("");
    expect_phase_failure(run, "push_failed", "was not pushed");
    expect_field(run, "retryable", "true");
    sh_ok("rm remote.git/hooks/pre-receive; sleep 1");
    expect_done_once(phase(""));
    expect_text(pushed(), sh_ok("cat offered"));
}

static void crash_after_the_push(const char *options)
{
    put("remote.git/hooks/post-receive",
        "#!/bin/sh\necho >> ../pushes; kill -KILL $(cat ../phase.pid)\n");
    server_start("phase", "%s", phase_command(options));
    wait_until("test -e phase.status");
    expect_text(sh_ok("cat phase.status"), "137");
}

static void change_machine(void)
{
    setenv("SKEP_HOME", scratch_text("%s-next", getenv("SKEP_HOME")), 1);
}

Test(phase_finish, another_machine_finishes_what_one_pushed)
{
    s3_start();
    crash_after_the_push(BUCKET);
    change_machine();
    struct ended run = phase(BUCKET);
    expect_done_once(run);
    expect_field(run, "result.ok", "true");
    expect_text(field(parsed(sh_ok("cat " STORED "result.json")), "sha"), pushed());
    expect_text(sh_ok("wc -l < pushes"), "1");
}

Test(phase_finish, another_machine_with_no_bucket_says_what_was_pushed)
{
    crash_after_the_push("");
    change_machine();
    struct ended run = phase("");
    expect_status(run.ran, 3);
    expect_field(run, "reason", "pushed_elsewhere");
    expect_field(run, "sha", pushed());
    expect_text(sh_ok("wc -l < calls"), "2");

    /* An id that only starts the same is another phase. */
    model_script(GOOD_REPLY);
    expect_completed(ended_as(sh("NAME=on; %s", phase_command(""))));
}

Test(phase_finish, another_machine_takes_a_result_from_the_bucket)
{
    s3_start();
    model_script(GOOD_REPLY);
    const char *first = phase(BUCKET).ran.out;
    change_machine();
    expect_text(phase(BUCKET).ran.out, first);
    expect_text(sh_ok("wc -l < calls"), "1");
    expect_refusal(scratch_text("BRANCH=other; %s", phase_command(BUCKET)), "another branch");
}

Test(phase_finish, a_crash_just_after_the_push_pushes_nothing_more)
{
    crash_after_the_push("");
    expect_done_once(phase(""));
    expect_text(sh_ok("wc -l < pushes"), "1");
}

Test(phase_finish, a_crash_in_verification_keeps_the_agents_work)
{
    const char *options = GATE " --verify \"echo checking; " WAITS "; test -e new.txt\"";
    server_start("phase", "%s", phase_command(options));
    wait_until("grep -qs checking state/runs/*/*verify*.log || test -e phase.status");
    cr_assert_eq(server_stop("phase", "KILL"), 137);
    put("gate/open", "");
    expect_done_once(phase(options));
    expect_has(sh_ok("cat " TELEMETRY "responses.jsonl"), "new.txt");
}

Test(phase_finish, a_crash_under_the_agent_never_runs_it_again)
{
    model_script("{'run': '" WAITS "'}, " WRITES_A_FILE);
    server_start("phase", "%s", phase_command(GATE));
    wait_until("test -s calls");
    server_stop("phase", "KILL");
    struct ended run = phase(GATE);
    expect_phase_failure(run, "supervisor_lost", "");
    expect_field(run, "retryable", "false");
    expect_text(sh_ok("wc -l < calls"), "1");
    expect_has(sh_ok("cat " TELEMETRY "prompt.md"), "Look it over.");
}

Test(phase_finish, two_at_once_run_the_agent_once)
{
    const char *command = phase_command("--quiet");
    sh_ok("%s > first & %s > second; wait $!; cmp first second", command, command);
    expect_done_once(phase(""));
}

Test(phase_finish, an_id_belongs_to_one_phase)
{
    expect_completed(phase(""));
    expect_refusal(scratch_text("BRANCH=other; %s", phase_command("")), "another branch");
    put("input", "Another.");
    expect_refusal(phase_command(""), "another input");
}

Test(phase_finish, half_a_verdict_does_not_hide_why_the_phase_failed)
{
    model_script("{'say': 'No.'}");
    expect_phase_failure(phase(""), "invalid_reply", "not JSON");
    sh_ok("truncate -s 5 state/runs/*/validation.json");
    expect_phase_failure(phase(""), "invalid_reply", "not JSON");
}

Test(phase_finish, a_budget_of_0_is_taken_as_it_is_by_a_run)
{
    model_script(GOOD_REPLY);
    expect_phase_failure(phase("--budget-max-provider-calls 0"), "provider_budget",
                         "the budget of 0 provider calls");
}
