/* A request for one run: settings and a source, which is what every way in builds. */
#pragma once

#include <stdio.h>

#include "castes/registry.h"
#include "policy/settings.h"
#include "runner/record/record.h"
#include "runner/store/templates.h"

struct plan;

enum source_kind {
    SOURCE_COMMIT,    /* of `repo`; with --dirty, one that is made of its checkout */
    SOURCE_CONTINUED, /* an earlier run's edits, with new instructions */
    SOURCE_RESUMED,   /* those of a pending run, which an approval grants what it waits for */
    SOURCE_RETRIED,   /* those of a run that was interrupted after its worker had finished */
    SOURCE_RECHECKED, /* an earlier run's change, merged into another commit */
    SOURCE_VISITED,   /* an earlier run's tree, for a shell that is no run */
};

/* What a run has from the one that it continues or resumes, beside its settings. */
struct inheritance {
    struct allowance asked;            /* by that run's flags and template */
    struct strings carry;              /* from the top */
    const char *instructions;          /* borrowed, or NULL. Its edits may hold their secrets */
    bool worker;                       /* the worker is that run's too */
    bool project_pin, project_timeout; /* that run had its pin, or its time limit, from no flag */
};

/* The approval of a pending run. */
struct resumption {
    const char *actor;
    bool remember;
    struct allowance granted;    /* by this approval and those before it in the chain */
    struct allowance remembered; /* the part of that to keep if the run succeeds */
};

/* What the tries of one attempt hand on to each other. It owns its list. */
struct tries {
    bool begun;           /* one has ended, so that the rest have meaning */
    struct budget budget; /* what is left of it */
    int64_t most_tokens;
    double left_ms;
    struct strings trees; /* those that they made, in order */
    bool hinted;          /* one was told that only the check with held-out tests failed */
};

/* Where a run starts. It borrows its pointers, and owns its lists. */
struct source {
    enum source_kind kind;
    const char *repo;
    bool any_url;                 /* `repo` may be a URL that is not registered */
    const struct record *earlier; /* NULL for SOURCE_COMMIT */
    const char *moved_to;         /* where that run's repository is now; may be NULL */
    const struct held_setup
        *approved; /* for a visit: what that run's set-up was granted, or NULL */
    struct inheritance inherited;
    struct resumption resumption;
    const struct plan *same_as; /* for an attempt: the plan whose start all share; else NULL */
};

/* If only the patch's set-up waited: what its run held back. Else NULL. */
const struct held_setup *source_held_setup(const struct source *source);
/* The folder of work that the earlier run could not capture, if it starts from that. Else NULL. */
const char *source_kept_work(const struct source *source);
/* Whether the earlier run's work stands as it is, so that no worker runs. */
bool source_is_adopted(const struct source *source);
/* Whether it rechecks a patch, or resumes a run that did. Its worker need not even be installed. */
bool source_rechecks_patch(const struct source *source);
/* That, or it is a visit. */
bool source_needs_no_worker(const struct source *source);

/* What the steps of a spawn need. It borrows its pointers. */
struct spawn_brief {
    struct spawn_labels labels;
    const char *agent; /* the name of the known program that its command starts with, or NULL */
    bool canned;
};

/* And those of a phase. */
struct skill_brief {
    struct phase_progress progress;
    const struct buffer *input; /* UTF-8 */
};

/* Start from request_new. It owns its settings and its command, and borrows other pointers. */
struct request {
    struct settings settings;
    struct source source;
    const char *instructions; /* UTF-8 */

    /* Each of these may be NULL. */
    char *adapter_command; /* in place of the adapter's variable */
    /* Picks one of the templates that match, or none. Without it, they are only mentioned. */
    const struct template *(*choose_template)(const struct templates *matches);
    FILE *progress;
    bool progress_leaves;  /* others than the operator read it, so held-out tests silence it */
    const char *task_id;   /* one that the caller has already handed out */
    const char *submitter; /* a token's name; an earlier run hands on its own */
    const char *name;      /* the caller's own id for the run: see retry.h */
    const char *replaces;  /* the run that has that name now */
    const struct strings *workers; /* each --worker, for the attempts to take in turn */
    const struct group *group;     /* the run's place in one */
    struct tries *tries;           /* with --retries; the run updates it */

    const struct caste *caste; /* one that no setting can name, with its brief */
    const struct spawn_brief *spawn;
    const struct skill_brief *skill;
};

#define auto_request cleanup(request_free)

/* With a copy of `settings`, unless that is NULL. */
struct request request_new(const struct settings *settings);
void request_free(struct request *request);

/* Has a template supply the caste, the worker and the instructions, where those are left out, and
 * fills in the parameters. Its grants are the plan's business. Gives the instructions, which the
 * caller frees. */
char *template_follow(const struct template *template, const struct strings *parameters,
                      const char *instructions, struct settings *settings, struct error *err);
