/* Pid 1: builds the confinement, starts the command, answers for denied calls, and ends every
 * process when the command ends. It exits without freeing anything. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/places.h"
#include "common/process.h"
#include "sandbox/identity.h"
#include "sandbox/landlock.h"
#include "sandbox/limits/tasks.h"
#include "sandbox/nesting.h"
#include "sandbox/network.h"
#include "sandbox/root.h"
#include "sandbox/sandbox.h"

/* execvp may copy the whole list of arguments there. */
#define COMMAND_STACK (8 * MIB)
/* Pid 1 sleeps until the exec, so its memory need not be copied. ASan cannot follow that. */
#ifdef __SANITIZE_ADDRESS__
#define SHARED_MEMORY 0
#else
#define SHARED_MEMORY CLONE_VM
#endif

struct init {
    struct sandbox *sandbox;
    struct progress *progress;
    struct overlays overlays;
    struct network network;
    struct tracer *tracer; /* NULL unless the job is traced */
    pid_t command;
    struct task_watch tasks;
    int64_t check_due; /* of the limits */
    int64_t look_due;  /* at whether skep is stopped */
};

static int await_monitor(int control, struct error *err)
{
    if (TEMP_FAILURE_RETRY(read(control, &(char){0}, 1)) != 1)
        return error_set(err, "the monitor gave up");
    return 0;
}

static int become_job_user(const struct sandbox *sandbox, struct error *err)
{
    if (identity_assume(&sandbox->identity, err) < 0)
        return -1;
    /* After the change of user, which resets both. A dumpable pid 1 would show the job its
     * descriptors and its memory. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 || setsid() < 0 ||
        sethostname("skep", 4) < 0)
        return error_errno(err, "cannot detach pid 1 from the host");
    return 0;
}

static int confine(struct init *init, struct error *err)
{
    struct sandbox *sandbox = init->sandbox;
    struct progress *progress = init->progress;
    struct root root = {.view = &sandbox->view,
                        .overlays = &init->overlays,
                        .progress = progress,
                        .nested = sandbox->job->grants.allow_nested,
                        .stopped = sandbox->supervised ? &sandbox->suspension.notice : NULL,
                        .stage_bytes = limits_scratch_size(&sandbox->limiter)};

    if (await_monitor(sandbox->control, err) < 0)
        return -1;
    /* The monitor may have moved us since. The job's own cgroup is to be the top of what it sees.
     */
    if (progress->moved && !progress->shares_cgroups && unshare(CLONE_NEWCGROUP) < 0)
        return error_errno(err, "cannot create the job's cgroup namespace");
    progress->step = STEP_MOUNTS;
    if (root_open(&root, sandbox->in_state ? sandbox->job->state_directory : NULL, err) < 0 ||
        become_job_user(sandbox, err) < 0 || network_begin(&init->network, sandbox->job, err) < 0 ||
        root_enter(&root, err) < 0 || streams_attach(&sandbox->streams, sandbox->control, err) < 0)
        return -1;
    progress->step = STEP_NETWORK;
    if (network_enter(&init->network, sandbox->control, err) < 0)
        return -1;
    progress->divert_error = init->network.taps.divert_error;
    progress->step = STEP_LANDLOCK;
    /* Under Landlock, nothing can be mounted. */
    if (!sandbox->job->grants.allow_nested &&
        (progress->landlock_abi = landlock_confine(&sandbox->view, err)) < 0)
        return -1;
    /* Last: the steps above need the capabilities that this drops. */
    progress->step = STEP_PRIVILEGES;
    if (progress->no_cgroups && nesting_forbid_cgroups(err) < 0)
        return -1;
    return privileges_drop(err);
}

/* The path is checked as the job will meet it: without capabilities. */
static int check_access(const struct sandbox *sandbox, struct error *err)
{
    array_each (mount, &sandbox->view) {
        int needed = mount->writable ? R_OK | W_OK : R_OK;
        if (mount->kind == MOUNT_DEVICE && mount->borrowed && access(mount->target, R_OK) < 0)
            return error_errno(err, "user %u, who runs the job, must be in the group of %s",
                               sandbox->identity.host_uid, mount->source);
        if (sandbox->unborrowed.cause && mount->borrowed && access(mount->target, needed) < 0)
            return error_errno(err, "user %u, who runs the job, cannot %s %s",
                               sandbox->identity.host_uid, mount->writable ? "write" : "read",
                               mount->source);
    }
    const char *directory = sandbox->job->directory ? sandbox->job->directory : JOB_HOME;
    return chdir(directory) < 0 ? error_errno(err, "cannot start in %s", directory) : 0;
}

/* Pid 1 has to answer a traced exec, so it cannot sleep through it. It waits for this stop instead,
 * by which time it has the listener. No process of the job exists yet to look into this one. */
static int part_from_init(struct error *err)
{
    if (unshare(CLONE_FILES) < 0 || prctl(PR_SET_DUMPABLE, 1) < 0 || kill(getpid(), SIGSTOP) < 0)
        return error_errno(err, "cannot start to trace the command");
    return 0;
}

static bool shows_cgroup(const struct view *view)
{
    array_each (mount, view) {
        if (mount->kind == MOUNT_CGROUP)
            return true;
    }
    return false;
}

/* Until it execs, this shares pid 1's descriptors, which is how pid 1 gets the listener. */
static int exec_command(const struct init *init, struct error *err)
{
    const struct sandbox *sandbox = init->sandbox;
    const struct streams *streams = &sandbox->streams;
    if (setsid() < 0 || (streams_want_terminal(streams) &&
                         ioctl(streams->on_terminal[STDOUT_FILENO] ? STDOUT_FILENO : STDERR_FILENO,
                               TIOCSCTTY, 0) < 0))
        return error_errno(err, "cannot give the job a session");
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    init->progress->step = STEP_SECCOMP;
    enum watched watched = init->tracer           ? WATCH_PATHS
                           : init->overlays.count ? WATCH_RENAMES
                                                  : WATCH_NONE;
    if (filter_load(watched, sandbox->job->grants.allow_nested, shows_cgroup(&sandbox->view),
                    &init->progress->listener, err) < 0)
        return -1;
    if (init->progress->listener < 0 && sandbox->supervised && init->overlays.count) {
        init->progress->step = STEP_OVERLAY;
        return error_set(err,
                         "under another seccomp listener, an overlay cannot rename directories");
    }
    init->progress->step = STEP_EXEC;
    if (init->tracer && part_from_init(err) < 0)
        return -1;
    environ = sandbox->environment.items;
    execvp(sandbox->job->argv.items[0], sandbox->job->argv.items);
    /* If it is traced, pid 1 has since moved the step on. */
    init->progress->step = STEP_EXEC;
    return error_errno(err, "cannot run %s", sandbox->job->argv.items[0]);
}

static int be_command(void *init)
{
    struct error err = {0};
    exec_command(init, &err);
    progress_fail(((struct init *)init)->progress, &err);
    return EXIT_SANDBOX;
}

static int start_command(struct init *init, struct error *err)
{
    /* A core file would land in the workspace. */
    struct rlimit core;
    if (getrlimit(RLIMIT_CORE, &core) == 0)
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, core.rlim_max});
    const struct limiter *limiter = &init->sandbox->limiter;
    if (limits_restrict(limiter, err) < 0)
        return -1;
    init->tasks = tasks_watch(limiter->gauges->pids_in_cgroup ? 0 : limiter->most.pids);
    if (close_range(3, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
        return error_errno(err, "cannot close inherited descriptors");
    char *stack = mmap(NULL, COMMAND_STACK, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    int sharing = init->tracer ? 0 : SHARED_MEMORY | CLONE_VFORK;
    if (stack == MAP_FAILED ||
        (init->command =
             clone(be_command, stack + COMMAND_STACK, sharing | CLONE_FILES | SIGCHLD, init)) < 0 ||
        (init->tracer &&
         waitid(P_PID, (id_t)init->command, &(siginfo_t){0}, WSTOPPED | WEXITED | WNOWAIT) < 0))
        return error_errno(err, "cannot start the command");
    if (!init->progress->failed)
        init->progress->step = STEP_RUNNING;
    if (init->tracer)
        kill(init->command, SIGCONT);
    /* The job alone decides when its streams end. */
    close_range(STDIN_FILENO, STDERR_FILENO, 0);
    return 0;
}

/* A second wall behind caller_open: from a directory that skep or its caller had open, ".." leads
 * all over the host. This must precede pid 1's first answer, but need not delay the command. */
static int close_host_directories(const struct init *init, struct error *err)
{
    auto_strings struct strings names = {0};
    if (directory_list(AT_FDCWD, "/proc/self/fd", SIZE_MAX, &names) < 0)
        return error_errno(err, "pid 1 cannot list its descriptors");
    strings_each (name, &names) {
        int fd = (int)strtol(name, NULL, 10);
        struct stat status;
        if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode) &&
            !overlays_have_layer(&init->overlays, fd))
            close(fd);
    }
    return 0;
}

/* Returns true once the command itself has ended. */
static bool reap(struct init *init, int children)
{
    struct signalfd_siginfo ignored;
    if (read(children, &ignored, sizeof(ignored)) < 0)
        return false;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
        /* It asked its parent to trace it, or stopped too late for a hold. We let go of it. */
        if (WIFSTOPPED(status)) {
            ptrace(PTRACE_DETACH, pid, NULL, NULL);
        } else if (pid == init->command) {
            init->progress->exit_code = process_exit_code(status);
            return true;
        }
    }
    return false;
}

/* Returns false if the monitor is gone. */
static bool obey(const struct init *init)
{
    unsigned char order;
    if (read(init->sandbox->control, &order, 1) != 1)
        return false;
    /* SIGTERM asks the whole job to end. Any other signal goes where a terminal would send it. */
    kill(order == SIGTERM ? -1 : -init->command, order);
    return true;
}

/* Unlike a failure of pid 1's own, this leaves it to reap the job and count what that used. */
static void end_job(struct init *init, enum step step, const struct error *err)
{
    kill(-1, SIGKILL);
    init->progress->step = step;
    progress_fail(init->progress, err);
    if (init->tracer)
        init->tracer->incomplete = true;
}

static void forbid_repeating(struct init *init)
{
    array_each (overlay, &init->overlays) {
        if (overlay->repeatable)
            overlay->worker = init->command;
        overlay->repeatable = false;
    }
}

static void answer_call(struct init *init)
{
    struct progress *progress = init->progress;
    if (progress->only_once)
        forbid_repeating(init);
    if (filter_answer(progress->listener, &init->overlays, init->tracer, progress->denials))
        return;
    auto_error struct error err = {0};
    error_set(&err, "the job renamed a directory that its overlay cannot move");
    end_job(init, STEP_RENAME, &err);
}

static void follow_skep(struct init *init)
{
    auto_error struct error err = {0};
    if (suspension_follow(&init->sandbox->suspension, &init->progress->clock, &err) < 0)
        end_job(init, STEP_RUNNING, &err);
    init->look_due = clock_steady_ms() + SUSPENSION_LOOK_MS;
}

static void check_limits(struct init *init)
{
    int64_t began = clock_steady_ms();
    if (limits_check_inside(&init->sandbox->limiter))
        kill(-1, SIGKILL);
    init->check_due = limits_next_check(began);
}

/* Before reaping: an ended process counts until then, and may be all that shows a burst. */
static void check_tasks(struct init *init, bool reaping)
{
    struct gauges *gauges = &init->progress->gauges;
    if (tasks_look(&init->tasks, reaping) && !gauges->exceeded) {
        gauges->exceeded = LIMIT_PIDS;
        kill(-1, SIGKILL);
    }
}

/* A command that the kernel refused something may give up before the next check. */
static void check_limits_at_end(const struct init *init)
{
    const struct limits *asked = &init->sandbox->job->grants.limits;
    if (init->progress->exit_code != 0 || asked->memory || asked->pids || asked->disk)
        limits_check_inside(&init->sandbox->limiter);
}

static int supervise(struct init *init, int children, struct error *err)
{
    struct pollfd fds[] = {
        {children, POLLIN, 0},
        {init->sandbox->control, POLLIN, 0},
        {init->progress->listener, POLLIN, 0},
    };
    init->check_due = clock_steady_ms() + CHECK_INTERVAL_MS;
    init->look_due = clock_steady_ms() + SUSPENSION_LOOK_MS;
    for (;;) {
        int64_t due = init->check_due < init->look_due ? init->check_due : init->look_due;
        struct timespec patience = tasks_patience(&init->tasks, clock_until(due));
        if (TEMP_FAILURE_RETRY(ppoll(fds, LENGTH(fds), &patience, NULL)) < 0)
            return error_errno(err, "pid 1 cannot wait");
        check_tasks(init, fds[0].revents);
        if (fds[2].revents & POLLIN)
            answer_call(init);
        else if (fds[2].revents)
            fds[2].fd = -1;
        if (fds[0].revents && reap(init, children))
            return 0;
        if (fds[1].revents && !obey(init))
            return error_set(err, "the monitor is gone");
        if (clock_steady_ms() >= init->look_due)
            follow_skep(init);
        if (clock_steady_ms() >= init->check_due)
            check_limits(init);
    }
}

static bool save_trace(const struct init *init)
{
    const struct tracer *tracer = init->tracer;
    return tracer && !tracer->incomplete && init->progress->listener >= 0 &&
           write_all(init->sandbox->trace, tracer->records.data, tracer->records.length) == 0;
}

static int run(struct init *init, struct error *err)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    int children = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK);
    if (children < 0)
        return error_errno(err, "cannot watch for processes that end");
    if (confine(init, err) < 0 || check_access(init->sandbox, err) < 0 ||
        start_command(init, err) < 0 || close_host_directories(init, err) < 0 ||
        supervise(init, children, err) < 0)
        return -1;
    check_limits_at_end(init);
    kill(-1, SIGKILL);
    while (waitpid(-1, NULL, __WALL) > 0)
        continue;
    getrusage(RUSAGE_CHILDREN, &init->progress->usage);
    init->progress->traced = save_trace(init);
    /* The monitor may leave as soon as `control` closes, so by then we hold nothing else. */
    unsigned control = (unsigned)init->sandbox->control;
    close_range(0, control - 1, 0);
    close_range(control + 1, ~0U, 0);
    init->progress->finished = true;
    close((int)control);
    return 0;
}

int init_main(struct sandbox *sandbox)
{
    struct tracer tracer = {.nested = sandbox->job->grants.allow_nested};
    struct init init = {.sandbox = sandbox,
                        .progress = sandbox->progress,
                        .overlays = {.limiter = &sandbox->limiter},
                        .tracer = sandbox->trace >= 0 ? &tracer : NULL};
    struct error err = {0};
    environment_forget();
    if (run(&init, &err) == 0)
        return 0;
    progress_fail(sandbox->progress, &err);
    return EXIT_SANDBOX;
}
