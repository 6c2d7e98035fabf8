/* Submitting a run, reading what it made, and deciding on it. */
#include "tests/system/serve/client.h"

SERVE_SUITE(serve_runs);

Test(serve_runs, takes_a_patch_from_submission_to_branch)
{
    serve(PYTHON_JOBS);
    const char *id = submit("change()", "");
    expect_has(sh_ok("cat head"), scratch_text("Location: /api/runs/%s", id));
    struct answer run = await_end(id);
    expect_member(run, "state", "completed");
    expect_member(run, "reverify.confirmed", "true");
    cr_assert(cJSON_Compare(run.json, parsed(sh_ok("skep review $ID --json")), true));
    expect_has(get("/api/runs/$ID/diff").body, "-alpha\n+changed");
    expect_member(get("/api/approvals"), "approvals.0.task_id", id);

    for (int round = 0; round < 2; round++)
        expect_member(expect_code(post("/api/runs/$ID/approve", "{'actor': 'Grace'}"), 200),
                      "approval.actor", "api:Grace");
    expect_text(sh_ok("git -C repo show skep/$ID:a.txt"), "changed");
    expect_text(sh_ok("git -C repo status --porcelain"), "");
    expect_member(get("/api/approvals"), "approvals", "[]");
    struct answer ledger = get("/api/ledger");
    cr_assert_eq(json_count(json_get(ledger.json, "entries")), 1);
    expect_member(ledger, "entries.0.outcome", "landed");
    expect_error(post("/api/runs/$ID/deny", NULL), 409, "has already landed");
}

Test(serve_runs, lands_nothing_that_failed_or_was_denied)
{
    serve(PYTHON_JOBS);
    expect_member(await_end(submit("edit(': > a.txt')", "")), "reason", "reverify_failed");
    expect_error(post("/api/runs/$ID/approve", NULL), 409, "ended as failed");
    expect_error(post("/api/runs/$ID/approve", "{'force': true}"), 403, "cannot have force");
    await_end(submit("change()", ""));
    expect_error(post("/api/runs/$ID/approve", "{'push': 'origin'}"), 403, "cannot have push");
    expect_error(post("/api/runs/$ID/approve", "{'actor': 'a\\nb'}"), 400, "one line");
    expect_member(post("/api/runs/$ID/deny", NULL), "approval.verdict", "denied");
    expect_error(post("/api/runs/$ID/approve", NULL), 409, "was denied by api");
    submit("wait()", "");
    expect_error(post("/api/runs/$ID/approve", NULL), 409, "still going");
    expect_text(sh_ok("git -C repo branch --list 'skep/*'"), "");
}

Test(serve_runs, serves_the_built_in_castes_and_the_variable_s_worker)
{
    server_start("serve", "SKEP_WORKER_CMD=tools/worker.py skep serve");
    server_await("serve", PORT);
    expect_member(get("/api/workers"), "default", "custom");
    expect_member(await_end(submit("change()", "")), "worker", "custom");
    expect_code(order("'worker': 'local'"), 403);
    cr_assert_eq(server_stop("serve", "TERM"), 0);

    serve("--worker local");
    expect_member(get("/api/workers"), "workers.0.allowed", "true");
    expect_member(get("/api/workers"), "workers.1.allowed", "false");
    expect_member(await_end(submit("print('hello')", "'caste': 'script'")), "state", "completed");
    expect_member(await_end(submit("", "'caste': 'verifier', 'ref': 'main'")), "state",
                  "completed");
}

Test(serve_runs, pages_and_filters_the_list_with_the_command_line_s_runs)
{
    const char *first = field(run_python("", "change() # needle").record, "task_id");
    serve(PYTHON_JOBS);
    const char *second = field(await_end(submit("finish('failed')", "")).json, "task_id");
    const char *third = field(await_end(submit("pass", "'caste': 'script'")).json, "task_id");
    struct answer page = get("/api/runs?limit=2");
    expect_member(page, "runs.0.task_id", third);
    expect_member(page, "next", second);
    page = get(scratch_text("/api/runs?limit=1&before=%s", second));
    expect_member(page, "runs.0.task_id", first);
    expect_member(page, "next", "null");

    const char *const filters[][2] = {
        {"state=failed", second}, {"caste=script", third}, {"q=NEEDLE", first}};
    for (size_t i = 0; i < LENGTH(filters); i++) {
        page = get(scratch_text("/api/runs?repo=$SCRATCH/repo&%s", filters[i][0]));
        cr_assert_eq(json_count(json_get(page.json, "runs")), 1, "%s", page.body);
        expect_member(page, "runs.0.task_id", filters[i][1]);
    }
    expect_member(get("/api/runs?repo=/elsewhere"), "runs", "[]");
    expect_member(get("/api/runs?q=%25"), "runs", "[]");
    expect_error(get("/api/runs?state=done"), 400, "not one of");
    expect_error(get("/api/runs?limit=0"), 400, "from 1 to 500");
    expect_error(get("/api/runs?limit=1&limit=2"), 400, "given twice");
    expect_error(get("/api/runs?offset=2"), 400, "this path takes state");
    expect_member(get(scratch_text("/api/runs/%s", first + 28)), "task_id", first);
    expect_error(get("/api/runs/nothing"), 404, "not the id of one run");

    post(scratch_text("/api/runs/%s/deny", first), NULL);
    post(scratch_text("/api/runs/%s/deny", second), NULL);
    page = get("/api/ledger?limit=1");
    expect_member(page, "entries.0.task_id", second);
    page = get(scratch_text("/api/ledger?limit=1&before=%s", field(page.json, "next")));
    expect_member(page, "entries.0.task_id", first);
    expect_member(page, "next", "null");
}

Test(serve_runs, streams_events_while_the_job_runs)
{
    serve(PYTHON_JOBS);
    await_gate(submit("wait(); emit('note', {'text': 'a\\n\\nevent: end'}); change()", ""));
    server_start("reader", "curl -sN " BEARER " -H 'Accept: text/event-stream' " SERVER
                           "/api/runs/$ID/events");
    wait_until("grep -q 'at the gate' reader.log");
    expect_lacks(sh_ok("cat reader.log"), "event: end");
    put("gate/open", "");
    wait_until("test -e reader.status");
    expect_text(sh_ok("cat reader.status; grep -v '^data: {\\|^$' reader.log | tr '\\n' ,"),
                "0\nevent: state,id: 1,id: 2,id: 3,id: 4,event: end,");
    expect_has(sh_ok("tail -n 2 reader.log"), "\"state\":\"completed\"");

    struct answer rest =
        fetch("GET", "/api/runs/$ID/events?follow=1", BEARER " -H 'Last-Event-ID: 3'");
    expect_has(rest.body, "id: 4");
    expect_lacks(rest.body, "id: 3");
    struct answer page = get("/api/runs/$ID/events?after=1&limit=2");
    expect_has(field(page.json, "events.0.description"), "at the gate");
    expect_member(page, "next", "3");
    page = get("/api/runs/$ID/events?after=3&limit=1");
    expect_member(page, "events.0.type", "task.terminal");
    expect_member(page, "next", "null");
}

Test(serve_runs, carries_large_events_whole_in_bounded_pages)
{
    serve(PYTHON_JOBS);
    await_end(submit("for n in range(3): emit('note', {'text': 'x' * 700000})\nchange()", ""));
    expect_member(get("/api/runs/$ID/events"), "next", "3");
    expect_text(sh_ok("curl -s " BEARER " " SERVER "/api/runs/$ID/events?follow=1 | "
                      "awk 'length > 700000' | wc -l"),
                "3");
}

Test(serve_runs, hands_out_artifacts_and_logs_only_as_downloads)
{
    serve(PYTHON_JOBS);
    struct answer run = await_end(submit("change(); print('0123456789')\n"
                                         "name = '.artifacts/a \"b\"\\r\\nX: y.html'\n"
                                         "write(name, '<script>1</script>'); artifact(name)",
                                         ""));
    const char *sum = field(get("/api/runs/$ID/artifacts").json, "artifacts.0.sha256");
    const char *const names[] = {sum, ".artifacts/a%20%22b%22%0D%0AX:%20y.html"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        struct answer file = get(scratch_text("/api/runs/$ID/artifacts/%s", names[i]));
        expect_text(file.body, "<script>1</script>");
        expect_has(file.head, "content-type: application/octet-stream\r");
        expect_has(file.head, "attachment; filename=\"a__b___x__y.html\"\r");
        expect_has(file.head, "nosniff");
        expect_has(file.head, "; sandbox\r");
    }
    expect_member(run, "state", "completed");
    expect_text(get("/api/runs/$ID/logs/output?tail=4").body, "789");
    expect_error(get("/api/runs/$ID/logs/setup"), 404, "no setup.log");
    expect_code(get("/api/runs/$ID/artifacts/../../serve.token"), 404);
    expect_code(get("/api/runs/$ID/artifacts/task.json"), 404);
    expect_code(get("/api/runs/$ID/logs/../$ID/output"), 404);
}

Test(serve_runs, withholds_a_patch_that_holds_a_secret)
{
    server_start("serve", "WORD=hunter2hunter2 skep serve " PYTHON_JOBS " --secret-env WORD");
    server_await("serve", PORT);
    expect_has(field(await_end(submit("edit('echo $WORD > a.txt')", "")).json, "risk_flags"),
               "secret_leak");
    expect_error(get("/api/runs/$ID/diff"), 403, "may hold a secret");
}

Test(serve_runs, counts_what_it_does)
{
    serve(PYTHON_JOBS " --jobs 1");
    await_end(submit("change()", ""));
    await_gate(submit("wait()", ""));
    submit("change()", "");
    expect_code(fetch("GET", "/metrics", ""), 401);
    struct answer status = get("/api/status");
    expect_member(status, "projects.0", sh_ok("echo $SCRATCH/repo"));
    expect_member(status, "runs.running", "1");
    const char *metrics = get("/metrics").body;
    for (const char *const *line =
             (const char *const[]){"skep_jobs_running 1", "skep_queue_length 1",
                                   "skep_runs_awaiting_decision 1", "skep_jobs_accepted_total 3",
                                   "skep_jobs_finished_total{state=\"completed\"} 1",
                                   "skep_job_duration_seconds_bucket{le=\"3600\"} 1",
                                   "skep_job_duration_seconds_count 1",
                                   "skep_http_responses_total{code=\"401\"} 1", NULL};
         *line; line++)
        expect_has(metrics, scratch_text("\n%s\n", *line));
    expect_status(sh("grep -vE '^(# (HELP|TYPE) [a-z_]+ .+|[a-z_]+(\\{[a-z]+=\"[^\"]+\"\\})? "
                     "[0-9.]+)$' body"),
                  1);
}
