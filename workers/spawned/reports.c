#include "workers/spawned/reports.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/contract/progress.h"
#include "workers/kit/heartbeat.h"

/* After this many, only the latest in each interval is sent, so that the log keeps its limit. */
#define SENT_AT_ONCE 1000
#define INTERVAL_MS 2000
#define PIPE_SIZE (64 * KIB)

static void send_held(struct reports *reports)
{
    if (reports->held)
        journal_add(reports->journal, "heartbeat", take(reports->held));
}

static void take_line(struct reports *reports, const char *line)
{
    int percent;
    auto_free char *step = progress_parse(line, &percent);
    if (!*step)
        return;
    json_free(&reports->held);
    reports->held = json_object();
    json_set_text(reports->held, "phase", "agent");
    json_set_text(reports->held, "step", step);
    if (percent >= 0)
        json_set_integer(reports->held, "percent", percent);
    if (reports->sent++ < SENT_AT_ONCE)
        send_held(reports);
}

/* Each report is one atomic write, so a read of all that the pipe holds never splits one. */
static void take_lines(struct reports *reports)
{
    char block[PIPE_SIZE];
    ssize_t count = read(reports->fifo, block, sizeof(block));
    auto_free char *text = copy_span(block, count > 0 ? (size_t)count : 0);
    auto_strings struct strings lines = {0};
    strings_split(&lines, text, '\n');
    strings_each (line, &lines)
        take_line(reports, line);
}

static void *follow(void *argument)
{
    struct reports *reports = argument;
    struct pollfd fds[] = {{reports->stop, POLLIN, 0}, {reports->fifo, POLLIN, 0}};
    int64_t due_ms = 0;
    while (!fds[0].revents) {
        poll(fds, LENGTH(fds), INTERVAL_MS);
        take_lines(reports);
        if (!fds[0].revents && clock_steady_ms() < due_ms)
            continue;
        send_held(reports);
        due_ms = clock_steady_ms() + INTERVAL_MS;
    }
    return NULL;
}

int reports_start(struct reports *reports, struct journal *journal, struct error *err)
{
    reports->journal = journal;
    /* Open for writing too, so that it never reads as ended. */
    if (mkfifo(PROGRESS_FIFO, 0600) < 0 ||
        (reports->fifo = open(PROGRESS_FIFO, O_RDWR | O_NONBLOCK | O_CLOEXEC)) < 0 ||
        (reports->stop = eventfd(0, EFD_CLOEXEC)) < 0)
        return error_errno(err, "cannot listen on " PROGRESS_FIFO);
    reports->running = heartbeat_thread(&reports->thread, follow, reports, err) == 0;
    return reports->running ? 0 : -1;
}

void reports_stop(struct reports *reports)
{
    if (reports->running) {
        eventfd_write(reports->stop, 1);
        pthread_join(reports->thread, NULL);
    }
    close_at(&reports->fifo);
    close_at(&reports->stop);
}
