/* A run in progress: what the steps of the pipeline share. It owns all but its first three members.
 */
#pragma once

#include "runner/readers/worker.h"
#include "runner/supervisor/plan.h"
#include "runner/workspace/change/patch.h"
#include "runner/workspace/job/workspace.h"

/* What --auto-approve has seen of the change. */
struct autoland {
    struct strings rules; /* that cover its files */
    size_t bumped;
    char *uncovered; /* a file that none covers */
};

struct run {
    const struct store *store;
    const struct request *request;
    const struct plan *plan;

    struct task task;
    cJSON *record;
    enum state state; /* final as soon as the outcome is known; the record gets it last */
    struct inspector *inspector; /* borrowed */
    struct reading reading;      /* that inspector, and the plan's secrets */
    struct snapshot snapshot;
    bool overlay;
    char *layer;    /* the set-up layer that its jobs get, or NULL */
    int layer_lock; /* keeps a shared one in the cache */
    char *work;     /* the folder for workspaces */
    char *evidence_path;
    int evidence;
    struct strings hashes; /* the hash and then the name of each finished file of the evidence */
    struct strings inputs; /* those of its files that the worker is given */
    cJSON *policy;         /* the effective policy of each sandbox */

    int control; /* readable after `skep cancel` */
    int signals; /* readable after a signal that should end the run */
    sigset_t blocked_before;
    bool cancelled;
    bool failed_again; /* for more than the record's reason */
    bool blind;        /* a sandbox could not record its denials */

    git_oid tree;                 /* the snapshot's, until a change is captured */
    struct worker_result *result; /* the worker's, if it is valid */
    char *tree_objects;           /* the directory with what `tree` has that the snapshot lacks */
    struct allowance wanted;      /* what an approval would grant */
    struct worker_question question; /* the worker's last request for one */
    cJSON *held_setup;               /* what resumes a run whose set-up waits for one */
    struct autoland autoland;
    struct strings replay; /* the commands that the worker says verify its work */
};

/* record.c */
#define TITLE_LENGTH 68
cJSON *record_new(const struct run *run);
/* The members that say how a run went, as they are before it has done anything. */
void record_add_blanks(cJSON *record);
int run_enter_state(struct run *run, enum state state, struct error *err);

/* Decides how the run ends. The first bad outcome stands, and a later one becomes a note. A request
 * for approval is no bad outcome, so it gives way to one. */
PRINTF(4, 5)
void run_end(struct run *run, enum state state, const char *reason, const char *pattern, ...);
/* The same, as `failed`, for an error, which it clears. */
void run_fail(struct run *run, const char *reason, struct error *err);
void run_end_cancelled(struct run *run);

/* Something that the operator should know. It is shown at once, and kept in the record. */
PRINTF(2, 3) void run_note(struct run *run, const char *pattern, ...);
/* A note, if there are any `paths`, that they were left out. */
void run_note_skipped(struct run *run, const struct strings *paths, const char *why);
/* A line of live progress. */
PRINTF(2, 3) void run_say(const struct run *run, const char *pattern, ...);
void run_add_denial(struct run *run, const char *kind, const char *target, int64_t count,
                    const char *hint);
void run_add_leak(struct run *run, const char *path);
void run_add_risk(struct run *run, const char *flag, const char *path, const char *meaning);

/* stage.c: between stages, ends the run if it has been cancelled, and then returns true. */
bool run_notice_cancellation(struct run *run);

/* The steps, each in the file of its name. They record their own failures. */
void dispatch_worker(struct run *run, struct workspace *workspace);
void collect_result(struct run *run, struct worker_reader *reader,
                    const struct workspace *workspace, int out, int exit_code);
void collect_made_files(struct run *run, const struct workspace *workspace);
void collect_worker_flags(struct run *run);
void change_capture(struct run *run, const struct workspace *workspace);
void reverify(struct run *run);

/* setup/choose.c: each gives the run the layer for a tree, or ends it and returns false. */
bool setup_for_base(struct run *run);
bool setup_for_patch(struct run *run);
/* setup/advice.c: after a failed pin, notes the dependencies that only the checkout has. */
void setup_advise(struct run *run);

/* adopt.c: in place of a worker, takes the earlier run's work. `held` has its summary, its denials
 * and the commands to replay. */
void adopt_work(struct run *run, const cJSON *held);
/* change.c: its part of that. */
int change_adopt(struct run *run, struct error *err);

/* change.c: the snapshot's objects, and those of the run's tree. */
struct objects change_objects(const struct run *run);
/* Makes the run start from another run's edits, if that is not NULL and has any. */
int change_inherit(struct run *run, const cJSON *earlier, struct error *err);
/* Makes the next stage start from what a workspace holds. */
int change_advance(struct run *run, const struct workspace *workspace, struct error *err);

/* These come before the worker. Each returns false if it ended the run. */
bool reviewed_prepare(struct run *run);
bool audit_prepare(struct run *run);
/* audit.c: shows a job the advisories, if the run has any. */
void audit_attach(const struct run *run, struct job *job);
/* Whether the patch comes from our own audit and the lock command, and from nothing else. */
bool audit_made_patch(const struct run *run);

/* change.c: records the patch between two trees, with its files and risk flags. */
int change_describe(struct run *run, struct objects objects, const git_oid *old, const git_oid *new,
                    struct error *err);

/* input.c: gives the worker a file in JOB_INPUT, which is also kept as evidence. */
int input_put(struct run *run, const char *name, const struct buffer *content, struct error *err);
/* The same for a file that is in the evidence already. */
int input_offer(struct run *run, const char *name, struct error *err);
void input_attach(const struct run *run, struct job *job);

/* memory.c: before the task is stored, gives it its memory, and a curator its inbox; and at the
 * end, stores what a curator proposed. */
int memory_supply(struct run *run, struct error *err);
void memory_collect(struct run *run);

/* proposal.c */
void proposal_describe(struct run *run);
void proposal_enforce_risks(struct run *run);

/* pending.c */
/* Takes over `question`. */
void pending_note_request(struct run *run, struct worker_question *question);
void pending_note_denial(struct run *run, const char *grant);
void pending_decide(struct run *run);

/* resume.c */
int resume_save_request(struct run *run, struct error *err);
void resume_fill_task(struct run *run);
int resume_fill_checkpoint(struct run *run, struct error *err);
/* Within a transaction: marks the earlier run, and enters the approval in the ledger. */
int resume_supersede(struct run *run, struct error *err);

/* learn.c. It may leave a transaction open when it fails. */
int learn_from_run(struct run *run, struct error *err);

/* autoland.c: sees each changed file; says whether the run may land; lands it once it is stored. */
void autoland_observe(struct run *run, const struct patched_file *file);
bool autoland_judge(struct run *run);
int autoland(struct run *run, struct error *err);
