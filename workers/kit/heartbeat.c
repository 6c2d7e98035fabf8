#include "workers/kit/heartbeat.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "common/thread.h"

static void *beat(void *argument)
{
    struct heartbeat *heartbeat = argument;
    struct pollfd stop = {.fd = heartbeat->stop, .events = POLLIN};
    while (poll(&stop, 1, heartbeat->interval_ms) <= 0) {
        cJSON *payload = json_object();
        json_set_text(payload, "phase", heartbeat->phase);
        journal_add(heartbeat->journal, "heartbeat", payload);
    }
    return NULL;
}

int heartbeat_thread(pthread_t *thread, void *(*run)(void *), void *argument, struct error *err)
{
    if (thread_start(thread, run, argument) == 0)
        return 0;
    error_errno(err, "cannot start the heartbeat's thread");
    return error_fix(err, "raise the limit on processes");
}

int heartbeat_start(struct heartbeat *heartbeat, struct journal *journal, int interval_ms,
                    struct error *err)
{
    *heartbeat = (struct heartbeat){
        .phase = "start",
        .journal = journal,
        .interval_ms = interval_ms,
        .stop = eventfd(0, EFD_CLOEXEC),
    };
    if (heartbeat->stop < 0)
        return error_errno(err, "cannot start the heartbeat");
    if (heartbeat_thread(&heartbeat->thread, beat, heartbeat, err) < 0) {
        close_at(&heartbeat->stop);
        return -1;
    }
    heartbeat->running = true;
    return 0;
}

void heartbeat_stop(struct heartbeat *heartbeat)
{
    if (!heartbeat->running)
        return;
    eventfd_write(heartbeat->stop, 1);
    pthread_join(heartbeat->thread, NULL);
    close_at(&heartbeat->stop);
    heartbeat->running = false;
}
