/* The planner's `react` protocol. */
#include "tests/system/worker/model.h"

DRIVE_SUITE(worker_react);

#define FIX "'op': 'replace', 'path': 'a.txt', 'old': 'two', 'new': '2'"
#define FINISH "'op': 'finish', 'summary': 'Use a digit'"

static void acts(const char *action)
{
    model_says(scratch_text("{'thought': 'Next.', 'action': {%s}}", action));
}

static struct driven react(struct drive drive)
{
    drive.protocol = "react";
    return model_drive("anthropic", drive);
}

Test(worker_react, shows_the_model_what_each_action_did)
{
    acts("'op': 'search', 'text': 'TWO'");
    acts("'op': 'read', 'path': 'a.txt', 'line': 2");
    acts("'op': 'run', 'command': 'expr 6 + 36'");
    acts("'op': 'replace', 'path': 'a.txt', 'old': 'four', 'new': '4'");
    model_says("{" FIX "}");
    acts(FINISH);
    struct driven driven = react((struct drive){0});
    expect_ending(driven, "completed", "Use a digit");
    expect_has(model_heard(1), "a.txt:2: two\n");
    expect_has(model_heard(2), ">\ntwo\nthree\n</file>\n[Cut: that is only lines 2 to 3 of 3.]");
    expect_has(model_heard(3), "42");
    expect_has(model_heard(4), "found 0 matches");
    expect_text(model_request(5, "body.messages.9.role"), "assistant");
    expect_text(field(driven_events(&driven, "plan.created"), "1.steps.0"), "read a.txt");
    expect_text(field(driven.result, "usage.input_tokens"), "60");
}

Test(worker_react, goes_on_after_a_failed_verification)
{
    acts("'op': 'delete', 'path': 'src/b.txt'");
    acts(FINISH);
    acts(FIX);
    acts(FINISH);
    struct drive drive = {.pin = "cat a.txt && grep -q 2 a.txt", .shell_allow = ""};
    expect_ending(react(drive), "completed", "Use a digit");
    expect_has(model_heard(2), "one\ntwo\nthree");
}

Test(worker_react, ends_when_the_model_finishes_twice)
{
    acts(FINISH);
    acts("'op': 'finish', 'summary': 'No way'");
    expect_ending(react((struct drive){0}), "failed", "gave up: No way (before that, no change");
}

Test(worker_react, reads_nothing_that_a_step_could_not_name)
{
    sh_ok("echo private >../outside && ln -s ../outside link && ln -s .. up");
    const char *paths[] = {"../outside", "link", "up/outside", ".git/config", "absent"};
    for (size_t i = 0; i < LENGTH(paths); i++)
        acts(scratch_text("'op': 'read', 'path': '%s'", paths[i]));
    acts("'op': 'search', 'text': 'private'");
    react((struct drive){0});
    for (int i = 1; i <= (int)LENGTH(paths); i++)
        expect_has(model_heard(i), "Failed: ");
    expect_has(model_heard(LENGTH(paths) + 1), "Nothing matches");
}

Test(worker_react, bounds_what_it_shows_and_says_so)
{
    sh_ok("seq 20000 >long");
    acts("'op': 'search', 'text': '1999'");
    acts("'op': 'search', 'text': '7'");
    for (int i = 0; i < 4; i++)
        acts("'op': 'read', 'path': 'long', 'line': 10000");
    react((struct drive){0});
    expect_has(model_heard(1), "long:1999: 1999\nlong:11999: 11999\nlong:19990: 19990\n");
    expect_has(model_heard(2), "only 50 of 6878 matches");
    expect_has(model_heard(6), "lines 10000 to 12047 of 20000");
    expect_has(model_request(6, "body.messages.2.content"), "no longer shown");
}

Test(worker_react, obeys_each_budget)
{
    const struct {
        struct drive drive;
        const char *option;
        size_t calls;
    } cases[] = {
        {{.max_iterations = 2}, "--budget-max-iterations", 2},
        {{.max_provider_calls = 2}, "--budget-max-provider-calls", 2},
        {{.max_actions = 2}, "--budget-max-actions", 3},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        acts("'op': 'read', 'path': 'a.txt'");
        acts("'op': 'run', 'command': 'true'");
        acts(FIX);
        expect_ending(react(cases[i].drive), "failed", cases[i].option);
        cr_assert_eq(model_calls(), cases[i].calls);
        sh_ok("git diff --quiet");
    }
}

Test(worker_react, resumes_with_the_approved_command)
{
    struct drive drive = {.shell_allow = ""};
    acts(FIX);
    acts("'op': 'run', 'command': 'touch made'");
    expect_ending(react(drive), "pending_approval", "`touch made`");
    sh_ok("test ! -e made");

    model_resume(&drive);
    drive.approved = "touch made";
    acts(FINISH);
    expect_ending(react(drive), "completed", "Use a digit");
    sh_ok("test -e made");
    expect_has(model_request(0, "body.messages.0.content"), "as written:\n- touch made");
    expect_has(model_request(0, "body.messages.1.content"), "replace");
}

Test(worker_react, resumes_with_the_command_that_failed)
{
    struct drive drive = {.max_iterations = 1};
    acts("'op': 'run', 'command': 'cp ../granted got'");
    expect_ending(react(drive), "failed", "cp ../granted got");

    model_resume(&drive);
    put("../granted", "yes\n");
    acts(FINISH);
    expect_ending(react(drive), "completed", "Use a digit");
    expect_text(sh_ok("cat got"), "yes");
}
