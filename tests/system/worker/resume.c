/* The local worker, resuming a run whose edits are still in the workspace. */
#include "common/contract/task.h"
#include "tests/system/worker/drive.h"

DRIVE_SUITE(worker_resume);

#define EDITS                                                                                      \
    "{'op': 'replace', 'path': 'a.txt', 'old': 'two', 'new': 'two more'},"                         \
    "{'op': 'delete', 'path': 'src'}"
#define BLOCKED_PLAN "[" EDITS ", {'op': 'run', 'command': 'cp ../granted got'}]"

/* Takes the checkpoint that a run left, as the supervisor would, for the run that resumes it. */
static struct drive resuming(struct drive drive, struct driven earlier)
{
    expect_text(field(earlier.result, "artifacts.0.path"), RESUME_CHECKPOINT);
    const cJSON *left = parsed(sh_ok("cat " RESUME_CHECKPOINT "; rm -r .artifacts"));
    drive.resumed = true;
    drive.checkpoint = json_get(left, "resume_checkpoint");
    return drive;
}

static struct drive after_failing(const char *plan)
{
    struct drive drive = {.instructions = quoted(plan)};
    struct driven driven = drive_worker(drive);
    expect_ending(driven, "failed", "granted");
    put("../granted", "yes\n");
    return resuming(drive, driven);
}

Test(worker_resume, goes_on_from_the_step_that_failed)
{
    struct driven driven = drive_worker(after_failing(BLOCKED_PLAN));
    expect_ending(driven, "completed", "changed 3 files");
    expect_text(sh_ok("cat a.txt got"), "one\ntwo more\nthree\nyes");
    expect_text(field(driven_events(&driven, "plan.created"), "0.steps"),
                quoted("['run cp ../granted got']"));
}

Test(worker_resume, only_verifies_if_verification_failed)
{
    struct drive drive = after_failing("{'steps': [" EDITS "], 'verify': 'cat ../granted'}");
    expect_ending(drive_worker(drive), "completed", "changed 2 files");
    expect_text(sh_ok("cat a.txt"), "one\ntwo more\nthree");
}

Test(worker_resume, keeps_its_place_while_it_waits_for_approval)
{
    struct drive drive = after_failing(BLOCKED_PLAN);
    drive.shell_allow = "";
    struct driven waiting = drive_worker(drive);
    expect_ending(waiting, "pending_approval", "cp ../granted got");
    drive.approved = "cp ../granted got";
    expect_ending(drive_worker(resuming(drive, waiting)), "completed", "changed 3 files");
}

Test(worker_resume, does_not_judge_a_finished_step_by_what_came_after_it)
{
    struct drive drive = after_failing("[" EDITS ", {'op': 'run', 'command': 'ln -sf got a.txt'},"
                                       "{'op': 'run', 'command': 'cp ../granted got'}]");
    drive.shell_allow = "cp";
    expect_ending(drive_worker(drive), "completed", "changed 3 files");
}

Test(worker_resume, refuses_a_checkpoint_that_does_not_fit)
{
    const char *cases[][3] = {
        {"steps_done", "4", "from 0 to 3"},         {"steps_done", "-1", "from 0 to 3"},
        {"steps_done", "\"2\"", "steps_done must"}, {"plan_sha256", "\"0\"", "another plan"},
        {"version", "2", "version is not 1"},
    };
    struct drive drive = after_failing(BLOCKED_PLAN);
    const cJSON *sound = drive.checkpoint;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        auto_json cJSON *checkpoint = json_copy(sound);
        json_set(checkpoint, cases[i][0], json_copy(parsed(cases[i][1])));
        drive.checkpoint = checkpoint;
        expect_ending(drive_worker(drive), "rejected", cases[i][2]);
    }
    drive.checkpoint = parsed("[]");
    expect_ending(drive_worker(drive), "rejected", "cannot resume from the checkpoint");
}

Test(worker_resume, applies_a_diff_exactly_once)
{
    /* Git would reverse the last two even where they have not been applied. */
    const char *cases[][2] = {
        {"@@ -2 +2 @@\n-two\n+2\n", "one\n2\nthree"},
        {"@@ -1,0 +2 @@\n+two\n", "one\ntwo\ntwo\nthree"},
        {"@@ -2 +1,0 @@\n-two\n", "one\nthree"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *diff = scratch_text("--- a/a.txt\n+++ b/a.txt\n%s", cases[i][0]);
        for (int run = 0; run < 2; run++) {
            expect_ending(drive_worker((struct drive){.instructions = diff, .resumed = true}),
                          "completed", "changed 1 file");
            expect_text(sh_ok("cat a.txt"), cases[i][1]);
        }
        sh_ok("git reset -q --hard");
    }
}
