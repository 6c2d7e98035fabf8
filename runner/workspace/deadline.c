#include "runner/workspace/deadline.h"

#include <poll.h>

#include "common/clock.h"

#define LOOK_MS 50
/* A cancelled run keeps its patch, if that takes no longer than this. */
#define GRACE_MS 1000

struct deadline deadline_start(int one_cancellation, int another)
{
    return (struct deadline){.at = clock_steady_ms() + (int64_t)DEADLINE_SECONDS * 1000,
                             .cancellations = {one_cancellation, another}};
}

int deadline_check(struct deadline *deadline, const char *path, struct error *err)
{
    int64_t now = clock_steady_ms();
    if (!deadline->cancelled && now >= deadline->next_look) {
        struct pollfd fds[] = {{deadline->cancellations[0], POLLIN, 0},
                               {deadline->cancellations[1], POLLIN, 0}};
        deadline->next_look = now + LOOK_MS;
        if ((deadline->cancelled = poll(fds, LENGTH(fds), 0) > 0))
            deadline->at = now + GRACE_MS;
    }
    if (now <= deadline->at)
        return 0;
    return deadline->cancelled
               ? error_set(err, "at %s, it was cancelled", path)
               : error_set(err, "at %s, the time limit of %d s passed", path, DEADLINE_SECONDS);
}
