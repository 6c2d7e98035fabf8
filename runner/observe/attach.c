/* Putting the observers in a job. */
#include <unistd.h>

#include "common/clock.h"
#include "common/path.h"
#include "runner/observe/observe.h"
#include "runner/observe/places.h"

/* Whether the workspace holds more than a tree. If not, it has no virtual environment to find. */
static bool has_dependencies(const struct workspace *workspace, const struct job *job)
{
    array_each (attachment, &job->attachments) {
        const char *inner = path_within(attachment->target, JOB_WORKSPACE);
        if (inner && *inner)
            return true;
    }
    return workspace->layer != NULL;
}

static void start_through_launcher(const struct workspace *workspace, struct job *job)
{
    auto_strings struct strings command = job->argv;
    job->argv = (struct strings){0};
    strings_add(&job->argv, JOB_LAUNCHER);
    if (has_dependencies(workspace, job))
        strings_add(&job->argv, JOB_WORKSPACE);
    strings_add_all(&job->argv, &job->grants.ro);
    strings_add(&job->argv, "--");
    strings_add_all(&job->argv, &command);
}

static void note_carried(struct observation *observation, const struct job *job)
{
    strings_free(&observation->carried);
    strings_free(&observation->carried_writes);
    array_each (attachment, &job->attachments) {
        const char *inner = path_within(attachment->target, JOB_WORKSPACE);
        if (!inner || !*inner || !attachment->writable)
            continue;
        strings_add(&observation->carried, inner);
        strings_add(&observation->carried_writes,
                    attachment->upper ? attachment->upper : attachment->source);
    }
}

/* Files get their times from a coarse clock. A pin that writes a report at once must find it past
 * the beginning; the runners that we know by name are slower to start than that. */
static void mark_beginning(struct observation *observation)
{
    struct timespec *began = &observation->began, now = {0};
    clock_gettime(CLOCK_REALTIME, began);
    while (observation->report_patterns && observation->report_patterns->count &&
           clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0 && !clock_is_later(now, *began))
        usleep(500);
}

int observation_attach(struct observation *observation, const struct workspace *workspace,
                       struct job *job, struct error *err)
{
    auto_free char *observers = places_program("observers", err);
    if (!observers)
        return -1;
    replace_text(&observation->reports, path_join(workspace->folder, REPORTS_FOLDER));
    auto_close int reports = workspace_make(workspace, REPORTS_FOLDER);
    if (reports < 0)
        return error_errno(err, "cannot make %s", observation->reports);
    job_attach(job, observers, JOB_OBSERVERS)->borrowed = true;
    job_attach(job, observation->reports, JOB_REPORTS)->writable = true;
    start_through_launcher(workspace, job);
    note_carried(observation, job);
    mark_beginning(observation);
    return 0;
}

void observation_free(struct observation *observation)
{
    free_at(&observation->reports);
    strings_free(&observation->carried);
    strings_free(&observation->carried_writes);
}
