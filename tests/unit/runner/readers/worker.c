/* What the supervisor makes of an inspector that lies about a worker. */
#include "runner/readers/worker.h"

#include <sys/socket.h>
#include <unistd.h>

#include "common/process.h"
#include "runner/readers/values.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(worker_reader);

/* Reads a result, for which the answer is already waiting. Gives its summary, or the error. */
static const char *read_answered(const struct message *answer)
{
    struct inspector inspector = INSPECTOR_NONE;
    const struct strings secrets = {(char *[]){"dummy-secret", NULL}, 1};
    const struct task task = {.task_id = "t", .trace_id = "r"};
    struct worker_reader reader = worker_reader_for((struct reading){&inspector, &secrets}, &task);
    auto_error struct error err = {0};
    int ends[2];
    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    auto_close int theirs = ends[1];
    struct inspector_channel channel = channel_on(theirs);
    cr_assert_eq(channel_send(&channel, FRAME_ANSWER, answer), 0);
    pid_t stand_in = reader.inspection.pid = fork();
    if (stand_in == 0)
        _exit(0);
    cr_assert_gt(stand_in, 0);
    reader.inspection.channel = channel_on(ends[0]);
    cleanup(worker_result_free) struct worker_result *result =
        worker_read_result(&reader, &(struct buffer){0}, &err);
    worker_reader_free(&reader);
    process_wait(stand_in);
    cr_assert(result || inspector_failed(&err));
    return scratch_text("%s", result ? result->summary : err.cause);
}

static const char *read_claim(const char *state, const char *outcome, const char *kind,
                              const char *figure)
{
    auto_message struct message answer = {0};
    message_put_text(&answer, state);
    message_put_text(&answer, "saw dummy-secret");
    message_put_text(&answer, outcome);
    message_put_text(&answer, "details");
    message_put_strings(&answer, NULL); /* changed files */
    message_put_strings(&answer, NULL); /* risk flags */
    message_put_flag(&answer, false);   /* commands */
    message_put_flag(&answer, true);
    message_put_text(&answer, kind);
    message_put_text(&answer, "path");
    message_put_text(&answer, "sha256");
    message_put_flag(&answer, false);
    for (size_t i = 0; i < WORKER_FIGURES; i++)
        value_put(&answer, parsed(figure));
    value_put(&answer, NULL);
    return read_answered(&answer);
}

Test(worker_reader, an_answer_that_breaks_the_contract_is_the_inspectors_failure)
{
    expect_text(read_claim("completed", "passed", "event_log", "1"), "saw [masked]");
    expect_has(read_claim("completed", "failed", "event_log", "1"), "malformed");
    expect_has(read_claim("running", "passed", "event_log", "1"), "malformed");
    expect_has(read_claim("failed", "splendid", "event_log", "1"), "malformed");
    expect_has(read_claim("completed", "passed", "other", "1"), "malformed");
    expect_has(read_claim("completed", "passed", "event_log", "\"1\""), "malformed");
    expect_has(read_answered(&(struct message){0}), "malformed");
}
