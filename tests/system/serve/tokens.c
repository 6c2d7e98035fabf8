/* Named tokens: what each may do and see, and whom the ledger names. */
#include <stdlib.h>
#include <string.h>

#include "tests/system/serve/client.h"

SERVE_SUITE(serve_tokens);

#define AS(name) "-H \"Authorization: Bearer $(cat " name ".token)\""
#define OWN_WORK "submitted this work"
#define UNSEEN "is not the id of one run"

static const char *const actions[] = {"approve", "deny", "cancel", "recheck"};

static void add_token(const char *name, const char *options)
{
    sh_ok("skep token add %s %s > %s.token", name, options, name);
}

static struct answer get_as(const char *name, const char *path)
{
    return fetch("GET", path, scratch_text(AS("%s"), name));
}

static struct answer post_as(const char *name, const char *path, const char *body)
{
    return post_with(scratch_text(AS("%s"), name), path, body);
}

static const char *id_of(struct answer queued)
{
    return field(expect_code(queued, 202).json, "task_id");
}

static struct answer run_as(const char *name, const char *code)
{
    return await_end(id_of(
        post_as(name, "/api/runs", scratch_text("{'repo': 'repo', 'instructions': '%s'}", code))));
}

Test(serve_tokens, are_shown_once_and_each_change_is_in_the_ledger)
{
    expect_refusal("skep token add ada", "--can");
    expect_refusal("skep token add ada --can read,land", "not \"land\"");
    expect_refusal("skep token add Owner --can read", "the server's own");
    expect_refusal("skep token add api:ada --can read", "letters, digits");
    expect_refusal("skep token add ada --can read --repo tools", "not a registered repository");
    expect_refusal("skep token add ada --can read --expires soon", "--expires");
    expect_refusal("skep token remove ada", "no token called ada");
    add_token("ada", "--can approve --repo repo --expires 2d");
    expect_refusal("skep token add ADA --can read", "already a token called ada");

    const cJSON *listed = parsed(sh_ok("skep token list --json"));
    expect_text(field(listed, "0.can"), "[\"read\",\"approve\"]");
    expect_text(field(listed, "0.repos.0"), sh_ok("realpath repo"));
    expect_text(field(listed, "0.expires"),
                sh_ok("date -u -d '%s + 2 days' +%%FT%%T.%%3NZ", field(listed, "0.created")));
    expect_status(sh("grep -rqFf ada.token $SKEP_HOME"), 1);
    sh_ok("grep -rqF $(tr -d '\\n' < ada.token | sha256sum | cut -c1-64) $SKEP_HOME");
    expect_has(sh_ok("skep complete -- token remove a"), "\nada");

    sh_ok("skep token remove ada");
    expect_text(sh_ok("skep token list --json"), "[]");
    expect_has(sh_ok("skep ledger"), "added the token ada\n    + can read\n    + can approve");
    expect_has(sh_ok("skep ledger --settings"), "removed the token ada");
    expect_text(sh_ok("skep ledger --json"), "[]");
}

Test(serve_tokens, have_only_their_rights_and_end_at_once)
{
    serve(PYTHON_JOBS);
    add_token("eye", "--can read");
    add_token("ada", "--can submit");
    add_token("bo", "--can submit");
    add_token("cy", "--can approve");
    add_token("old", "--can read --expires 0.001");
    expect_member(get("/api/status"), "caller.name", "owner");
    expect_member(get_as("ada", "/api/status"), "caller",
                  "{\"name\":\"ada\",\"can\":[\"read\",\"submit\"]}");
    expect_code(get_as("old", "/api/status"), 401);
    expect_error(post_as("cy", "/api/runs", "{}"), 403, "may not submit");

    const char *id =
        id_of(post_as("ada", "/api/runs", "{'repo': 'repo', 'instructions': 'wait()'}"));
    setenv("ID", id, 1);
    await_gate(id);
    for (size_t i = 0; i < LENGTH(actions); i++) {
        const char *path = scratch_text("/api/runs/$ID/%s", actions[i]);
        expect_code(post_as("eye", path, NULL), 403);
        expect_code(post_as("bo", path, NULL), 403);
    }
    expect_error(post_as("cy", "/api/runs/$ID/recheck", NULL), 409, "still going");
    expect_error(post_as("cy", "/api/runs/$ID/approve", "{'tree': 'abc'}"), 409, "still going");

    /* Both have been admitted when the token goes: one streams, and one has yet to send its body.
     */
    server_start("stream", "curl -sN " AS("bo") " " SERVER "/api/runs/$ID/events?follow=1");
    sh_ok("mkfifo late");
    server_start("upload", "sh -c '(cat late) | curl -sv -X POST -T - --expect100-timeout 600 " AS(
                               "bo") " " SERVER "/api/runs 2>&1'");
    wait_until("grep -q 'at the gate' stream.log && grep -q '100 Continue' upload.log");
    sh_ok("skep token remove bo; echo '{\"repo\": \"repo\", \"instructions\": \"pass\"}' > late");
    wait_until("test -e stream.status -a -e upload.status");
    expect_has(sh_ok("cat upload.log"), "HTTP/1.1 401");

    /* Time passes for the one token, so that no load can make it expire too soon. */
    add_token("brief", "--can read --expires 1d");
    server_start("watch", "curl -sN " AS("brief") " " SERVER "/api/runs/$ID/events?follow=1");
    wait_until("grep -q 'at the gate' watch.log");
    put("age.sql", "UPDATE tokens SET body = json_set(body, '$.expires_ms', "
                   "json_extract(body, '$.created_ms')) WHERE name = 'brief'");
    sh_ok(
        "python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1], 60).executescript(input())' "
        "$SKEP_HOME/skep.db < age.sql");
    wait_until("test -e watch.status");
    expect_text(state_of(id), "running");

    expect_code(post_as("ada", "/api/runs/$ID/cancel", NULL), 202);
    expect_member(await_end(id), "reason", "cancelled");
    expect_code(post_as("cy", "/api/runs/$ID/cancel", NULL), 200);
    expect_member(post_as("ada", "/api/runs/$ID/deny", NULL), "approval.actor", "token:ada");
}

Test(serve_tokens, never_approve_their_own_work_however_it_goes_on)
{
    const char *options = PYTHON_JOBS " --allow-auto-approve --approvable new.test";
    add_token("ada", "--can submit,approve");
    add_token("bo", "--can approve");
    serve(options);
    expect_error(post_as("ada", "/api/runs", "{'repo': 'repo', 'auto_approve': true}"), 403,
                 "its own run");
    expect_code(post_as("ada", "/api/runs", "{'repo': 'repo', 'accept': ['hooks']}"), 403);
    expect_member(run_as("ada", "resumed or need(\\'new.test\\'); change()"), "submitter", "ada");
    cr_assert_eq(server_stop("serve", "TERM"), 0);
    sh_ok("skep token remove ada; skep token add Ada --can submit,approve > ada.token");
    serve(options);

    expect_error(post_as("ada", "/api/runs/$ID/approve", NULL), 403, OWN_WORK);
    await_end(id_of(post_as("bo", "/api/runs/$ID/approve", NULL)));
    expect_error(post_as("ada", "/api/runs/$ID/approve", NULL), 403, OWN_WORK);
    setenv("ID", field(run_json("--continue $ID " GATE " pass").record, "task_id"), 1);
    expect_error(post_as("ada", "/api/runs/$ID/approve", NULL), 403, OWN_WORK);

    commit_in_repo("echo more > e.txt");
    struct answer rechecked = await_end(id_of(post_as("bo", "/api/runs/$ID/recheck", NULL)));
    expect_member(rechecked, "base", sh_ok("git -C repo rev-parse HEAD"));
    expect_member(rechecked, "reverify.confirmed", "true");
    expect_error(post_as("ada", "/api/runs/$ID/approve", NULL), 403, OWN_WORK);
    expect_code(post_as("bo", "/api/runs/$ID/approve", "{'actor': 'root'}"), 200);
    struct answer ledger = get("/api/ledger");
    expect_member(ledger, "entries.0.actor", "token:bo");
    expect_member(ledger, "entries.0.submitter", "ada");
    expect_member(ledger, "entries.1.actor", "token:bo");
    expect_member(ledger, "entries.1.event", "granted");
}

Test(serve_tokens, see_nothing_of_another_repository)
{
    sh_ok("git clone -q repo mine; skep project setup mine --verify-command true;"
          "skep template add theirs --repo repo --instructions 'change()'");
    const char *mine = sh_ok("realpath mine");
    add_token("ada", "--can submit,approve --repo mine");
    add_token("bo", "--can read --repo mine --repo repo");
    const char *group = field(
        run_json("repo --attempts 2 --worker-cmd tools/worker.py 'change()'").record, "group.id");
    sh_ok("skep review last --deny");
    serve(PYTHON_JOBS " --jobs 1");
    const char *keyed = "-H 'Idempotency-Key: one' ";
    const char *theirs = id_of(post_with(scratch_text("%s" BEARER, keyed), "/api/runs",
                                         "{'repo': 'repo', 'instructions': 'wait()'}"));
    setenv("ID", theirs, 1);
    await_gate(theirs);

    const char *const lists[][2] = {{"/api/runs", "runs"},
                                    {"/api/runs?q=change", "runs"},
                                    {"/api/runs?repo=$SCRATCH/repo", "runs"},
                                    {scratch_text("/api/runs?group=%s", group), "runs"},
                                    {"/api/approvals", "approvals"},
                                    {"/api/ledger", "entries"}};
    for (size_t i = 0; i < LENGTH(lists); i++) {
        expect_member(get_as("ada", lists[i][0]), lists[i][1], "[]");
        cr_assert(json_first(json_get(get_as("bo", lists[i][0]).json, lists[i][1])), "%s",
                  lists[i][0]);
    }
    struct answer status = get_as("ada", "/api/status"), whole = get_as("bo", "/api/status");
    const char *const counts[] = {"running", "awaiting", "runs.running"};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        expect_member(status, counts[i], "0");
        expect_member(whole, counts[i], "1");
    }
    expect_member(status, "projects", scratch_text("[\"%s\"]", mine));
    const char *metrics = get_as("ada", "/metrics").body;
    expect_has(metrics, "skep_runs{state=\"completed\"} 0");
    cr_assert_null(strstr(metrics, "_total"));
    const char *const parts[] = {"",      "/events?follow=1", "/diff",       "/files",
                                 "/task", "/artifacts",       "/logs/output"};
    for (size_t i = 0; i < LENGTH(parts); i++)
        expect_error(get_as("ada", scratch_text("/api/runs/$ID%s", parts[i])), 404, UNSEEN);
    for (size_t i = 0; i < LENGTH(actions); i++)
        expect_error(post_as("ada", scratch_text("/api/runs/$ID/%s", actions[i]), NULL), 404,
                     UNSEEN);
    expect_error(
        post_as("ada", "/api/runs", scratch_text("{'repo': '%s', 'template': 'theirs'}", mine)),
        400, "no template called");
    expect_error(post_as("ada", "/api/runs",
                         scratch_text("{'repo': '%s', 'review_of': '%s'}", mine, theirs)),
                 400, "no run in");

    const char *as_ada = scratch_text("%s" AS("ada"), keyed);
    const char *order = scratch_text("{'repo': '%s', 'instructions': 'pass'}", mine);
    const char *own = id_of(post_with(as_ada, "/api/runs", order));
    expect_text(id_of(post_with(as_ada, "/api/runs", order)), own);
    /* Every id here starts so. */
    expect_member(get_as("ada", "/api/runs/0"), "task_id", own);
    expect_code(get("/api/runs/0"), 404);

    /* A job can make a link, and change it while an order waits in the queue. */
    sh_ok("ln -s mine link");
    const char *linked = id_of(post("/api/runs", "{'repo': 'link', 'instructions': 'pass'}"));
    const char *const spellings[] = {sh_ok("realpath repo"), "link", "repo/../mine",
                                     "https://example.test/mine"};
    for (size_t i = 0; i < LENGTH(spellings); i++)
        expect_error(post_as("ada", "/api/runs", scratch_text("{'repo': '%s'}", spellings[i])), 403,
                     "not a repository of");
    sh_ok("ln -sfn repo link");
    put("gate/open", "");
    expect_member(await_end(linked), "repo", mine);

    struct answer ranked = get(scratch_text("/api/runs?group=%s&limit=1", group));
    expect_member(ranked, "runs.0.rank", "1");
    expect_member(get(scratch_text("/api/runs/%s", field(ranked.json, "next"))), "group.best",
                  field(ranked.json, "runs.0.task_id"));
    expect_member(
        get(scratch_text("/api/runs?group=%s&before=%s", group, field(ranked.json, "next"))),
        "runs.0.rank", "2");
}

Test(serve_tokens, held_out_tests_are_for_those_who_may_approve_and_an_export_names_the_submitter)
{
    put("held/test.sh", "printf '1..1\\nnot ok 1 - unseen\\n' | tee tap.log; false\n");
    sh_ok("skep project setup repo --verify-command 'sh test.sh' --held-out held "
          "--test-report tap.log");
    add_token("bot", "--can submit,approve");
    add_token("ada", "--can approve");
    serve("");
    const char *id = id_of(post_as("bot", "/api/runs", "{'repo': 'repo', 'caste': 'verifier'}"));
    await_end(id);
    static const char *const parts[] = {"", "/logs/output", "/events"};
    for (size_t i = 0; i < LENGTH(parts); i++) {
        const char *path = scratch_text("/api/runs/%s%s", id, parts[i]);
        expect_has(get_as("ada", path).body, i < 2 ? "unseen" : "position");
        expect_lacks(expect_code(get_as("bot", path), i == 1 ? 403 : 200).body,
                     i < 2 ? "unseen" : "position");
    }
    expect_has(sh_ok("skep export %s --out run.skep; tar xOf run.skep run.json", id),
               "\"submitter\": \"bot\"");
}
