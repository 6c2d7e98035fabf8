/* The process outside the sandbox: starts pid 1, keeps the time and passes on signals. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/process.h"
#include "sandbox/handover.h"
#include "sandbox/identity.h"
#include "sandbox/liaison.h"
#include "sandbox/nesting.h"
#include "sandbox/sandbox.h"
#include "sandbox/trust.h"

/* Pid 1 makes the network namespace itself: see network.h. */
#define NAMESPACES                                                                                 \
    (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP)

/* How long a job has to end by itself: after its timeout, and after a signal from outside. */
#define TIMEOUT_GRACE_MS 2000
#define SIGNAL_GRACE_MS 10000
#define NEVER INT64_MAX
/* The kernel gives it this inode. */
#define FIRST_PID_NAMESPACE 0xEFFFFFFC

struct monitor {
    struct sandbox *sandbox;
    pid_t init;
    int signals;
    struct liaison liaison;
    int64_t deadline;  /* on the job's clock */
    int64_t check_due; /* of the limits */
    int ending;        /* the signal that the job was last sent, once its grace has begun */
};

static int64_t job_time(const struct monitor *monitor)
{
    return job_clock_ms(&monitor->sandbox->progress->clock);
}

static void tell(const struct monitor *monitor, int order)
{
    send(monitor->sandbox->control, &(unsigned char){order}, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static int catch_signals(struct monitor *monitor, struct error *err)
{
    static const int caught[] = {SIGINT,   SIGTERM, SIGHUP,  SIGQUIT, SIGUSR1,        SIGUSR2,
                                 SIGWINCH, SIGTSTP, SIGTTIN, SIGCONT, JOB_STOP_SIGNAL};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < LENGTH(caught); i++) {
        /* Under nohup, a hang-up stays ignored. */
        struct sigaction action;
        if (caught[i] != SIGHUP || sigaction(SIGHUP, NULL, &action) < 0 ||
            action.sa_handler != SIG_IGN)
            sigaddset(&set, caught[i]);
    }
    if ((monitor->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
        return error_errno(err, "cannot watch for signals");
    /* The relays meet this, and SIGTTIN, as errors instead. Pid 1 inherits the mask, and reads
     * SIGCHLD. */
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return 0;
}

/* The job is gone, but a reader that has stalled may still hold up its output. From here a
 * signal ends us as it would any program. Those that came for the job are dropped. */
static void release_signals(const struct monitor *monitor)
{
    struct signalfd_siginfo stale[8];
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGTSTP);
    if (read(monitor->signals, stale, sizeof(stale)) > 0 || errno == EAGAIN)
        sigprocmask(SIG_UNBLOCK, &set, NULL);
}

static int prepare(struct sandbox *sandbox, struct error *err)
{
    bool supervised = sandbox->supervised = sandbox->supervisor >= 0;
    sandbox->streams.suspends = !supervised;
    if (job_identity(&sandbox->identity, err) < 0 ||
        view_plan(&sandbox->view, sandbox->job, &sandbox->identity, &sandbox->limiter.most, err) <
            0 ||
        egress_plan(&sandbox->egress, sandbox->job, &sandbox->identity, err) < 0 ||
        streams_plan(&sandbox->streams, supervised && !sandbox->job->attended, &sandbox->identity,
                     err) < 0 ||
        suspension_open(&sandbox->suspension, supervised, err) < 0)
        return -1;
    const char *trace = sandbox->job->trace;
    if (trace && (sandbox->trace = open(trace, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)) < 0)
        return error_errno(err, "cannot write %s", trace);
    trust_pass_on(&sandbox->view, sandbox->job);
    if (sandbox->egress.authority)
        trust_show(&sandbox->view, sandbox->job, sandbox->egress.authority);
    environment_build(sandbox);
    /* Not fatal: pid 1 checks whether the job can use each path as it is. */
    identity_borrow(&sandbox->identity, &sandbox->view, &sandbox->unborrowed);
    /* In its namespace, root's pid 1 cannot pass other users' directories on the way there. */
    const char *state = sandbox->job->state_directory;
    sandbox->in_state = supervised && state && chdir(state) == 0;
    return 0;
}

static int start_init(struct monitor *monitor, struct error *err)
{
    struct sandbox *sandbox = monitor->sandbox;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(err, "cannot make a socket pair");
    sandbox->progress->step = STEP_NAMESPACES;
    monitor->init = (pid_t)syscall(SYS_clone, NAMESPACES | SIGCHLD, 0, 0, 0, 0);
    if (monitor->init < 0 && errno == ENOSPC && nesting_cgroups_are_forbidden()) {
        sandbox->progress->shares_cgroups = true;
        monitor->init =
            (pid_t)syscall(SYS_clone, (NAMESPACES & ~CLONE_NEWCGROUP) | SIGCHLD, 0, 0, 0, 0);
    }
    bool inside = monitor->init == 0;
    close_at(&ends[!inside]);
    sandbox->control = ends[inside];
    if (inside) {
        close_at(&sandbox->supervisor);
        close_at(&sandbox->egress.certificate);
        close_at(&monitor->liaison.line);
        _exit(init_main(sandbox));
    }
    if (monitor->init < 0)
        return error_errno(err, "cannot create the job's namespaces");
    if (identity_map(&sandbox->identity, monitor->init, err) < 0) {
        kill(monitor->init, SIGKILL);
        process_wait(monitor->init);
        monitor->init = -1;
        sandbox->progress->step = STEP_IDENTITY;
        return -1;
    }
    limits_enter_cgroups(&sandbox->limiter, monitor->init);
    sandbox->progress->moved =
        sandbox->limiter.memory.path || sandbox->limiter.pids.path || sandbox->limiter.keeper;
    sandbox->progress->no_cgroups = sandbox->job->grants.allow_nested &&
                                    nesting_exposes_cgroup(&sandbox->identity, monitor->init);
    tell(monitor, 0);
    return 0;
}

static void begin_ending(struct monitor *monitor, int signal_number, int64_t grace_ms)
{
    tell(monitor, signal_number);
    /* A shell at its prompt ends for nothing else. */
    if (monitor->sandbox->job->attended && monitor->sandbox->streams.raw && signal_number != SIGHUP)
        tell(monitor, SIGHUP);
    monitor->ending = signal_number;
    monitor->deadline = job_time(monitor) + grace_ms;
}

/* Stops as the signal would have stopped us. Pid 1 sees that: see suspension.h. */
static void suspend(const struct monitor *monitor, int signal_number)
{
    sigset_t set, pending;
    sigemptyset(&set);
    sigaddset(&set, signal_number);
    streams_yield_terminal(&monitor->sandbox->streams);
    if (sigpending(&pending) == 0 && !sigismember(&pending, SIGCONT) && raise(signal_number) == 0) {
        sigprocmask(SIG_UNBLOCK, &set, NULL);
        sigprocmask(SIG_BLOCK, &set, NULL);
    }
}

/* These two return false when the job's grace is over. */
static bool on_deadline(struct monitor *monitor)
{
    if (monitor->ending)
        return false;
    monitor->sandbox->timed_out = true;
    begin_ending(monitor, SIGTERM, TIMEOUT_GRACE_MS);
    return true;
}

static bool on_signal(struct monitor *monitor)
{
    struct signalfd_siginfo info;
    if (read(monitor->signals, &info, sizeof(info)) != sizeof(info))
        return true;
    int number = (int)info.ssi_signo;
    if (number == JOB_STOP_SIGNAL)
        return on_deadline(monitor);
    if (number == SIGWINCH)
        streams_resize(&monitor->sandbox->streams);
    else if (number == SIGTSTP || number == SIGTTIN)
        suspend(monitor, number);
    else if (number == SIGCONT)
        monitor->sandbox->streams.yielded = true; /* after SIGSTOP, the shell has taken it */
    else if (number == SIGUSR1 || number == SIGUSR2)
        tell(monitor, number);
    else if (!monitor->ending)
        begin_ending(monitor, number, SIGNAL_GRACE_MS);
    else /* timeout(1) signals us and our group at once: only a later repeat is impatience. */
        return monitor->deadline - job_time(monitor) > SIGNAL_GRACE_MS - 200;
    return true;
}

/* Pid 1 sends the taps before the command starts, and then nothing: the next stir is its exit. */
static bool on_control(struct sandbox *sandbox, struct error *err)
{
    int tap = handover_receive(sandbox->control);
    return tap >= 0 && egress_add_tap(&sandbox->egress, tap, err) == 0;
}

static void check_limits(struct monitor *monitor)
{
    int64_t began = clock_steady_ms();
    /* Pid 1 ends the rest of the job when its command dies. */
    if (limits_check_outside(&monitor->sandbox->limiter))
        tell(monitor, SIGKILL);
    monitor->check_due = limits_next_check(began);
}

static void watch(struct monitor *monitor, struct error *err)
{
    struct sandbox *sandbox = monitor->sandbox;
    monitor->check_due = clock_steady_ms() + CHECK_INTERVAL_MS;
    for (bool waiting = true; waiting;) {
        struct pollfd fds[4 + LIAISON_FDS] = {
            {sandbox->supervisor, 0, 0},
            {sandbox->control, POLLIN, 0},
            {monitor->signals, POLLIN, 0},
            {sandbox->egress.stirring, POLLIN, 0},
        };
        liaison_interest(&monitor->liaison, sandbox, fds + 4);
        int64_t left = monitor->deadline - job_time(monitor);
        int patience = clock_until(monitor->check_due);
        if (left < patience)
            patience = left < 0 ? 0 : (int)left;
        int ready = TEMP_FAILURE_RETRY(poll(fds, LENGTH(fds), patience));
        if (ready < 0 || fds[0].revents)
            waiting = false;
        else if (fds[1].revents)
            waiting = on_control(sandbox, err);
        else if (fds[2].revents)
            waiting = on_signal(monitor);
        else if (fds[3].revents)
            waiting = egress_stir(&sandbox->egress, err) == 0;
        else if (job_time(monitor) >= monitor->deadline)
            waiting = on_deadline(monitor);
        else
            liaison_serve(&monitor->liaison, sandbox, fds + 4);
        if (waiting && clock_steady_ms() >= monitor->check_due)
            check_limits(monitor);
        streams_regain_terminal(&sandbox->streams);
    }
}

/* A pid 1 that has seen every other process end has only its own exit left, most of which is the
 * kernel taking down mounts. The machine's init reaps what we leave; a container's may not. A
 * supervisor goes on to use the workspace, and a cgroup can be removed only once it is empty. */
static bool may_leave_init(const struct monitor *monitor)
{
    const struct limiter *limiter = &monitor->sandbox->limiter;
    struct stat pids;
    return monitor->sandbox->progress->finished && monitor->sandbox->supervisor < 0 &&
           !limiter->memory.path && !limiter->pids.path && stat("/proc/self/ns/pid", &pids) == 0 &&
           pids.st_ino == FIRST_PID_NAMESPACE;
}

static void run(struct monitor *monitor, struct error *err)
{
    struct sandbox *sandbox = monitor->sandbox;
    int64_t start = job_time(monitor), timeout = sandbox->job->timeout_ms;
    monitor->deadline = timeout ? start + timeout : NEVER;
    if (catch_signals(monitor, err) < 0 || prepare(sandbox, err) < 0 ||
        start_init(monitor, err) < 0)
        return;
    if (streams_start(&sandbox->streams, sandbox->control, err) == 0)
        watch(monitor, err);
    /* When pid 1 dies, the kernel kills every process in its namespace, and waits for them. */
    kill(monitor->init, SIGKILL);
    if (!may_leave_init(monitor))
        process_wait(monitor->init);
    sandbox->wall_ms = job_time(monitor) - start;
    egress_finish(&sandbox->egress, err);
    /* Out of memory, the kernel may have chosen pid 1 to kill. */
    if (limits_check_outside(&sandbox->limiter))
        sandbox->progress->finished = true;
    if (monitor->ending && !sandbox->progress->finished) {
        sandbox->progress->finished = true;
        sandbox->progress->exit_code = 128 + monitor->ending;
    }
}

cJSON *sandbox_run(const struct job *job, int supervisor)
{
    struct sandbox sandbox = {.job = job,
                              .supervisor = supervisor,
                              .streams = STREAMS_NONE,
                              .egress = EGRESS_NONE,
                              .suspension = SUSPENSION_NONE,
                              .control = -1,
                              .trace = -1};
    void *shared = mmap(NULL, sizeof(struct progress), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sandbox.progress = must(shared == MAP_FAILED ? NULL : shared);
    sandbox.progress->listener = -1;
    limits_plan(&sandbox.limiter, job, &sandbox.progress->gauges);

    struct monitor monitor = {
        .sandbox = &sandbox, .signals = -1, .liaison = {.line = job->grantable ? LINE_FD : -1}};
    run(&monitor, &sandbox.failure);
    liaison_close(&monitor.liaison);
    if (!sandbox.streams.raw)
        release_signals(&monitor);
    streams_finish(&sandbox.streams, &sandbox.failure);
    cJSON *report = report_build(&sandbox);

    close_at(&monitor.signals);
    close_at(&sandbox.control);
    close_at(&sandbox.trace);
    suspension_close(&sandbox.suspension);
    munmap(shared, sizeof(struct progress));
    limits_free(&sandbox.limiter);
    egress_free(&sandbox.egress);
    view_free(&sandbox.view);
    strings_free(&sandbox.environment);
    error_clear(&sandbox.failure);
    error_clear(&sandbox.unborrowed);
    return report;
}
