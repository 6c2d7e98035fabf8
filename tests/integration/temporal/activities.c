/* What each activity does, and what it may not. */
#include <stdlib.h>

#include "tests/integration/real.h"
#include "tests/integration/temporal/cluster.h"
#include "tests/system/receipt/signed.h"

CLUSTER_SUITE(temporal_activity);

#define PHASE_ON(branch) ON_REMOTE "'skill': 'check', 'start_sha': '$START', 'branch': '" branch "'"
#define SPAWN_BY(role)                                                                             \
    "'caller_role': '" role "', 'target_role': 'engineer', 'task_id': 'T', 'workspace_id': 'W', "  \
    "'project_id': 'P'"
#define EDITS(code) ON_REMOTE "'instructions': 'write(chr(110), str(" code "))'"

static void expect_refused(const char *type, const char *members, const char *kind,
                           const char *words)
{
    const cJSON *outcome = job_do(type, members);
    expect_has(field(outcome, "failure.message"), words);
    expect_text(field(outcome, FAILURE("type")), kind);
    expect_text(field(outcome, FAILURE("nonRetryable")), "true");
}

Test(temporal_activity, a_run_leaves_its_patch_and_evidence_in_the_bucket)
{
    seaweed_start();
    worker_start("a", "--worker-cmd tools/worker.py --s3-bucket logs");
    const cJSON *outcome = job_do("skep.run", EDITS("6 * 7"));
    expect_text(field(outcome, "result.state"), "completed");
    expect_text(field(outcome, "result.changed_files"), "[\"n\"]");
    const char *folder = field(outcome, "result.evidence") + sizeof("s3://logs");
    expect_text(field(outcome, "result.patch"), scratch_text("s3://logs/%s/change.patch", folder));
    expect_has(seaweed_object(scratch_text("%s/change.patch", folder)), "+42");
    expect_text(seaweed_object(scratch_text("%s/SHA256SUMS", folder)),
                sh_ok("cat state-a/runs/*/SHA256SUMS"));

    outcome = job_do("skep.run", EDITS("1 / 0"));
    expect_text(field(outcome, "result.state"), "worker_crashed");

    outcome = job_do("skep.run", ON_REMOTE "'instructions': 'for i in range(3000): "
                                           "write(str(i).zfill(99), str(i))'");
    expect_has(field(outcome, "result.truncated"), "changed_files");
    cr_assert_lt(strlen(field(outcome, "result")), 64 * KIB);
}

Test(temporal_activity, a_result_is_approved_from_the_bucket)
{
    s3_start();
    make_keys();
    worker_start("a", "--worker-cmd tools/worker.py --s3-bucket logs --receipt-key key.pem");
    const cJSON *outcome = job_do("skep.run", EDITS("6 * 7"));
    sh_ok("git clone -q $REMOTE clone; skep import s3/%s clone --key pub.pem",
          field(outcome, "result.export") + strlen("s3://"));
    sh_ok("cd clone; skep review last --approve --branch got");
    expect_text(sh_ok("git -C clone rev-parse got^{tree}"), field(outcome, "result.tree"));
}

Test(temporal_activity, a_patch_that_holds_a_secret_stays_on_the_worker)
{
    s3_start();
    setenv("PLAIN", "a-dummy-value", 1);
    worker_start("a", "--worker-cmd tools/worker.py --s3-bucket logs --secret-env PLAIN");
    const cJSON *outcome = job_do("skep.run", EDITS("os.environ"));
    expect_has(field(outcome, "result.risk_flags"), "secret_leak");
    expect_text(field(outcome, "result.patch"), "null");
    sh_ok("grep -q $PLAIN state-a/runs/*/change.patch && test -e s3/logs/runs/*/*/SHA256SUMS");
    expect_status(sh("grep -r $PLAIN s3"), 1);
    expect_text(sh_ok("find s3 -name run.skep"), "");
}

Test(temporal_activity, held_out_tests_stay_on_the_worker)
{
    s3_start();
    put("held/test.sh", "printf '1..1\\nnot ok 1 - unseen\\n' | tee tap.log; false\n");
    worker_start("a", "--worker-cmd tools/worker.py --s3-bucket logs");
    sh_ok("skep --home state-a project setup $REMOTE --verify-command 'sh test.sh' --held-out held "
          "--test-report tap.log");
    const char *const jobs[] = {EDITS("6 * 7"), ON_REMOTE "'caste': 'verifier'"};
    for (size_t i = 0; i < LENGTH(jobs); i++) {
        const cJSON *outcome = job_do("skep.run", jobs[i]);
        expect_text(field(outcome, "result.state"), "failed");
        expect_lacks(field(outcome, "result"), "unseen");
        sh_ok("grep -rq unseen state-a/runs/%s", field(outcome, "result.task_id"));
        expect_has(
            sh_ok("cat s3/%s/record.json", field(outcome, "result.evidence") + strlen("s3://")),
            "had held-out tests");
    }
    expect_text(sh("grep -rl unseen s3").out, "");
}

Test(temporal_activity, a_phase_returns_the_deepest_reply_that_is_valid)
{
    worker_start("a", "");
    const char *deep = "0";
    for (int depth = 2; depth < JSON_MAX_DEPTH; depth++)
        deep = scratch_text("[%s]", deep);
    model_script(scratch_text(
        "{'say': '{\"status\": \"success\", \"result\": {\"ok\": true, \"deep\": %s}}'}", deep));
    job_start("skep.phase", PHASE_ON("work"), "--retry-maximum-attempts 1");
    wait_until("grep 'attempt 1' a.log");
    expect_has(sh_ok("cat a.log"), "attempt 1: success");
}

Test(temporal_activity, none_exceeds_the_ceiling)
{
    setenv("FULCRUM_AGENT_ADAPTER", "stub", 1);
    worker_start("a", "--memory 1G");
    expect_refused("skep.run", "'repo': '$SCRATCH/repo'", "forbidden", "not a registered");
    expect_refused("skep.run", SCRIPT("id") ", 'worker_cmd': 'id'", "forbidden", "worker_cmd");
    expect_refused("skep.run", SCRIPT("id") ", 'colour': 1", "invalid_input", "colour");
    expect_refused("skep.phase", PHASE_ON("work") ", 'network': ['a.test']", "forbidden", "a.test");
    expect_refused("skep.phase", PHASE_ON("work") ", 'verify': 'true'", "forbidden", "verify");
    expect_refused("skep.phase", PHASE_ON("work") ", 'allow_risk': true", "forbidden",
                   "--allow-risk");
    expect_refused("skep.phase", PHASE_ON("main"), "forbidden", "is the default branch");
    expect_refused("skep.spawn", SPAWN_BY("engineer"), "forbidden", "denied by policy");
    expect_refused("skep.spawn", SPAWN_BY("team_lead") ", 'adapter': 'claude-code'", "forbidden",
                   "--allow-adapter");
    expect_refused("skep.spawn", SPAWN_BY("team_lead") ", 'memory': 2000000000", "forbidden",
                   "memory");
    expect_text(field(job_do("skep.other", ""), FAILURE("type")), "unknown_activity");
    expect_text(field(worker_runs("a"), ""), "[]");

    server_stop("a", "TERM");
    worker_start("a", "--allow-push 'ma*'");
    expect_refused("skep.phase", PHASE_ON("work"), "forbidden", "matches no --allow-push");
    expect_has(field(job_do("skep.phase", PHASE_ON("main")), ""), "there is no pin");
    sh_ok("skep --home state-a project setup $REMOTE --accept unverified");
    const char *commit = field(job_do("skep.phase", PHASE_ON("main")), "result.sha");
    expect_text(sh_ok("git -C remote.git rev-parse main"), commit);
}

Test(temporal_activity, a_policy_sets_the_ceiling_and_the_pin)
{
    put("p.toml", "pids = 60\nenv = ['A=b']\nverify-command = 'test $A = b'\n");
    worker_start("a", "--policy p.toml");
    expect_refused("skep.run", SCRIPT("id") ", 'pids': 61", "forbidden", "pids");
    expect_text(field(job_do("skep.run", ON_REMOTE "'caste': 'verifier'"), "result.state"),
                "completed");
    const cJSON *record = parsed(sh_ok("cat state-a/runs/*/record.json"));
    expect_has(field(record, "summary"), "test $A = b");
    expect_text(field(record, "limits.pids.limit"), "60");
}

Test(temporal_activity, a_spawn_reports_its_progress_in_heartbeats)
{
    setenv("FULCRUM_AGENT_ADAPTER", "subprocess", 1);
    setenv("FULCRUM_AGENT_SUBPROCESS_CMD",
           "sh -c 'skep heartbeat planning 40; until test -e $GATE/open; do sleep 0.1; done; cat'",
           1);
    worker_start("a", GATE);
    job_start("skep.spawn", SPAWN_BY("team_lead") ", 'handoff': 'Go.'", "--heartbeat-timeout 8s");
    wait_until(TEMPORAL "activity describe -a job -o json | grep -E '40% planning|FAILED'");
    put("gate/open", "");
    const cJSON *outcome = job_await();
    expect_text(field(outcome, "result.status"), "completed");
    expect_text(field(outcome, "result.summary"), "Go.");
}

Test(temporal_activity, a_failed_phase_is_not_retried)
{
    worker_start("a", "");
    model_script("{'say': 'No.'}");
    job_start("skep.phase", PHASE_ON("work"), "");
    const cJSON *outcome = job_await();
    expect_text(field(outcome, FAILURE("type")), "invalid_reply");
    expect_text(field(job_describe(), "attempt"), "1");
}

Test(temporal_activity, a_phase_returns_only_once_its_telemetry_is_in_the_bucket)
{
    s3_configure();
    setenv("AWS_MAX_ATTEMPTS", "1", 1);
    worker_start("a", "--s3-bucket logs");
    job_start("skep.phase", PHASE_ON("work") ", 'run_id': 'one'", "--retry-maximum-interval 2s");
    wait_until("grep 'attempt 2: telemetry_failed' a.log");
    expect_has(field(job_describe(), "status"), "RUNNING");
    seaweed_start();
    const cJSON *outcome = job_await();
    expect_text(field(outcome, "result.sha"), pushed());
    expect_text(field(outcome, "result.telemetry"), "s3://logs/runs/one");
    expect_text(field(parsed(seaweed_object("runs/one/result.json")), "sha"), pushed());
    expect_text(sh_ok("git -C remote.git rev-list --count $START..work; wc -l < calls"), "1\n2");
}

Test(temporal_activity, a_phase_whose_worker_died_after_the_push_is_not_pushed_again)
{
    s3_start();
    put("remote.git/hooks/post-receive",
        "#!/bin/sh\necho >> ../pushes; kill -KILL $(cat ../a.pid); sleep 1\n");
    worker_start("a", "--s3-bucket logs");
    job_start("skep.phase", PHASE_ON("work"), "--heartbeat-timeout 8s");
    wait_until("test -e a.status");
    worker_start("b", "--s3-bucket logs");
    const cJSON *outcome = job_await();
    expect_text(field(outcome, "result.sha"), pushed());
    expect_text(field(outcome, "result.result.ok"), "true");
    expect_text(sh_ok("wc -l < pushes; wc -l < calls"), "1\n2");
}

Test(temporal_activity, a_retry_returns_the_run_that_landed)
{
    s3_start();
    setenv("AWS_MAX_ATTEMPTS", "1", 1);
    put("s3-faults", "503");
    worker_start("a", "--worker-cmd tools/worker.py --s3-bucket logs --allow-auto-approve");
    sh_ok("skep --home state-a project setup $REMOTE --verify-command 'test -s a.txt' "
          "--auto-approve-path n");
    job_start("skep.run", EDITS("result.update(changed_files=[chr(110)])") ", 'auto_approve': true",
              "");
    expect_has(field(job_await(), "result"), "\"branch\":\"skep/");
    expect_text(field(job_describe(), "attempt"), "2");
    cr_assert_eq(json_count(worker_runs("a")), 1);
}

Test(temporal_activity, the_example_workflow_chains_two_phases)
{
    sh_ok("cp -R " SKILL " repo/.farmerspec/next");
    scene_publish();
    model_script(WRITES_A_FILE ", {'run': 'cp new.txt newer.txt'}, " GOOD_REPLY);
    worker_start("a", "");
    const cJSON *results =
        parsed(sh_ok("cp -R \"$SOURCE/examples/temporal\" example; cd example\n"
                     "ln -sfn \"$BUILD/integration/sdk/node_modules\" node_modules\n"
                     "PATH=$BUILD/integration/node:$PATH npm start --silent -- $REMOTE $START work "
                     "'A dark theme' check next"));
    expect_text(sh_ok("git -C remote.git rev-list $START..work"),
                scratch_text("%s\n%s", field(results, "1.sha"), field(results, "0.sha")));
    expect_text(sh_ok("git -C remote.git show work:newer.txt"), "new");
    expect_has(field(parsed(sh_ok("tail -n 1 calls")), "body.system"), "\"earlier\"");
}
