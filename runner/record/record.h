/* A run's record: the one account of it that the store keeps and every command shows.
 * skep-json(5) explains each member. The struct owns them all, and a text is NULL where
 * the JSON has null. */
#pragma once

#include <stdio.h>

#include "common/shape.h"
#include "policy/allowance.h"
#include "policy/risk.h"
#include "policy/verdict.h"
#include "runner/record/reason.h"

struct denial {
    char *kind, *target, *hint;
    int64_t count;
};

struct denials {
    struct denial *items;
    size_t count;
};

struct connection {
    char *host, *error;
    int64_t port, count, bytes_sent, bytes_received;
};

struct connections {
    struct connection *items;
    size_t count;
};

struct flagged_risk {
    char *flag, *meaning;
    int64_t count;
    struct strings paths; /* the first of them */
};

struct artifact {
    char *kind, *name, *path, *sha256, *unmasked_sha256;
    int64_t size;
};

/* A set-up layer that the run used. */
struct layer_use {
    enum layer_purpose {
        LAYER_FOR_BASE,
        LAYER_FOR_PATCH
    } purpose;
    enum layer_scope {
        LAYER_PRIVATE,
        LAYER_SHARED
    } scope;
    bool built, network;
    char *key;
};

struct usage {
    struct figure wall_ms, cpu_ms, peak_rss_bytes, peak_memory_bytes;
    struct figure provider_calls, input_tokens, output_tokens, charged_tokens, cost_usd;
    struct strings models;
};

struct kept_limit {
    int64_t limit;
    char *mechanism;
};

struct kept_limits {
    struct kept_limit memory, pids, disk;
};

struct provider_use {
    char *kind, *endpoint, *model, *api_key_env, *api_key_file;
};

/* A policy file, as it was when it was read. */
struct policy_use {
    char *name, *sha256;
    char *commit; /* that it was read from; NULL for a file of the host */
};

struct diff_base {
    char *ref, *commit, *tip;
    char *merge, *merge_tree; /* what a verifier ran on */
};

/* The operator's part of a run that started from a checkout as it was. The run's base is then a
 * commit of just that, which the repository lacks until an approval: see source_reopen. */
struct uncommitted {
    char *parent; /* the commit that was checked out; NULL if there was none yet */
    char *tree;
    struct strings files;
    struct strings secrets; /* those of them that hold one, or are named as if they did */
};

/* Of a run that came from another machine, whose verdict is that machine's claim. */
struct imported {
    char *run;    /* its id there */
    char *sha256; /* of the export's list of files */
    bool vouched; /* by `key`, which the operator named */
    char *key;
    bool claims_confirmed; /* the record says so itself only once it is vouched for */
    struct strings claimed_flags;
};

/* What has become of a run's branch. */
struct movement {
    char *branch, *tip;
    struct figure gained, lost; /* commits */
};

struct reviewed {
    char *run;
    struct strings files;
};

/* What the worker says of its own work. */
struct claim {
    enum outcome outcome;
    char *details;
};

struct test_failure {
    char *name, *check, *output;
    bool known; /* it fails on the base too */
};

/* The lengths that the lists of a summary would have, if none were cut. */
struct test_totals {
    int64_t fixed, broken, lost, rewritten, added, flaky;
};

struct test_summary {
    int64_t passed, failed, skipped;
    struct strings fixed, broken, lost, rewritten, added, flaky;
    struct test_totals totals;
    struct {
        struct test_failure *items;
        size_t count;
    } failures;
};

/* What we found. */
struct reverification {
    enum outcome outcome;
    bool pinned, confirmed;
    struct strings commands;
    char *details;
    struct test_summary *tests; /* NULL if no check reported any */
    char *held_out;             /* the hash of those files */
};

/* A patch's set-up that waits for the network, and what the run that resumes it starts with. */
struct held_setup {
    char *command, *summary;
    struct strings network, changed, replay;
    struct denials denials;
};

/* What an approval would grant. */
struct pending {
    char *action, *reason;
    char *decision; /* the worker's own JSON, which goes back to it unread */
    struct allowance wanted;
    struct strings also_remembered;
    struct held_setup *setup;
};

enum verdict {
    VERDICT_NONE,
    VERDICT_APPROVED, /* its patch */
    VERDICT_GRANTED,  /* what it waited for */
    VERDICT_DENIED,
};

struct approval {
    enum verdict verdict;
    char *actor, *ts, *decided_by;
    char *commit, *author, *message; /* only if it is approved */
    bool forced, detached;
    struct strings accepted; /* what the run waited for a person to accept */
    struct approval *replaces;
};

/* One `skep apply` that has not been undone. */
struct application {
    char *id; /* names the folder that has what undoing it needs */
    char *checkout, *actor, *ts;
    struct strings paths; /* that --path named, from the top; empty for the whole change */
    struct strings accepted;
    bool forced;
    bool same_tree; /* the checkout then held just the run's tree */
};

struct push {
    char *remote, *branch, *commit, *actor, *ts;
    struct strings accepted;    /* the flags that would have stopped it */
    struct strings accepted_in; /* where the first of them are */
};

/* As it was when a command last looked. */
struct pull_request {
    char *forge, *url, *base, *state;
    int64_t number;
    char *commit, *status; /* the status is NULL until the forge has it */
    char *actor, *ts;
};

/* Hosts that the operator granted while the worker ran. */
struct late_grant {
    struct strings network;
    char *actor, *ts;
    bool remember;
};

struct step_report {
    char *step, *ts;
    struct figure percent;
};

struct spawn_reply {
    char *status, *summary, *error;
    struct strings artifact_paths;
    bool lists_artifacts; /* it has that list, even if it is empty */
    struct figure tests_passed, tests_failed;
};

struct spawn_labels {
    char *run_id, *caller_role, *target_role, *task_id, *workspace_id, *project_id;
    char *adapter, *model;
    struct spawn_reply *reply;
};

/* What must be the same for two commands to mean the same phase. */
struct phase_identity {
    char *run_id, *skill, *repo, *start_sha, *branch, *input;
};

enum phase_step {
    PHASE_NOT_STARTED,
    PHASE_STARTED, /* the agent has */
    PHASE_REPLIED, /* a good reply and its change are stored, by `agent_run` */
};

struct phase_progress {
    struct phase_identity identity;
    enum phase_step step;
    char *agent_run, *summary;
};

struct sibling {
    char *run, *worker;
    int64_t attempt, try_number;
    enum state state;
    enum reason reason;
};

/* A run's place among those that one command made, with --retries or --attempts. */
struct group {
    char *id;
    int64_t attempts;
    int64_t attempt, try_number; /* from 1 */
    char *landing_rule;          /* under which --auto-approve lands it, if it is the best */
    char *stopped;               /* why its attempt had no further try */

    /* Once the command has ended. */
    char *best;
    struct {
        struct sibling *items;
        size_t count;
    } runs;
    struct usage *usage; /* of them all */
};

/* Something that a step found, which bears on how the run ends: see outcome.h. */
struct finding {
    enum state state;
    enum reason reason;
    char *summary;
};

/* What a record has only while its run goes on. None of it is stored. */
struct live {
    const struct strings *secrets; /* borrowed; may be NULL */
    FILE *progress;                /* NULL for silence */
    struct {
        struct finding *items;
        size_t count;
    } findings;
    struct pending question;      /* what the run would wait for */
    struct strings version_bumps; /* changed files that differ only in dependency versions */
    enum ruling ruling;           /* of the checks */
    bool excused;                 /* they excuse the failure that the worker reported */
    bool blind;                   /* a sandbox could not record its denials */
    /* The record that the pipeline gives has these two. */
    bool told_to_stop; /* even if that came too late to cancel it */
    double worker_ms;
};

struct record {
    char *task_id, *trace_id, *caste, *worker, *title, *created, *finished;
    char *repo, *repository, *subdirectory, *url, *ref, *base, *execution_mode;
    struct diff_base *diff_base;
    struct uncommitted *uncommitted;
    struct strings
        earlier_tasks; /* a line for each run whose edits it goes on from, oldest first */
    char *base_branch, *recheck_of;
    struct imported *imported;
    bool names_branch;      /* false if it is too old to have `base_branch` */
    struct movement *moved; /* only while it is shown */
    struct provider_use *provider;
    struct policy_use *policy, *machine_policy;
    struct strings credentials;  /* the rules, which hold no value */
    struct strings agent_config; /* the paths that the worker's was taken from */
    char *continues, *resume_of, *superseded_by, *template, *learned_template;
    char *submitter; /* the named token that asked for it, or for a run that it goes on from */
    struct group *group;

    /* Once a run has started, only outcome.c sets these to an end. */
    enum state state;
    enum reason reason;
    char *summary;
    struct pending *pending;

    struct strings notes;
    struct step_report *progress;
    struct {
        struct layer_use *items;
        size_t count;
    } setup;
    struct reviewed *reviewed;

    char *tree, *patch;
    char *kept; /* the folder with work that could not be captured */
    struct strings changed_files, conflicts;
    int64_t lines_added, lines_removed;
    struct claim verification;
    struct reverification reverify;
    struct {
        struct flagged_risk *items;
        size_t count;
    } risks;
    struct strings accepted; /* what it has, and --accept names */

    struct denials denials;
    struct strings grantable; /* while the worker runs: the denied hosts that a grant would open */
    struct {
        struct late_grant *items;
        size_t count;
    } grants;
    struct connections connections;
    struct {
        struct artifact *items;
        size_t count;
    } artifacts;
    struct kept_limits *limits;
    struct usage usage;
    char *evidence, *evidence_sha256, *objects_sha256;
    char *receipt; /* the signed statement that it left, or NULL */

    struct approval *approval;
    char *branch;
    struct {
        struct push *items;
        size_t count;
    } pushes;
    struct pull_request *pull_request;
    struct {
        struct application *items;
        size_t count;
    } applications; /* oldest first */

    struct spawn_labels *spawn;
    bool canned;
    struct phase_progress *phase;

    struct live live;
};

/* Owns its items. */
struct records {
    struct record *items;
    size_t count;
};

#define auto_record cleanup(record_free)
#define auto_records cleanup(records_free)

/* Of a run that has done nothing yet. */
NEVER_NULL struct record *record_new(const char *task_id, const char *evidence);
/* The first line of `instructions`, without the run's secrets. */
void record_set_title(struct record *record, const char *instructions);
void record_free(struct record **record);
void records_free(struct records *records);

/* Something that the operator should know. It is shown at once, and kept. */
PRINTF(2, 3) void record_note(struct record *record, const char *pattern, ...);
/* A note, if there are any `paths`, that they were left out. */
void record_note_skipped(struct record *record, const struct strings *paths, const char *why);
/* For a line of progress or a summary, which others may read: the start of an operator's command,
 * with no credential that was typed into it. The caller frees it. */
char *record_brief_command(const char *command);
/* A line of live progress, which is not kept. */
PRINTF(2, 3) void record_say(const struct record *record, const char *pattern, ...);
/* A copy without the run's secrets, for the caller to free. */
char *record_mask(const struct record *record, const char *text);

void record_add_denial(struct record *record, const char *kind, const char *target, int64_t count,
                       const char *hint);
/* `path` may be NULL. */
void record_add_risk(struct record *record, const char *flag, const char *path,
                     const char *meaning);
void record_drop_risk(struct record *record, const char *flag);
void record_add_leak(struct record *record, const char *path);
/* A decision that is made now, for a record to own. */
NEVER_NULL struct approval *approval_new(enum verdict verdict, const char *actor);

/* Each gives NULL if there is none. */
const struct denial *record_denial(const struct record *record, const char *kind,
                                   const char *target);
const struct flagged_risk *record_risk(const struct record *record, const char *flag);
/* The first that keeps its change on this machine: neither the run nor `accepted`, which may be
 * NULL, accepts it. */
const struct flagged_risk *record_held_risk(const struct record *record,
                                            const struct strings *accepted);
const struct artifact *record_artifact(const struct record *record, const char *name);

/* Adds the hosts that were granted while it ran: all, or only those to remember. */
void record_list_granted(const struct record *record, bool remembered, struct strings *hosts);
void record_list_flags(const struct record *record, struct strings *flags);
enum verdict record_verdict(const struct record *record);
bool record_awaits_decision(const struct record *record);
/* A run that is pending waits for one of these: a grant, or a person's yes to its tests. */
bool record_waits_to_resume(const struct record *record);
bool record_waits_to_land(const struct record *record);
bool record_is_confirmed_by_pin(const struct record *record);
/* Whether it was imported, and no key vouches for it. */
bool record_is_unvouched(const struct record *record);
/* Whether it was ended by something other than its job, so that another try could differ. */
bool record_was_interrupted(const struct record *record);
