#include "runner/inspector/operation.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/beneath.h"
#include "runner/inspector/failure.h"
#include "sandbox/job/inspector.h"

#define CONTROL STDIN_FILENO

int operation_send_part(struct operation_call *call, struct message *part, struct error *err)
{
    int sent = channel_send(&call->channel, FRAME_PART, part);
    message_free(part);
    return sent < 0 ? error_errno(err, "the inspector cannot answer") : 0;
}

/* Sends the answer, or the error if `status` is negative, and empties both. */
static int reply(struct operation_call *call, int status, struct error *err)
{
    if (status >= 0 && call->answer.bytes.length > MESSAGE_LIMIT) {
        auto_free char *limit = size_text(MESSAGE_LIMIT);
        error_set(err, "the inspector's answer passes the limit of %s", limit);
        status = inspector_blame(err);
    }
    if (status < 0) {
        message_free(&call->answer);
        message_put_error(&call->answer, err);
    }
    int sent =
        channel_send(&call->channel, status < 0 ? FRAME_REFUSAL : FRAME_ANSWER, &call->answer);
    message_free(&call->answer);
    error_clear(err);
    return sent;
}

static const struct operation *find(const struct operation *operation, const char *name)
{
    while (operation->name && !text_is(name, operation->name))
        operation++;
    return operation;
}

/* The first request holds the terms of the inspection. Gives its operation. */
static const struct operation *confine(const struct operation *operations,
                                       struct operation_call *call, int64_t default_memory,
                                       struct error *err)
{
    cleanup(inspector_access_free) struct inspector_access access = {0};
    const char *name = message_take_text_or_null(&call->request);
    const struct operation *operation = find(operations, name);
    message_require(&call->request, !name || operation->perform);
    message_take_strings(&call->request, SIZE_MAX, &access.reads);
    message_take_strings(&call->request, SIZE_MAX, &access.writes);
    access.converts = message_take_flag(&call->request);
    int64_t memory = message_take_number(&call->request, 0, INT64_MAX);
    access.memory = memory ? memory : default_memory;
    access.file_size = message_take_number(&call->request, 0, INT64_MAX);
    int landlock = message_finish(&call->request, err) < 0 ? -1 : inspector_confine(&access, err);
    message_put_number(&call->answer, landlock);
    return landlock < 0 ? NULL : operation;
}

static void serve_inspection(const struct operation *operations, struct operation_call *call,
                             int64_t default_memory)
{
    auto_error struct error err = {0};
    if (channel_receive(&call->channel, &call->request) != FRAME_REQUEST)
        return;
    const struct operation *operation = confine(operations, call, default_memory, &err);
    if (reply(call, operation ? 0 : -1, &err) < 0 || !operation || !operation->perform)
        return;
    while (channel_receive(&call->channel, &call->request) == FRAME_REQUEST &&
           reply(call, operation->perform(call, &err), &err) == 0)
        continue;
}

static bool tie_to(pid_t supervisor)
{
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == supervisor;
}

/* This process never sees a request, so no copy inherits anything from an earlier inspection. */
int operations_serve(const struct operation *operations)
{
    const pid_t supervisor = getppid();
    const int64_t default_memory = limits_default(0).memory;
    if (!tie_to(supervisor))
        return EXIT_FAILURE;
    umask(022);
    for (int fd; (fd = channel_take_over(CONTROL)) >= 0; close(fd)) {
        auto_error struct error err = {0};
        struct operation_call call = {.channel = channel_on(fd)};
        pid_t copy = inspector_fork(&err);
        if (copy == 0) {
            if (close(CONTROL) == 0 && tie_to(supervisor))
                serve_inspection(operations, &call, default_memory);
            /* What runs at exit, such as a check for leaks, needs more than it is allowed. */
            _exit(EXIT_SUCCESS);
        }
        message_put_number(&call.answer, copy);
        reply(&call, copy, &err);
    }
    return errno == EPIPE || errno == ECONNRESET ? EXIT_SUCCESS : EXIT_FAILURE;
}
