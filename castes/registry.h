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

struct caste {
    const char *name;
    const char *summary;
    const char *program; /* the one of ours that runs it */
    enum subject reads;
    bool lands_patch;
    bool calls_model;
    bool fetches;
    bool takes_network; /* it may be granted one; any other caste refuses the flag */
    bool has_workers;   /* --worker chooses how it does its job */
    bool returns_files; /* the supervisor keeps every file that the job made as an artifact */
    bool runs_project;  /* it runs the project's code, so it gets the project's dependencies */
    bool runs_pin;      /* the job is the pin: it needs one, and does not run it a second time */
};

/* Ends with a zeroed row. */
extern const struct caste castes[];

const struct caste *caste_named(const char *name);
bool caste_needs_instructions(const struct caste *caste);
