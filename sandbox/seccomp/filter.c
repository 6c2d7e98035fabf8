#include "sandbox/seccomp/filter.h"

#include <errno.h>
#include <linux/filter.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "filters.inc"
#include "sandbox/lookup.h"
#include "sandbox/seccomp/cgroup_type.h"
#include "sandbox/seccomp/ids.h"
#include "sandbox/setgid.h"

_Static_assert(LENGTH(refusals) <= REFUSALS_MAX, "every refusal needs a counter");

/* Newer than some supported systems' headers. */
#define WAIT_KILLABLE (1U << 5)                  /* Linux 5.19 */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, __u64) /* Linux 6.6 */
#define SYNC_WAKE_UP 1

#define X32_CALL 0x40000000

#define PROGRAM(filter)                                                                            \
    {                                                                                              \
        LENGTH(filter), (struct sock_filter *)(filter)                                             \
    }

static const struct programs {
    struct sock_fprog watching[WATCH_PATHS + 1], silent;
} plain_programs = {{PROGRAM(reporting_filter), PROGRAM(overlay_filter), PROGRAM(tracing_filter)},
                    PROGRAM(silent_filter)},
  nested_programs = {{PROGRAM(nested_reporting_filter), PROGRAM(nested_overlay_filter),
                      PROGRAM(nested_tracing_filter)},
                     PROGRAM(nested_silent_filter)};

static int load(const struct sock_fprog *program, unsigned flags)
{
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, program);
}

static int load_after_ids(const struct sock_fprog *program, uint32_t action, bool shows_cgroup,
                          unsigned flags)
{
    struct sock_filter steps[IDS_MOST_STEPS + CGROUP_TYPE_STEPS + BPF_MAXINSNS];
    size_t count = ids_write_steps(steps, ARCHITECTURE, action);
    if (shows_cgroup)
        count += cgroup_type_write_steps(steps + count, ARCHITECTURE);
    memcpy(steps + count, program->filter, program->len * sizeof(*steps));
    return load(&(struct sock_fprog){(unsigned short)(count + program->len), steps}, flags);
}

int filter_load(enum watched watched, bool nested, bool shows_cgroup, int *listener,
                struct error *err)
{
    const struct programs *programs = nested ? &nested_programs : &plain_programs;
    const struct sock_fprog *program = &programs->watching[watched];
    /* A signal should not interrupt a rename that pid 1 has begun to prepare. */
    *listener = load_after_ids(program, SECCOMP_RET_USER_NOTIF, shows_cgroup,
                               SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLE);
    if (*listener < 0 && errno == EINVAL)
        *listener = load_after_ids(program, SECCOMP_RET_USER_NOTIF, shows_cgroup,
                                   SECCOMP_FILTER_FLAG_NEW_LISTENER);
    if (*listener >= 0) {
        ioctl(*listener, SET_LISTENER_FLAGS, SYNC_WAKE_UP);
        return 0;
    }
    /* Only pid 1 could tell which ids a nested namespace has. */
    if (errno != EBUSY ||
        (nested ? load(&programs->silent, 0)
                : load_after_ids(&programs->silent, SECCOMP_RET_ERRNO | EPERM, false, 0)) < 0)
        return error_errno(err, "cannot load the seccomp filter");
    return 0;
}

int filter_load_for_gate(struct error *err)
{
    static const struct sock_fprog program = PROGRAM(gate_filter);
    if (load(&program, 0) < 0)
        return error_errno(err, "cannot load the gate's seccomp filter");
    return 0;
}

int filter_load_for_inspector(struct error *err)
{
    static const struct sock_fprog program = PROGRAM(inspector_filter);
    if (load(&program, 0) < 0)
        return error_errno(err, "cannot load its seccomp filter");
    return 0;
}

int filter_load_for_listener(struct error *err)
{
    static const struct sock_fprog program = PROGRAM(listener_filter);
    return load(&program, 0) < 0 ? error_errno(err, "cannot load its seccomp filter") : 0;
}

static bool is_foreign(const struct seccomp_data *call)
{
    return call->arch != ARCHITECTURE || (call->nr >= X32_CALL && call->nr < X32_CALL + 1024);
}

/* A job may limit any of its processes but pid 1. The pid is in a register, and cannot change. */
static bool limits_another(const struct seccomp_data *call)
{
    return call->nr == SYS_prlimit64 && (int)call->args[0] != 1;
}

/* Gives the errno for a call that is not allowed. */
static int refuse(const struct seccomp_data *call, uint64_t *denials)
{
    size_t index = 0;
    if (!is_foreign(call)) {
        for (index = 1; refusals[index].name && refusals[index].number != call->nr;)
            index++;
    }
    if (!refusals[index].name)
        return ENOSYS;
    denials[index]++;
    return refusals[index].error;
}

bool filter_answer(int listener, const struct overlays *overlays, struct tracer *tracer,
                   uint64_t *denials)
{
    struct seccomp_notif call = {0};
    /* Either ioctl fails if the caller has been interrupted or killed, and then needs no answer. */
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
        return true;
    struct seccomp_notif_resp answer = {.id = call.id};
    bool native = !is_foreign(&call.data);
    bool traced = native && tracer && tracer_take_call(tracer, listener, &call);
    enum rename_answer renaming = native ? rename_prepare(overlays, &call) : RENAME_IS_NONE;
    if (renaming == RENAME_ENDS_JOB)
        return false;
    enum ids_answer ids = native ? ids_judge(&call) : IDS_NOT_NAMED;
    if (ids == IDS_NOT_PERMITTED) {
        answer.error = -EPERM;
    } else if (renaming == RENAME_FINDS_ENTRIES) {
        answer.error = -ENOTEMPTY;
    } else if (native && call.data.nr == SYS_openat2) {
        int result = lookup_for_caller(listener, &call);
        if (tracer && result != -ENOSYS)
            tracer->incomplete = true;
        answer.error = result < 0 ? result : 0;
        answer.val = result < 0 ? 0 : result;
    } else if (native && call.data.nr == SYS_statfs) {
        answer.flags = cgroup_type_tell(listener, &call) ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    } else if (native && (renaming == RENAME_GOES_AHEAD || ids == IDS_GO_AHEAD || traced ||
                          limits_another(&call.data))) {
        answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    } else if (!native || !setgid_directory_chmod(&call)) {
        answer.error = -refuse(&call.data, denials);
    }
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    return true;
}
