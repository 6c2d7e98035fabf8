/* The state directory: its place and privacy, projects, and a run's evidence. */
#include <stdlib.h>

#include "tests/system/run/fixture.h"

RUN_SUITE(run_state);

Test(run_state, is_found_by_option_then_variable_then_xdg)
{
    sh_ok("skep --home chosen status && test -e chosen/skep.db -a ! -e state");
    sh_ok("XDG_STATE_HOME=$SCRATCH/xdg skep status && test -e state/skep.db -a ! -e xdg");
    sh_ok("unset SKEP_HOME; XDG_STATE_HOME=$SCRATCH/xdg skep status && test -e xdg/skep/skep.db");
    sh_ok("unset SKEP_HOME; skep status && test -e ~/.local/state/skep/skep.db");
}

Test(run_state, suggested_commands_keep_the_home_option)
{
    const char *next =
        sh_ok("skep --home 'my state' run repo --worker-cmd tools/worker.py 'change()' |"
              "sed -n 's/^ *next *//p'");
    expect_has(sh_ok("%s", next), "+changed");
}

Test(run_state, is_private)
{
    expect_text(sh_ok("umask 0; skep status >&2; stat -c %%a state"), "700");
    expect_text(sh_ok("chmod 755 state; skep status >&2; stat -c %%a state"), "700");
}

Test(run_state, stays_hidden_under_a_granted_path)
{
    expect_completed(
        run_commands("--ro . --env-allow SCRATCH",
                     "test -e $SCRATCH/tools -a ! -e $SCRATCH/state/skep.db; : > new"));
}

Test(run_state, may_have_a_long_and_odd_path)
{
    setenv("SKEP_HOME", scratch_text("%s/a,b:c d\\e\xe9/%0150d", getenv("SCRATCH"), 0), 1);
    strings_each (mode, &modes) {
        struct ended run = run_python(scratch_text("%s --verify true", mode), "change()");
        expect_completed(run);
        expect_field(run, "notes", "[]");
        sh_ok("skep review $ID && skep review $ID --approve");
    }
}

Test(run_state, a_newer_schema_is_refused_and_left_alone)
{
    const char *before = sh_ok("skep status >&2; python3 -c 'import sqlite3; "
                               "sqlite3.connect(\"state/skep.db\").execute(\"PRAGMA user_version "
                               "= 99\").connection.close()'; sha256sum state/skep.db");
    struct ran ran = sh("skep status");
    expect_status(ran, 3);
    expect_has(ran.err, "written by a newer skep");
    expect_text(sh_ok("sha256sum state/skep.db"), before);
}

Test(run_state, a_damaged_database_is_named)
{
    expect_has(sh("mkdir state; seq 999 > state/skep.db; skep status").err, "move it aside");
}

Test(run_state, project_settings_add_up_until_they_are_reset)
{
    expect_has(sh_ok("skep project show repo"), "none; pin one");
    sh_ok("skep project setup repo --verify-command 'make test' --env-allow CC");
    sh_ok("cd repo && skep project setup . --ro ../tools");
    const cJSON *project = parsed(sh_ok("skep project show repo --json"));
    expect_text(field(project, "verify_command"), "make test");
    expect_text(field(project, "grants.env_allow"), "[\"CC\"]");
    expect_text(field(project, "grants.ro.0"), sh_ok("echo $SCRATCH/tools"));
    expect_text(sh_ok("git -C repo status --short --ignored"), "");
    expect_lacks(sh_ok("skep project setup repo --reset"), "tools");
}

Test(run_state, worktrees_share_a_project)
{
    sh_ok("skep project setup repo --verify-command 'test ! -e b.txt' --hide b.txt");
    sh_ok("git -C repo worktree add -q ../linked");
    expect_completed(run_json("linked --caste verifier"));
}

Test(run_state, the_evidence_is_complete_and_hashed)
{
    struct ended run = run_python("--verify true", "change(); write('.artifacts/a', 'x')\n"
                                                   "artifact('.artifacts/a')");
    expect_text(sh_ok("cd $EVIDENCE; sha256sum --quiet -c SHA256SUMS && cut -c67- SHA256SUMS | "
                      "sed \"s/$ID/ID/\" | sort | xargs"),
                "artifacts/a change.patch checks/base/verify.log events.ndjson "
                "files/.events/ID.ndjson output.log "
                "policy.json record.json request.json result.json task.json verify.log");
    expect_field(run, "evidence_sha256", sh_ok("sha256sum < $EVIDENCE/SHA256SUMS | cut -c-64"));
    expect_text(sh_ok("ls state/work"), "");
}

Test(run_state, the_policy_names_variables_and_never_their_values)
{
    setenv("TOKEN", "hunter2-value", 1);
    expect_completed(
        run_python("--env-allow TOKEN --verify true", "os.environ['TOKEN']; change()"));
    const cJSON *policy = parsed(evidence("policy.json"));
    expect_has(field(policy, "worker.environment"), "TOKEN");
    expect_has(field(policy, "verify.environment"), "PATH");
    expect_lacks(field(policy, "verify.environment"), "TOKEN");
    expect_status(sh("grep -r $TOKEN state"), 1);
}
