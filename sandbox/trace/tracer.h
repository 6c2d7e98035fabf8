/* Recording what a job observes of its workspace, in the format of common/formats/trace.h.
 *
 * The filter sends pid 1 each call that names a path. Pid 1 notes where the path leads, and lets
 * the call go ahead: it decides nothing. No process can leave the filter, so static programs are
 * seen like any other. Whatever pid 1 cannot follow makes the trace incomplete. */
#pragma once

#include <linux/seccomp.h>
#include <sys/types.h>

#include "common/formats/trace.h"

/* Start from a zeroed struct. It lasts as long as pid 1, so nothing frees it. */
struct tracer {
    bool nested; /* the job can give paths another meaning than they have for pid 1 */
    bool incomplete;
    struct buffer records;
    void *seen; /* a search tree of texts: a use's letter and a path */
    void *made; /* one of the directories that the job made */
};

/* calls.c: false unless the call is a traced one that the policy allows. */
bool tracer_take_call(struct tracer *tracer, int listener, const struct seccomp_notif *call);

/* notes.c: `path` is absolute, and has no link on the way. */
void tracer_note(struct tracer *tracer, pid_t pid, enum trace_use use, const char *path);
/* A directory that is about to be made. Nothing in it will have come from the tree. */
void tracer_note_made(struct tracer *tracer, pid_t pid, const char *path);

/* resolve.c: where an absolute path leads for that process, whether or not anything is there. It
 * notes each link on the way. The caller frees the result. */
NEVER_NULL char *tracer_resolve(struct tracer *tracer, pid_t pid, const char *path,
                                bool follow_last);
