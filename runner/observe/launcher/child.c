#include "runner/observe/launcher/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "common/formats/reports/report.h"
#include "common/process.h"
#include "sandbox/job.h"

#define MOST_KEPT (16 * MIB)

/* The two streams are at the numbers of their descriptors. */
enum {
    SIGNALS,
    LOG = STDERR_FILENO + 1,
    WATCHED,
};

static const int handled[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGCHLD};

struct watch {
    struct pollfd reading[WATCHED];
    int writing[WATCHED]; /* the program's ends of the pipes */
    bool one_stream;
};

static void watch_free(struct watch *watch)
{
    for (size_t i = 0; i < WATCHED; i++) {
        close_at(&watch->reading[i].fd);
        close_at(&watch->writing[i]);
    }
}

static int watch_open(struct watch *watch, const char *fifo, const sigset_t *signals)
{
    for (size_t i = 0; i < WATCHED; i++) {
        watch->reading[i] = (struct pollfd){.fd = -1, .events = POLLIN};
        watch->writing[i] = -1;
    }
    struct stat out, err;
    if (fstat(STDOUT_FILENO, &out) < 0 || fstat(STDERR_FILENO, &err) < 0)
        return -1;
    /* Streams that lead to one place share a pipe, which keeps them in order. */
    watch->one_stream = out.st_dev == err.st_dev && out.st_ino == err.st_ino;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO - watch->one_stream; fd++) {
        int ends[2] = {-1, -1};
        if (!isatty(fd) && pipe2(ends, O_CLOEXEC) < 0)
            return -1;
        watch->reading[fd].fd = ends[0];
        watch->writing[fd] = ends[1];
    }
    if (fifo &&
        (mkfifo(fifo, 0600) < 0 || (watch->reading[LOG].fd = open(fifo, O_RDWR | O_CLOEXEC)) < 0))
        return -1;
    return (watch->reading[SIGNALS].fd = signalfd(-1, signals, SFD_CLOEXEC)) < 0 ? -1 : 0;
}

static void become(const struct child *child, const struct watch *watch, const sigset_t *mask)
{
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        int end = watch->writing[watch->one_stream ? STDOUT_FILENO : fd];
        if (end >= 0)
            dup2(end, fd);
    }
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(child->program, child->argv);
    struct error err = {0};
    error_errno(&err, "cannot run %s", child->program);
    error_print(&err);
    _exit(err.number == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static void disguise(const struct child *child, const struct buffer *block, struct buffer *out)
{
    const char *at = buffer_text(block), *end = at + block->length, *found;
    while (child->hidden &&
           (found = memmem(at, (size_t)(end - at), child->hidden, strlen(child->hidden)))) {
        buffer_add(out, at, (size_t)(found - at));
        buffer_add_text(out, child->shown);
        at = found + strlen(child->hidden);
    }
    buffer_add(out, at, (size_t)(end - at));
}

static void keep(struct buffer *kept, const struct buffer *block)
{
    if (kept->length > MOST_KEPT)
        buffer_drop_front(kept, MOST_KEPT / 2);
    for (const char *at = buffer_text(block), *end = at + block->length; at < end;
         at += strlen(at) + 1)
        buffer_add_text(kept, at);
}

/* Takes all that the pipe holds, so that no short write is cut in two. False at its end. */
static bool take_block(int fd, struct buffer *block)
{
    int waiting = 0;
    if (ioctl(fd, FIONREAD, &waiting) < 0 || waiting <= 0)
        return false;
    ssize_t count = read(fd, buffer_reserve(block, (size_t)waiting), (size_t)waiting);
    buffer_resize(block, block->length + (count > 0 ? (size_t)count : 0));
    return count > 0;
}

static bool pass_on(struct child *child, const struct watch *watch, int which)
{
    if (which == LOG)
        return take_block(watch->reading[LOG].fd, &child->logged);
    auto_buffer struct buffer block = {0};
    auto_buffer struct buffer shown = {0};
    if (!take_block(watch->reading[which].fd, &block))
        return false;
    disguise(child, &block, &shown);
    keep(&child->printed, &shown);
    return write_all(which, buffer_text(&shown), shown.length) == 0;
}

/* When our own reader has gone, closing the pipe tells the program so. */
static void pass_on_ready(struct child *child, struct watch *watch, int timeout)
{
    if (poll(watch->reading, WATCHED, timeout) < 0)
        return;
    for (int which = STDOUT_FILENO; which < WATCHED; which++) {
        if (watch->reading[which].revents && !pass_on(child, watch, which))
            close_at(&watch->reading[which].fd);
    }
}

static void watch_until_end(struct child *child, struct watch *watch, pid_t pid)
{
    for (bool ended = false; !ended;) {
        struct signalfd_siginfo got;
        pass_on_ready(child, watch, -1);
        if (!watch->reading[SIGNALS].revents ||
            read(watch->reading[SIGNALS].fd, &got, sizeof(got)) < 0)
            continue;
        if (got.ssi_signo == SIGCHLD)
            ended = waitpid(pid, &child->status, WNOHANG) != 0;
        else if (got.ssi_signo != SIGPIPE && (pid_t)got.ssi_pid != pid)
            kill(pid, (int)got.ssi_signo);
    }
    close_at(&watch->reading[SIGNALS].fd);
    /* Once for what is left, and once to see the pipes end. */
    pass_on_ready(child, watch, 0);
    pass_on_ready(child, watch, 0);
    close_at(&watch->reading[LOG].fd);
}

static bool is_still_written(const struct watch *watch)
{
    return watch->reading[STDOUT_FILENO].fd >= 0 || watch->reading[STDERR_FILENO].fd >= 0;
}

/* A server that a test left running must neither hold us up nor lose its output. */
static void serve_stragglers(struct child *child, struct watch *watch)
{
    if (!is_still_written(watch) || fork() != 0)
        return;
    while (is_still_written(watch))
        pass_on_ready(child, watch, -1);
    _exit(EXIT_SUCCESS);
}

int child_run(struct child *child)
{
    sigset_t signals, before;
    sigemptyset(&signals);
    for (size_t i = 0; i < LENGTH(handled); i++)
        sigaddset(&signals, handled[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &before);

    cleanup(watch_free) struct watch watch = {0};
    pid_t pid = watch_open(&watch, child->fifo, &signals) < 0 ? -1 : process_fork_tied();
    if (pid == 0)
        become(child, &watch, &before);
    for (size_t i = 0; i < WATCHED; i++)
        close_at(&watch.writing[i]);
    if (pid > 0)
        watch_until_end(child, &watch, pid);
    if (child->fifo)
        unlink(child->fifo);
    if (pid < 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        return -1;
    }
    serve_stragglers(child, &watch);
    return 0;
}

int child_follow(const struct child *child)
{
    if (WIFSIGNALED(child->status)) {
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, WTERMSIG(child->status));
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(WTERMSIG(child->status), SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
        raise(WTERMSIG(child->status));
    }
    return process_exit_code(child->status);
}

void child_free(struct child *child)
{
    buffer_free(&child->printed);
    buffer_free(&child->logged);
}

bool child_ask(char *const *argv, struct strings *lines)
{
    auto_buffer struct buffer out = {0};
    auto_buffer struct buffer complaints = {0};
    auto_error struct error err = {0};
    if (process_run(argv, NULL, NULL, &out, &complaints, &err) != 0)
        return false;
    for (const char *rest = buffer_text(&out); *rest;)
        strings_adopt(lines, report_take_line(&rest));
    return true;
}
