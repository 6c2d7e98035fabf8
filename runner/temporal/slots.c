#include "runner/temporal/slots.h"

#include <poll.h>
#include <signal.h>
#include <sodium.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/display.h"
#include "common/process.h"
#include "runner/temporal/attend.h"

#define FIRST_PAUSE_MS 100
#define LONGEST_PAUSE_MS 3200

/* Only the slot that `speaks` tells of an outage, which they all see. */
static void poll_for_work(struct slot *slot, bool speaks)
{
    uint32_t pause_ms = 0;
    while (!slot->draining) {
        auto_error struct error err = {0};
        cleanup(activity_free) struct activity activity = {0};
        int found = service_poll(slot->service, slot->signals, &activity, &err);
        slot_pause(slot, 0);
        if (speaks && !slot->draining && (found < 0) != (pause_ms > 0))
            display_line(stderr, COLOUR_NONE, "skep: %s%s",
                         found < 0 ? "polling fails, and goes on: " : "polling works again",
                         found < 0 ? err.cause : "");
        if (found > 0)
            slot_attend(slot, &activity);
        if (found >= 0)
            pause_ms = 0;
        else if (pause_ms < LONGEST_PAUSE_MS)
            pause_ms = pause_ms ? pause_ms * 2 : FIRST_PAUSE_MS;
        if (pause_ms && !slot->draining)
            slot_pause(slot, (int)(pause_ms / 2 + randombytes_uniform(pause_ms / 2)));
    }
}

static pid_t start_slot(struct slot slot, bool speaks)
{
    pid_t child = process_fork_tied();
    if (child != 0)
        return child;
    sigset_t orders;
    sigemptyset(&orders);
    sigaddset(&orders, SLOT_DRAIN);
    sigaddset(&orders, SLOT_STOP);
    /* Away from the terminal: its signals are for the keeper, and no one is there to be asked. */
    if (setsid() < 0 || (slot.signals = signalfd(-1, &orders, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
        _exit(1);
    poll_for_work(&slot, speaks);
    _exit(0);
}

/* Gives the number that are still there. */
static size_t reap(pid_t *slots, size_t count, bool expected)
{
    size_t alive = 0;
    for (size_t i = 0; i < count; i++) {
        int status;
        if (slots[i] > 0 && waitpid(slots[i], &status, WNOHANG) > 0) {
            slots[i] = 0;
            if (!expected)
                fprintf(stderr, "skep: a slot ended with status %d, and is replaced\n",
                        process_exit_code(status));
        }
        alive += slots[i] > 0;
    }
    return alive;
}

static void pass_on(const pid_t *slots, size_t count, bool first)
{
    fputs(first ? "skep: finishing the running activities; another signal ends them\n"
                : "skep: ending the running activities\n",
          stderr);
    for (size_t i = 0; i < count; i++) {
        if (slots[i] > 0)
            kill(slots[i], first ? SLOT_DRAIN : SLOT_STOP);
    }
}

int slots_serve(struct service *service, const struct worker_options *allowed, size_t count,
                struct error *err)
{
    static const int heeded[] = {SIGINT, SIGTERM, SIGQUIT, SIGCHLD};
    auto_free pid_t *slots = allocate(count, sizeof(*slots));
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < LENGTH(heeded); i++)
        sigaddset(&signals, heeded[i]);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    for (bool leaving = false, begun = false;; begun = true) {
        size_t alive = reap(slots, count, leaving);
        if (leaving && !alive)
            return 0;
        /* One that dies at once must not keep a core busy. */
        if (begun && !leaving && alive < count)
            poll(NULL, 0, LONGEST_PAUSE_MS);
        for (size_t i = 0; i < count && !leaving; i++) {
            if (!slots[i] &&
                (slots[i] = start_slot((struct slot){service, allowed, .signals = -1}, !i)) < 0)
                return error_errno(err, "cannot start a process for each of the --jobs");
        }
        int signal = sigwaitinfo(&signals, NULL);
        if (signal > 0 && signal != SIGCHLD) {
            pass_on(slots, count, !leaving);
            leaving = true;
        }
    }
}
