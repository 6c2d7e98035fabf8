/* The castes: every kind of job, and what it may do. Routing, help and `skep castes` read this.
 * It is plain data, so that the trusted side can link it without any worker code. */
#pragma once

#include <stdbool.h>

#define DEFAULT_CASTE "coding"

/* What the supervisor hands over as the subject of the job. With one, instructions are optional. */
enum subject {
    READS_INSTRUCTIONS,
    READS_ADVISORIES,
    READS_DIFF,
    READS_INBOX,
};

/* What the supervisor does for a run. runner/supervisor/steps.c has the function for each. */
enum step {
    STEP_END,
    /* Before the worker. */
    STEP_SET_UP,      /* gets the project's dependencies */
    STEP_BUMP,        /* the same, with an audit's bump and lock command */
    STEP_GIVE_DIFF,   /* to a reviewer */
    STEP_BRIEF_SPAWN, /* gives a spawned agent its labels */
    STEP_BRIEF_SKILL, /* makes a phase's prompt */
    STEP_TEST_BASE,   /* starts the base's check, which goes on beside the worker */

    STEP_WORK,
    /* On what the worker left. */
    STEP_CAPTURE,
    STEP_REQUIRE_CHANGE,
    STEP_KEEP_ARTIFACTS, /* those that --artifact names */
    STEP_KEEP_FILES,     /* every file that the job made */
    STEP_HEAR_SPAWN,
    STEP_HEAR_SKILL,

    /* Once its workspace is gone. */
    STEP_DESCRIBE_PROPOSAL, /* the diff of --diff-base */
    STEP_VERIFY,
    STEP_KEEP_PROPOSALS, /* a curator's */
};

struct caste {
    const char *name;
    const char *summary;
    const char *program;    /* the one of ours that runs it */
    const enum step *steps; /* in order, up to STEP_END */
    enum subject reads;
    bool calls_model;
    bool fetches;
    bool takes_network; /* it may be granted one; any other caste refuses the flag */
    bool has_workers;   /* --worker chooses how it does its job */
    bool runs_pin;      /* the job is the pin: it needs one, and does not run it a second time */
    bool internal;      /* only another way in starts it, and with a worker that is marked so */
};

/* Ends with a zeroed row. */
extern const struct caste castes[];
/* The coding caste as `agent spawn` runs it, with and without a repository, and as a phase does. */
extern const struct caste spawn_caste, bare_spawn_caste, phase_caste;

const struct caste *caste_named(const char *name);
bool caste_has_step(const struct caste *caste, enum step step);
bool caste_needs_instructions(const struct caste *caste);
bool caste_lands_patch(const struct caste *caste);
/* Whether it runs the project's code, and so gets the project's dependencies. */
bool caste_runs_project(const struct caste *caste);
