#include "common/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"

static int plan_descriptors(posix_spawn_file_actions_t *actions, const struct spawn *spawn)
{
    /* Two rounds, through spare numbers, so that no source is overwritten before it is used. */
    int spare = PROCESS_MAX_FDS, failed = 0;
    for (int i = 0; i < spawn->fd_count; i++)
        spare = spawn->fds[i] >= spare ? spawn->fds[i] + 1 : spare;
    for (int i = 0; i < spawn->fd_count; i++) {
        if (spawn->fds[i] < 0)
            failed |= posix_spawn_file_actions_addopen(actions, spare + i, "/dev/null", O_RDWR, 0);
        else
            failed |= posix_spawn_file_actions_adddup2(actions, spawn->fds[i], spare + i);
    }
    for (int i = 0; i < spawn->fd_count; i++)
        failed |= posix_spawn_file_actions_adddup2(actions, spare + i, i);
    failed |= posix_spawn_file_actions_addclosefrom_np(actions, spawn->fd_count);
    if (spawn->directory)
        failed |= posix_spawn_file_actions_addchdir_np(actions, spawn->directory);
    return failed ? EMFILE : 0;
}

pid_t process_start(const struct spawn *spawn, struct error *err)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                                  (spawn->own_group ? POSIX_SPAWN_SETPGROUP : 0)));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);

    pid_t pid = -1;
    int failure = plan_descriptors(&actions, spawn);
    if (!failure)
        failure = posix_spawnp(&pid, spawn->argv[0], &actions, &attributes, spawn->argv,
                               spawn->environment ? spawn->environment : environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = failure;
    return failure ? error_errno(err, "cannot run %s", spawn->argv[0]) : pid;
}

/* In a child. False if it is too late, as the parent has already ended. */
static bool tie_to(pid_t parent, int parting_signal)
{
    return prctl(PR_SET_PDEATHSIG, parting_signal) == 0 && getppid() == parent;
}

pid_t process_fork_tied(void)
{
    pid_t parent = getpid();
    fflush(NULL);
    pid_t child = fork();
    if (child == 0 && !tie_to(parent, SIGKILL))
        _exit(1);
    return child;
}

/* In the child. Returns only if it fails. */
static void become(const struct spawn *spawn, pid_t parent)
{
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    if (sigprocmask(SIG_SETMASK, &none, NULL) < 0 || !tie_to(parent, SIGTERM))
        return;
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        if (dup2(spawn->fds[fd], fd) < 0)
            return;
    }
    closefrom(STDERR_FILENO + 1);
    execvpe(spawn->argv[0], spawn->argv, spawn->environment ? spawn->environment : environ);
}

/* posix_spawn cannot tie a child's life to ours. */
static pid_t start_tied(const struct spawn *spawn, struct error *err)
{
    int *failure =
        mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t parent = getpid();
    /* Like fork, but it returns only once the child has started the program, or failed to. */
    pid_t pid =
        failure == MAP_FAILED ? -1 : (pid_t)syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0);
    if (pid == 0) {
        become(spawn, parent);
        *failure = errno;
        _exit(1);
    }
    int cause = pid < 0 ? errno : *failure;
    if (failure != MAP_FAILED)
        munmap(failure, sizeof(int));
    if (pid > 0 && cause)
        process_wait(pid);
    errno = cause;
    return cause ? error_errno(err, "cannot run %s", spawn->argv[0]) : pid;
}

int process_exit_code(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int process_wait(pid_t pid)
{
    int status;
    return TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 ? -1 : process_exit_code(status);
}

int process_watch(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

int memory_file(const void *bytes, size_t length)
{
    auto_close int fd = memfd_create("skep", MFD_CLOEXEC);
    if (fd < 0 || write_all(fd, bytes, length) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        return -1;
    return take_fd(&fd);
}

static int read_from_start(int fd, struct buffer *out)
{
    return lseek(fd, 0, SEEK_SET) < 0 ? -1 : read_all(fd, SIZE_MAX, out);
}

static int run(pid_t (*start)(const struct spawn *, struct error *), char *const *argv,
               char *const *environment, const struct buffer *input, struct buffer *out,
               struct buffer *diagnostics, struct error *err)
{
    /* Files rather than pipes: neither side can stall on the other. */
    auto_close int in = memory_file(input ? input->data : NULL, input ? input->length : 0);
    auto_close int output = memory_file(NULL, 0);
    auto_close int errors = diagnostics == out ? dup(output) : memory_file(NULL, 0);
    if (in < 0 || output < 0 || errors < 0)
        return error_errno(err, "cannot prepare to run %s", argv[0]);
    struct spawn spawn = {
        .argv = argv, .environment = environment, .fds = {in, output, errors}, .fd_count = 3};
    pid_t pid = start(&spawn, err);
    if (pid < 0)
        return -1;
    int status = process_wait(pid);
    if (status < 0 || read_from_start(output, out) < 0 ||
        (diagnostics != out && read_from_start(errors, diagnostics) < 0))
        return error_errno(err, "cannot collect the output of %s", argv[0]);
    return status;
}

int process_run(char *const *argv, char *const *environment, const struct buffer *input,
                struct buffer *out, struct buffer *diagnostics, struct error *err)
{
    return run(process_start, argv, environment, input, out, diagnostics, err);
}

int process_run_tied(char *const *argv, char *const *environment, const struct buffer *input,
                     struct buffer *out, struct buffer *diagnostics, struct error *err)
{
    return run(start_tied, argv, environment, input, out, diagnostics, err);
}

void process_secure_stdio(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    }
}
