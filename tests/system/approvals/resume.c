/* Deciding on a pending run, and what the run that resumes it gets. */
#include <stdlib.h>

#include "tests/system/approvals/scene.h"

APPROVALS_SUITE(approvals_resume);

#define ASK_ONCE "resumed or ask(['make', 'all'])\n"

Test(approvals_resume, the_new_task_has_the_verdict_the_grants_and_the_checkpoint)
{
    struct ended first =
        run_python("--budget-max-actions 7",
                   "write('.artifacts/resume-checkpoint.json', '{\"resume_checkpoint\": [7]}')\n"
                   "artifact('.artifacts/resume-checkpoint.json')\n"
                   "reach('site.test')\n" ASK_ONCE "change()");
    const char *id = field(first.record, "task_id");
    struct ended second = decide("--approve --actor grace");
    expect_completed(second);
    expect_field(second, "resume_of", id);
    expect_field(second, "connections.0.host", "site.test");

    const cJSON *task = parsed(evidence("task.json"));
    expect_text(field(task, "resume_of"), id);
    expect_text(field(task, "trace_id"), field(first.record, "trace_id"));
    expect_text(field(task, "budget.max_actions"), "7");
    expect_text(field(task, "approval_verdict.approved"), "true");
    expect_text(field(task, "approval_verdict.actor"), "grace");
    expect_text(field(task, "approval_verdict.action"), "shell.run");
    expect_text(field(task, "approval_verdict.commands"), json("[['make','all']]"));
    expect_text(field(task, "worker_state"),
                json("{'approval_grants':{'version':1,'shell_commands':[['make','all']],"
                     "'capability_ids':[],'plugin_risks':[],'network_hosts':['site.test']},"
                     "'resume_checkpoint':[7]}"));
    expect_text(stored(id, "state"), "superseded");
    expect_text(stored(id, "superseded_by"), getenv("ID"));
}

Test(approvals_resume, landing_is_a_second_approval)
{
    sh_ok("skep project setup repo --verify-command true --auto-approve-path a.txt");
    run_python("--auto-approve", "change()\n" ASK_ONCE);
    expect_field(decide("--approve"), "approval", "null");
    expect_text(sh_ok("git -C repo branch --list 'skep/*'"), "");
    expect_field(decide("--approve"), "approval.verdict", "approved");
    expect_text(sh_ok("git -C repo show skep/$ID:a.txt"), "changed");
}

Test(approvals_resume, the_earlier_edits_carry_over_and_outlive_the_earlier_run)
{
    strings_each (mode, &modes) {
        run_python(scratch_text("%s --verify 'test -e new/deep -a ! -e b.txt'", mode),
                   "resumed or sh('echo one >> a.txt; rm -r b.txt dir; echo file > dir; "
                   "mkdir new; echo x > new/deep; chmod +x new/deep; ln -s a.txt link; "
                   ": > left.log')\n" ASK_ONCE
                   "sh('test ! -e b.txt -a -f dir -a -x new/deep -a -L link -a ! -e left.log && "
                   "git diff HEAD | grep -qx +one && echo two >> a.txt')");
        sh_ok("skep gc --older-than 0");
        struct ended run = decide("--approve");
        expect_completed(run);
        expect_field(run, "changed_files",
                     json("['a.txt','b.txt','dir','dir/c.txt','dir/d.txt','link','new/deep']"));
        sh_ok("skep gc --older-than 0 && test ! -e state/runs/%s", field(run.record, "resume_of"));
        expect_text(sh_ok("skep review $ID --approve >&2; cd repo; git fsck >&2 && "
                          "git show skep/$ID:a.txt skep/$ID:dir skep/$ID:new/deep"),
                    "alpha\none\ntwo\nfile\nx");
    }
}

Test(approvals_resume, an_earlier_edit_can_be_undone)
{
    strings_each (mode, &modes) {
        run_python(mode, "resumed or sh('rm b.txt; echo x > new; echo x > a.txt')\n" ASK_ONCE
                         "sh('echo bravo > b.txt; rm new')");
        expect_field(decide("--approve"), "changed_files", json("['a.txt']"));
    }
}

Test(approvals_resume, starts_from_the_same_base_and_pin_after_both_have_moved)
{
    sh_ok("skep project setup repo --verify-command 'test -e b.txt'");
    struct ended first = run_python("", ASK_ONCE "change()");
    commit_in_repo("rm b.txt");
    sh_ok("skep project setup repo --verify-command false");
    struct ended second = decide("--approve");
    expect_completed(second);
    expect_field(second, "base", field(first.record, "base"));
}

Test(approvals_resume, another_directory_and_environment_change_nothing)
{
    put("agent", "#!/bin/sh\ncurl -so page site.test && cp \"$1\" copy && test ! -e b.txt\n");
    put("notes/note", "kept\n");
    setenv("SKEP_SHELL_WORKER_CMD", "./agent", 1);
    setenv("TOKEN", "hunter2-value", 1);
    expect_pending(run_json("repo --worker shell --ro notes --hide b.txt --env-allow TOKEN "
                            "$SCRATCH/notes/note"),
                   "network_denied", "['site.test']", "[]");
    expect_status(sh("grep -r $TOKEN state"), 1);
    struct ended run = ended_as(sh("cd /; unset TOKEN; SKEP_SHELL_WORKER_CMD=false "
                                   "SKEP_WORKER_CMD=false skep review $ID --approve --json"));
    expect_completed(run);
    expect_field(run, "changed_files", json("['copy','page']"));
    expect_has(field(run.record, "notes"), "TOKEN is not set where the run was resumed");
}

Test(approvals_resume, a_worker_in_the_workspace_is_not_swapped_for_one_where_it_is_approved)
{
    commit_in_repo("cp ../tools/worker.py own.py");
    put("steps", ASK_ONCE "change()");
    expect_status(run_json("repo - --worker-cmd 'python3 own.py' < steps").ran, 4);
    put("own.py", "exit(1)\n");
    expect_completed(decide("--approve"));
}

Test(approvals_resume, approving_again_resumes_nothing)
{
    const char *id = field(run_python("", "change()\n" ASK_ONCE).record, "task_id");
    expect_completed(decide("--approve"));
    expect_has(sh_ok("skep review %s --approve --force", id), "the run that resumed this one");
    expect_has(sh_ok("skep review %s --allow-command", id), "superseded");
    expect_has(sh("skep review %s --deny", id).err, "already been approved and resumed");
    expect_text(sh_ok("ls state/runs | wc -l; git -C repo branch --list 'skep/*'"), "2");
}

Test(approvals_resume, approvals_at_once_resume_once)
{
    run_python("", ASK_ONCE "change()");
    sh_ok(ALL_AT_ONCE(
        4, "{ skep review $ID --approve 2> said$n || grep 'has just decided' said$n; }"));
    expect_text(sh_ok("ls state/runs | wc -l; ls state/work"), "2");
    expect_text(listed("status", "0.state"), "completed");
    expect_text(listed("ledger", "1"), "(absent)");
}

Test(approvals_resume, a_denied_run_fails_and_cannot_be_resumed)
{
    run_python("", "change()\n" ASK_ONCE);
    struct ended run = decide("--deny --actor grace");
    expect_field(run, "state", "failed");
    expect_field(run, "reason", "approval_denied");
    expect_has(sh("skep review $ID --approve").err, "was denied by grace");
    expect_refusal("skep review $ID --allow-command", "pending approval");
    expect_refusal("skep review $ID --allow-command --deny", "not both");
    expect_text(sh_ok("ls state/runs | wc -l"), "1");
}

Test(approvals_resume, a_run_that_cannot_start_again_stays_pending)
{
    run_python("", ASK_ONCE "change()");
    expect_refusal("mv tools/worker.py away; skep review $ID --approve", "there is no program");
    expect_text(listed("ledger", "0"), "(absent)");
    sh_ok("mv away tools/worker.py");
    expect_completed(decide("--approve"));
}
