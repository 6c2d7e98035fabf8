/* The inspector, as the supervisor uses it: a confined process that reads what a job or a commit
 * controls, so that the supervisor never parses that itself.
 *
 * skep-inspector starts with no environment, and only makes copies of itself. Each inspection is a
 * fresh copy that sees the directories it was given and nothing else, and performs one operation.
 * It may have been subverted by what it read: all that it answers is a claim, to be checked. Send
 * it no secret. Have it hand over the bytes, and search or mask them here.
 *
 * To add an operation:
 *   1. Write an `operation_function` (see operation.h), and list it in runner/main_inspector.c.
 *      Keep it in a file apart from step 2, so that only skep-inspector links its libraries.
 *   2. Write the function that callers use. It puts the request's fields, calls `inspect`, takes
 *      the answer's fields within their bounds into C types, and ends with message_finish.
 * To follow a growing file, keep a `struct inspection` and call inspection_ask again and again. */
#pragma once

#include <sys/types.h>

#include "runner/inspector/channel.h"
#include "runner/inspector/failure.h"
#include "sandbox/job.h"

#define INSPECTION_SECONDS 120

/* Start from INSPECTOR_NONE. It belongs to one thread of one process. */
struct inspector {
    struct limits limits; /* the job's */
    int cancellations[2]; /* borrowed, and never read; once one is readable, an answer has 1 s */

    pid_t pid; /* of skep-inspector, and of the group that its copies are in */
    int control, diagnostics;
    int next; /* the channel to the copy that is made ahead of the next inspection */
};

#define INSPECTOR_NONE                                                                             \
    ((struct inspector){.cancellations = {-1, -1}, .control = -1, .diagnostics = -1, .next = -1})

/* The first inspection does this if need be. Called earlier, it loads while we do other work. */
int inspector_start(struct inspector *inspector, struct error *err);
/* The same with another program that calls operations_serve. */
int inspector_start_program(struct inspector *inspector, const char *program, struct error *err);
/* Ends all its processes. Free every inspection first. */
void inspector_stop(struct inspector *inspector);

/* Fill in the first group of members, and leave the rest zeroed. It owns the lists. */
struct inspection {
    struct inspector *inspector;
    const char *operation; /* NULL only to see whether it can be confined */
    /* Absolute paths of directories, which it sees under the same names. No job may be able to
     * replace one with a link. Those to read need not exist. */
    struct strings reads, writes;
    bool converts;   /* it may load the system's modules for iconv */
    bool charged;    /* it stores a job's work, so no file may pass the job's limit on disk */
    int64_t seconds; /* for each answer; 0 for INSPECTION_SECONDS */
    /* Gets each part that comes ahead of an answer. If it is NULL, a part is malformed. */
    int (*take_part)(void *context, struct message *part, struct error *err);
    void *context;

    pid_t pid;
    struct inspector_channel channel;
    bool ended;
    int landlock; /* the version that it is under, or 0 if the kernel has none that is usable */
};

#define auto_inspection cleanup(inspection_free)

/* Has its process confined, and ready for a request. Asking does this if need be. */
int inspection_begin(struct inspection *inspection, struct error *err);
/* The same, for a caller that has time to spare. After a failure, asking tries again. */
void inspection_begin_early(struct inspection *inspection);
/* Replaces `answer`. An error is the operation's own refusal, after which it may be asked again; a
 * cancellation, with the number ECANCELED; or else inspector_failed. */
int inspection_ask(struct inspection *inspection, const struct message *request,
                   struct message *answer, struct error *err);
/* Asks once, and ends the process: after this, nothing more is written. */
int inspect(struct inspection *inspection, const struct message *request, struct message *answer,
            struct error *err);
void inspection_free(struct inspection *inspection);
