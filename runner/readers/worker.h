/* Reading what a worker sends back: its events, as they are written, and then its result. All
 * texts are masked, unless a member says otherwise. Each struct owns its members. */
#pragma once

#include "common/contract/task.h"
#include "runner/readers/reading.h"

/* One inspection serves the whole of a worker's stage. It borrows `task`. */
struct worker_reader {
    struct reading reading;
    const struct task *task;
    struct inspection inspection;
};

/* What a request to the inspector carries. */
enum worker_input {
    WORKER_LOG_START,
    WORKER_LOG_MORE,
    WORKER_RESULT,
};

struct worker_reader worker_reader_for(struct reading reading, const struct task *task);
void worker_reader_free(struct worker_reader *reader);

enum event_kind {
    EVENT_OTHER,
    EVENT_HEARTBEAT,
    EVENT_VERIFIED,
    EVENT_ASKED, /* for an approval */
    EVENT_REJECTED,
    EVENT_TERMINAL,
};

struct worker_question {
    char *action, *reason;
    struct strings commands; /* each as words_join spells it */
    cJSON *decision;         /* the worker's own, which goes back to it unread; or NULL */
};

/* Only the members for its kind are set. */
struct worker_event {
    size_t line;
    char *id; /* not masked: only for telling a repeat */
    int64_t seq;
    enum event_kind kind;
    cJSON *whole; /* to keep and to show */

    char *step;      /* of a heartbeat: one short line, which may be empty */
    int64_t percent; /* of a heartbeat; -1 if it has none */
    struct strings verify_commands;
    struct worker_question question;
    char *rejection, *supported_range; /* each may be NULL */
};

struct worker_events {
    struct worker_event *items;
    size_t count;
};

/* Takes the next bytes of the log, or the first if `from_start`, and appends the events whose lines
 * they complete. If a line is faulty, those before it are appended all the same. The error's number
 * is EPROTONOSUPPORT for another version of the contract. */
int worker_read_events(struct worker_reader *reader, const char *bytes, size_t length,
                       bool from_start, struct worker_events *events, struct error *err);
void worker_question_free(struct worker_question *question);
void worker_event_free(struct worker_event *event);
void worker_events_free(struct worker_events *events);

/* Not masked, as it must name a file. Nothing is yet known of that file. */
struct worker_artifact {
    const char *kind; /* one of artifact_kinds */
    char *path, *sha256;
};

enum worker_figure {
    WORKER_PROVIDER_CALLS,
    WORKER_INPUT_TOKENS,
    WORKER_OUTPUT_TOKENS,
    WORKER_COST_USD,
    WORKER_FIGURES,
};

/* Their keys in a result's `usage`, and in a record's. */
extern const char *const worker_figure_names[WORKER_FIGURES];

struct worker_result {
    enum state state; /* one that a worker may report; completed only if `outcome` is passed */
    char *summary;
    enum outcome outcome;
    char *details;
    struct strings changed_files;
    struct strings commands;
    struct strings verify_commands; /* those of `commands` whose purpose is to verify */
    struct strings risk_flags;
    struct {
        struct worker_artifact *items;
        size_t count;
    } artifacts;
    struct {
        bool given;
        double value;
    } usage[WORKER_FIGURES];
    cJSON *agent_reply; /* for agent_reply_read; or NULL */
};

/* Gives a result that keeps the contract. The error's number is as for an event. */
struct worker_result *worker_read_result(struct worker_reader *reader, const struct buffer *text,
                                         struct error *err);
void worker_result_free(struct worker_result **result);
