#include "tests/system/run/fixture.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/pause.h"

EMBED(worker_script, "tests/system/run/worker.py");
EMBED(edits_script, "tests/system/run/edits.py");
EMBED(site_script, "tests/system/run/site.py");

#define WORKER_ON_REPO "repo - --worker-cmd tools/worker.py"

const struct strings modes = {
    (char *[]){"--execution-mode sandbox", "--execution-mode workspace", NULL}, 2};

void fixture_enter(void)
{
    scratch_enter();
    setenv("GATE", scratch_text("%s/gate", getenv("SCRATCH")), 1);
    put("gate/lock", "");
    put("tools/worker.py", worker_script);
    put("tools/edits.py", edits_script);
    put("tools/site.py", site_script);
    put("home/.gitconfig", "[user]\nname = Ada\nemail = ada@example.org\n"
                           "[init]\ndefaultBranch = main\n");
    put("repo/a.txt", "alpha\n");
    put("repo/b.txt", "bravo\n");
    put("repo/dir/c.txt", "charlie\n");
    put("repo/dir/d.txt", "delta\n");
    put("repo/.gitignore", "*.log\n.env\n");
    commit_in_repo("git init -q --template=");
}

void fixture_leave(void)
{
    /* A test that failed may have left its job waiting. */
    if (access("pid", F_OK) == 0 && access("status", F_OK) != 0)
        sh("skep cancel \"$ID\"");
    scratch_leave();
}

void commit_in_repo(const char *commands)
{
    sh_ok("cd repo; %s; git add -A; git commit -qm commit", commands);
}

struct ended ended_as(struct ran ran)
{
    cr_assert_eq(*ran.out, '{', "no record, and status %d: %s\n%s", ran.status, ran.command,
                 ran.err);
    const cJSON *record = parsed(ran.out);
    setenv("ID", field(record, "task_id"), 1);
    setenv("EVIDENCE", field(record, "evidence"), 1);
    setenv("PATCH", field(record, "patch"), 1);
    setenv("TREE", field(record, "tree"), 1);
    return (struct ended){ran, record};
}

struct ended run_json(const char *pattern, ...)
{
    auto_free char *words = FORMAT_ARGUMENTS(pattern);
    return ended_as(sh("skep run --json %s", words));
}

struct ended run_python(const char *options, const char *code)
{
    put("steps", code);
    struct ended ended = run_json(WORKER_ON_REPO " %s < steps", options);
    ended.ran.command = scratch_text("%s, with the steps: %s", ended.ran.command, code);
    return ended;
}

struct ended run_commands(const char *options, const char *commands)
{
    return run_python(options, scratch_text("sh(r'''%s ''')", checked_script(commands)));
}

struct ended run_on_overlay(const char *options, const char *commands)
{
    auto_json cJSON *plan = json_object();
    cJSON *step = json_object();
    json_set_text(step, "op", "run");
    json_set_text(step, "command", checked_script(commands));
    json_append(json_set(plan, "steps", json_list()), step);
    auto_free char *text = json_pack(plan);
    put("steps", text);
    return run_json("repo - --worker local %s %s < steps",
                    strstr(options, "--verify") ? "" : "--verify true", options);
}

void wait_until(const char *command)
{
    sh_ok("until %s; do " PAUSE "; done", command);
}

void store_lock(void)
{
    put("locker.py", "import signal, sqlite3\n"
                     "store = sqlite3.connect('state/skep.db')\n"
                     "store.execute('BEGIN IMMEDIATE')\n"
                     "print('locked', flush=True)\n"
                     "signal.pause()\n");
    server_start("locker", "python3 locker.py");
    wait_until("grep -qsx locked locker.log");
}

void store_unlock(void)
{
    server_stop("locker", "TERM");
}

void run_start(const char *options, const char *code)
{
    put("steps", code);
    sh_ok("rm -f pid status progress gate/open\n"
          "{ env --default-signal skep run " WORKER_ON_REPO " " GATE " %s < steps 2> progress &\n"
          "  echo $! > pid; " RECORD_STATUS("wait $!", "status") "; } > verdict 2>&1 &",
          options);
    wait_until("test -s pid && grep -qs 'at the gate' progress || test -e status");
    expect_has(sh_ok("cat progress"), "at the gate");
    setenv("ID", field(parsed(sh_ok("skep status --json")), "0.task_id"), 1);
}

struct ended run_await(void)
{
    wait_until("test -e status");
    return ended_as(sh("cat progress >&2; skep review $ID --json; exit $(cat status)"));
}

const char *evidence(const char *name)
{
    return sh_ok("cat \"$EVIDENCE/%s\"", name);
}
