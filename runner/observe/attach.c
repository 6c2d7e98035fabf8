/* Putting the observers in a job. */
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
    job_attach(job, observers, JOB_OBSERVERS);
    job_attach(job, observation->reports, JOB_REPORTS)->writable = true;
    start_through_launcher(workspace, job);
    return 0;
}

void observation_free(struct observation *observation)
{
    free_at(&observation->reports);
}
