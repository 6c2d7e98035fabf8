/* Granting a host to a run that is going. */
#include <stdlib.h>

#include "tests/system/approvals/scene.h"

APPROVALS_SUITE(approvals_granting);

#define DENIED(host) "assert not reach('" host "')\n"
#define WAIT "wait()\n"

static void await_offer(const char *hosts)
{
    wait_until(scratch_text("skep review $ID | grep -q 'skep grant [0-9a-f]* %s$'", hosts));
}

static struct ended go_on(void)
{
    put("gate/open", "");
    return run_await();
}

/* From here on, the host's kernel seems to have no nftables. */
static void lose_nftables(void)
{
    sh_ok("sed -i 's/exec probe offline --/& probe no-nftables --/' wrapped/skep");
}

Test(approvals_granting, a_job_with_no_network_reaches_a_host_that_it_was_just_denied)
{
    run_start("", DENIED("site.test") WAIT NEED("site.test") DENIED("other.test") "change()");
    await_offer("site.test");
    expect_text(stored("$ID", "grantable"), json("['site.test']"));
    expect_has(sh_ok("skep logs $ID"), "denied: site.test; to grant it: ");
    expect_has(sh_ok("skep status"), "skep grant ");
    expect_lacks(sh_ok("skep review $ID"), "did not get that far");
    expect_has(sh_ok("cat progress"), "site.test is denied; from another terminal: skep grant ");
    expect_has(sh_ok("skep grant $ID SITE.test. --actor ada"), "can reach site.test");
    expect_has(sh_ok("skep grant $ID site.test"), "already granted");
    expect_lacks(sh_ok("skep review $ID"), "skep grant");
    expect_text(listed("ledger", "0.outcome"), "running");

    struct ended run = go_on();
    expect_completed(run);
    expect_text(sh_ok("cat served"), "site.test");
    expect_field(run, "grants.0.network", json("['site.test']"));
    expect_field(run, "grants.0.actor", "ada");
    expect_field(run, "denials.0.count", "1");
    expect_field(run, "denials.0.hint", "granted since");
    expect_field(run, "denials.1.hint", "--network other.test");
    expect_text(field(parsed(evidence("policy.json")), "worker.network"), json("['site.test']"));
    expect_text(field(parsed(evidence("record.json")), "grants.0.actor"), "ada");
    expect_has(sh_ok("skep review $ID --check"), "intact");
    const cJSON *ledger = parsed(sh_ok("skep ledger --json"));
    cr_assert_eq(json_count(ledger), 1);
    expect_text(field(ledger, "0.network"), json("['site.test']"));
    expect_text(field(ledger, "0.outcome"), "completed");
}

Test(approvals_granting, the_port_takes_the_place_of_a_lookup_that_was_already_offered)
{
    run_start("", "sh('getent hosts site.test')\n" WAIT DENIED("site.test:81"));
    await_offer("site.test");
    struct ended run = go_on();
    expect_pending(run, "network_denied", "['site.test:81']", "[]");
    cr_assert_eq(json_count(json_get(run.record, "denials")), 1);
}

Test(approvals_granting, a_grant_of_one_port_leaves_the_denial_of_the_web_standing)
{
    run_start("", DENIED("site.test:81") DENIED("site.test") WAIT);
    await_offer("site.test:81 site.test");
    sh_ok("skep grant $ID site.test:81");
    expect_pending(go_on(), "network_denied", "['site.test']", "[]");
}

static void reach_unusual_places(void)
{
    run_start("", WAIT NEED("site.test:5432") NEED("127.0.0.1:8080") DENIED("site.test")
                      NEED("other.test:5432") "change()");
    sh_ok("skep grant $ID site.test:5432; skep grant $ID 127.0.0.1:8080 other.test:5432 @npm");
    expect_completed(go_on());
    expect_text(sh_ok("cat served"), "site.test:5432\n127.0.0.1:8080\nother.test:5432");
}

Test(approvals_granting, takes_ports_addresses_and_presets_before_the_gate_has_started)
{
    reach_unusual_places();
    expect_lacks(evidence("policy.json"), "diversion");
    expect_has(evidence("policy.json"), "registry.npmjs.org");
}

Test(approvals_granting, works_without_nftables)
{
    lose_nftables();
    reach_unusual_places();
    expect_has(evidence("policy.json"), "diversion");
}

Test(approvals_granting, a_port_that_the_job_holds_is_refused_and_not_recorded)
{
    lose_nftables();
    run_start("--network other.test",
              "import socket; own = socket.create_server(('0.0.0.0', 5432))\n" NEED("other.test")
                  WAIT NEED("site.test") NEED("site.test:81") "change()");
    struct ran refused = sh("skep grant $ID site.test:5432");
    expect_status(refused, 3);
    expect_has(refused.err, "the job is listening on that port itself");
    expect_text(sh_ok("skep ledger --json"), "[]");
    sh_ok("skep grant $ID site.test site.test:81");
    expect_completed(go_on());
}

Test(approvals_granting, only_a_denial_that_still_stands_makes_the_run_pending)
{
    run_start("", DENIED("site.test") WAIT "finish('failed')");
    sh_ok("skep grant $ID site.test");
    expect_failed(go_on(), "worker_reported");

    run_start("", "resumed or reach('site.test') or wait()\n" NEED("site.test")
                      NEED("other.test") "change()");
    sh_ok("skep grant $ID site.test --remember");
    expect_pending(go_on(), "network_denied", "['other.test']", "[]");
    expect_refusal("skep grant $ID other.test", "--approve");
    expect_completed(decide("--approve"));
    expect_text(listed("template list", "0.network"), json("['site.test']"));
}

Test(approvals_granting, a_grant_is_inherited_like_the_flag_and_remembered_only_on_request)
{
    run_start("--verify '! curl -s site.test'", WAIT NEED("site.test") "change()");
    sh_ok("skep grant $ID site.test");
    expect_completed(go_on());
    expect_text(sh_ok("skep template list --json"), "[]");
    expect_completed(ended_as(sh("skep recheck $ID --json")));
    expect_text(field(parsed(evidence("request.json")), "asked.network"), json("['site.test']"));

    run_start("", WAIT NEED("site.test") "change()");
    sh_ok("skep grant $ID site.test; skep grant $ID site.test --remember");
    expect_completed(go_on());
    expect_text(listed("template list", "0.network"), json("['site.test']"));
    run_json("--continue $ID 'change()'");
    expect_text(field(parsed(evidence("task.json")), "permissions.network"), json("['site.test']"));
}

Test(approvals_granting, approve_grants_only_what_the_operator_can_have_seen)
{
    run_start("", DENIED("site.test") WAIT NEED("site.test") "change()");
    await_offer("site.test");
    expect_has(sh_ok("skep review $ID --approve"), "can reach site.test");
    expect_completed(go_on());

    run_start("", DENIED("site.test") DENIED("other.test") WAIT NEED("other.test") "change()");
    await_offer("site.test other.test");
    expect_refusal("skep review $ID --approve", " site.test other.test");
    expect_has(on_terminal("skep review $ID --approve", "s").out, "nothing was granted");
    expect_lacks(sh_ok("skep review $ID"), "granted");
    expect_has(on_terminal("skep review $ID --approve", "a").out, "can reach other.test");
    expect_completed(go_on());
}

Test(approvals_granting, bad_hosts_and_runs_that_cannot_use_one_are_refused)
{
    run_start("", WAIT "change()");
    expect_refusal("skep grant $ID site.test localhost", "localhost is the job's own");
    expect_refusal("skep grant $ID https://site.test/page", "site.test");
    expect_refusal("skep grant $ID 192.0.2.1", "needs a port");
    expect_refusal("skep grant $ID @nothing", "no preset");
    sh_ok("skep grant $ID $(seq -f h%%g.test 200)");
    expect_refusal("skep grant $ID site.test", "may have 200 hosts");
    expect_completed(go_on());
    expect_refusal("skep grant $ID site.test", "has ended as completed");
    run_json("repo --caste script pass");
    expect_refusal("skep grant $ID site.test", "the script caste never has a network");
}

Test(approvals_granting, the_job_sees_no_door_and_pid_1_has_no_capability)
{
    setenv("DOORS", scratch_text("%s/state/work", getenv("SCRATCH")), 1);
    run_start("--ro . --env-allow DOORS",
              WAIT "sh('! ls $DOORS/*/door && grep -q \"^CapPrm:.0*$\" /proc/1/status')\n"
                   "sh('! ls -l /proc/$PPID/fd | grep socket'); change()");
    sh_ok("test -S $DOORS/*/door; skep grant $ID site.test");
    expect_completed(go_on());
}

Test(approvals_granting, a_job_on_an_overlay_is_not_repeated_after_a_grant)
{
    put("plan", json("{'steps': [{'op': 'run', 'command': 'until test -e $GATE/open; "
                     "do sleep 0.02; done; curl -fs site.test && git mv dir moved'}]}"));
    server_start("run", "skep run repo - --worker local --verify true " GATE " --json < plan");
    wait_until("skep status --json | grep -q '\"running\"'");
    setenv("ID", listed("status", "0.task_id"), 1);
    sh_ok("skep grant $ID site.test");
    put("gate/open", "");
    wait_until("test -e run.status");
    expect_text(stored("$ID", "state"), "completed");
    expect_text(stored("$ID", "changed_files"),
                json("['dir/c.txt','dir/d.txt','moved/c.txt','moved/d.txt']"));
    expect_text(sh_ok("cat served"), "site.test");
}

Test(approvals_granting, waits_for_the_set_up_which_does_not_get_the_host)
{
    sh_ok("skep project setup repo --ro gate --setup-command "
          "\"until test -e $GATE/open; do sleep 0.02; done; ! curl -s site.test\"");
    put("steps", "while not reach('site.test'): time.sleep(0.05)\nchange()");
    server_start("run", "skep run repo - " WORKER " < steps");
    wait_until("skep status --json | grep -q dispatched");
    setenv("ID", listed("status", "0.task_id"), 1);
    server_start("grant", "skep grant $ID site.test");
    wait_until("grep -q 'waiting for the worker' grant.log");
    put("gate/open", "");
    wait_until("test -e run.status -a -e grant.status");
    expect_text(sh_ok("cat grant.status run.status served"), "0\n0\nsite.test");
}
