/* The planner's `plan` protocol, and the briefing that both protocols start from. */
#include "tests/system/worker/model.h"

DRIVE_SUITE(worker_planner);

#define REPLACE(old, new) "{'op': 'replace', 'path': 'a.txt', 'old': '" old "', 'new': '" new "'}"
#define RUN(command) "{'op': 'run', 'command': '" command "'}"
#define PLAN(steps) "{'steps': [" steps "]}"
#define FIX REPLACE("two", "2")
#define PIN "grep -qx 2 a.txt || { echo wanted $((1 + 1)); echo last; false; }"

static struct driven plan(struct drive drive)
{
    return model_drive("ollama", drive);
}

Test(worker_planner, carries_out_a_plan_and_verifies_with_the_pin)
{
    model_says("<think>{</think>Here:\n```json\n"
               "{'summary': 'Use a digit', 'steps': [" FIX "], 'verify': ['false']}\n```");
    struct driven driven =
        plan((struct drive){.pin = PIN, .memory = "No tabs.", .shell_allow = ""});
    expect_ending(driven, "completed", "Use a digit");
    expect_text(field(driven_events(&driven, "plan.created"), "0.steps.0"), "replace a.txt");
    expect_text(field(driven_events(&driven, "file.changed"), "0.path"), "a.txt");
    expect_text(field(driven_events(&driven, "verify.result"), "0.commands.0"), PIN);

    const char *parts[] = {"second number", "src/b.txt", "one\ntwo\nthree\n", PIN, "- No tabs."};
    for (size_t i = 0; i < LENGTH(parts); i++)
        expect_has(model_heard(0), parts[i]);
    expect_lacks(model_heard(0), "[Cut");
}

Test(worker_planner, shows_the_relevant_files_and_says_what_is_cut)
{
    sh_ok("for i in $(seq 400); do echo filler >a-file-with-a-long-name-$i; done; "
          "seq 9000 >z-named; echo 'the quokka count' >z-related; printf 'quokka\\0' >z-binary; "
          "echo quokka outside >../outside; ln -s ../outside z-link; echo quokka ignored >z.log");
    model_says(PLAN(FIX));
    plan((struct drive){.instructions = "Move the quokka to z-named, z-link or z-binary."});
    const char *heard = model_heard(0);
    expect_has(heard, "the quokka count");
    expect_has(heard, "of 9000.]");
    expect_has(heard, "of 407 files.]");
    expect_has(heard, "more files is not shown");
    expect_lacks(heard, "quokka outside");
    expect_lacks(heard, "quokka ignored");
    expect_lacks(heard, "path=\"z-binary");
}

Test(worker_planner, repairs_after_a_failed_step_and_a_failed_verification)
{
    model_says(PLAN(REPLACE("two", "II") "," RUN("echo $((6 * 7)); echo last; false")));
    model_says(PLAN(REPLACE("II", "ii")));
    model_says(PLAN(REPLACE("ii", "2")));
    struct driven driven = plan((struct drive){.pin = PIN});
    expect_ending(driven, "completed", "changed 1 file");
    expect_text(field(driven.result, "verification.outcome"), "passed");
    expect_has(model_heard(1), "42\nlast");
    expect_has(model_heard(1), "one\nII\nthree");
    expect_has(model_heard(2), "wanted 2");
}

Test(worker_planner, keeps_a_check_that_a_repair_leaves_out)
{
    model_says("{'steps': [" REPLACE("two", "II") "], 'verify': 'grep 2 a.txt'}");
    model_says(PLAN(REPLACE("II", "ii")));
    struct driven driven = plan((struct drive){.max_iterations = 2});
    expect_ending(driven, "failed", "--budget-max-iterations");
    expect_has(driven.summary, "verification failed: `grep 2 a.txt`");
    expect_text(field(driven.result, "changed_files.0"), "a.txt");
    cr_assert_eq(model_calls(), 2);
}

Test(worker_planner, claims_no_test_without_a_pin_or_commands_of_its_own)
{
    model_says(PLAN(REPLACE("two", "2 ")));
    struct driven driven = plan((struct drive){0});
    expect_ending(driven, "completed", "changed 1 file");
    expect_has(field(driven.result, "verification.details"), "ran no test");
}

Test(worker_planner, gives_a_malformed_reply_exactly_one_repair)
{
    model_says("");
    model_says(PLAN(FIX));
    expect_ending(plan((struct drive){.max_iterations = 1}), "completed", "changed 1 file");
    expect_has(model_heard(1), "no JSON object");

    model_says("{'steps': [}");
    model_says("{'stops': []}");
    expect_ending(plan((struct drive){0}), "failed", "even after a repair: unknown key");
    cr_assert_eq(model_calls(), 2);
}

Test(worker_planner, checks_the_paths_that_a_model_chooses)
{
    sh_ok("ln -s .. up");
    const char *cases[][2] = {
        {"../out", "must be relative"}, {".git/out", "in .git"}, {"up/out", "symbolic link"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        for (int reply = 0; reply < 2; reply++)
            model_says(scratch_text(PLAN(FIX ", {'op': 'write', 'path': '%s', 'content': ''}"),
                                    cases[i][0]));
        expect_ending(plan((struct drive){0}), "failed", cases[i][1]);
        sh_ok("test ! -e %s && git diff --quiet", cases[i][0]);
    }
}

Test(worker_planner, counts_actions_and_calls_across_plans)
{
    model_says(PLAN(RUN("true") "," RUN("false")));
    model_says(PLAN(FIX "," RUN("true")));
    expect_ending(plan((struct drive){.max_actions = 3}), "failed", "--budget-max-actions");
    sh_ok("git diff --quiet");

    model_says(PLAN(RUN("false")));
    expect_ending(plan((struct drive){.max_provider_calls = 1}), "failed",
                  "--budget-max-provider-calls");
    cr_assert_eq(model_calls(), 1);
}

Test(worker_planner, resumes_an_approved_plan_without_asking_again)
{
    struct drive drive = {.shell_allow = "true"};
    model_says("{'steps': [" FIX "," RUN("touch made") "], 'verify': ['test -e made']}");
    struct driven driven = plan(drive);
    expect_ending(driven, "pending_approval", "`touch made` and 1 more");
    expect_text(sh_ok("git status --short"), "");

    model_resume(&drive);
    drive.approved = "touch made\ntest -e made";
    expect_ending(plan(drive), "completed", "changed 2 files");
    cr_assert_eq(model_calls(), 0);
}

Test(worker_planner, resumes_at_the_command_that_failed)
{
    struct drive drive = {0};
    model_says(PLAN(FIX "," RUN("cp ../granted got")));
    model_says("{'summary': 'It needs the network', 'steps': []}");
    expect_ending(plan(drive), "failed", "gave up: It needs the network");

    model_resume(&drive);
    put("../granted", "yes\n");
    expect_ending(plan(drive), "completed", "changed 2 files");
    cr_assert_eq(model_calls(), 0);

    drive.protocol = "react";
    expect_ending(plan(drive), "rejected", "cannot resume from the checkpoint");
}

Test(worker_planner, is_not_mistaken_for_the_local_worker_by_the_plain_program)
{
    expect_ending(
        drive_worker((struct drive){.worker = "ollama", .instructions = quoted(PLAN(FIX))}),
        "rejected", "skep-worker-web");
}
