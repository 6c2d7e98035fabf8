/* Keeping the first use of each kind that a path in the workspace gets. */
#include <search.h>
#include <string.h>

#include "common/clock.h"
#include "common/path.h"
#include "common/places.h"
#include "sandbox/trace/programs.h"
#include "sandbox/trace/tracer.h"

static int compare(const void *left, const void *right)
{
    return strcmp(left, right);
}

static bool is_noted(const struct tracer *tracer, enum trace_use use, const char *path)
{
    auto_free char *key = format("%c%s", use, path);
    return tfind(key, &tracer->seen, compare);
}

static void add(struct tracer *tracer, enum trace_use use, const char *path)
{
    if (is_noted(tracer, use, path))
        return;
    must(tsearch(format("%c%s", use, path), &tracer->seen, compare));
    trace_add(&tracer->records, use, clock_file_ns(), path);
    tracer->incomplete |= tracer->records.length > TRACE_LIMIT;
}

static bool is_jobs_own(const struct tracer *tracer, const char *path)
{
    auto_free char *above = copy_text(path);
    for (char *slash = above + strlen(above); slash; slash = strrchr(above, '/')) {
        *slash = '\0';
        if (tfind(above, &tracer->made, compare))
            return true;
    }
    return false;
}

/* The tree can be read through git too. No object is found without the list of alternates. */
static void note_git(struct tracer *tracer, pid_t pid, const char *path)
{
    bool index = text_is(path_name(path), "index");
    if (!index && !text_is(path_name(path), "alternates"))
        return;
    enum git_reading reading = program_git_reading(pid);
    if (reading == GIT_READS_CONTENT)
        add(tracer, TRACE_TOOK, "");
    else if (reading == GIT_READS_NAMES || (reading == NOT_GIT && index))
        add(tracer, TRACE_INDEXED, "");
}

void tracer_note(struct tracer *tracer, pid_t pid, enum trace_use use, const char *path)
{
    const char *within = path_within(path, JOB_WORKSPACE);
    if (!within || is_jobs_own(tracer, within))
        return;
    if (path_within(within, ".git")) {
        if (use == TRACE_READ)
            note_git(tracer, pid, within);
        return;
    }
    if (use == TRACE_READ && !is_noted(tracer, TRACE_RAN, within) && program_runs(pid, within))
        add(tracer, TRACE_RAN, within);
    /* To say whether a version is "dirty", git looks at every file. */
    if ((use == TRACE_LOOKED || use == TRACE_LISTED) &&
        (is_noted(tracer, use, within) || program_git_reading(pid) == GIT_READS_VERSION))
        return;
    add(tracer, use, within);
}

void tracer_note_made(struct tracer *tracer, pid_t pid, const char *path)
{
    const char *within = path_within(path, JOB_WORKSPACE);
    if (!within || is_jobs_own(tracer, within) || path_within(within, ".git"))
        return;
    tracer_note(tracer, pid, TRACE_TOOK, path);
    must(tsearch(copy_text(within), &tracer->made, compare));
}
