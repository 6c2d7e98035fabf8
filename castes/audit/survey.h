/* A project's manifests and lock files, found and read. The struct owns its members. */
#pragma once

#include "common/formats/manifests/kinds.h"

struct survey {
    struct manifest *items;
    size_t count;
    struct strings passed_over; /* folders of other projects' code */
};

#define auto_survey cleanup(audit_survey_free)

/* Reads those in the working directory and below it, the files that they include, and their lock
 * files above it. `top` is the workspace. A file that cannot be read is no error: it has a fault.
 */
int audit_survey_take(struct survey *survey, const char *top, struct error *err);
/* Writes the edits and, if there were any, takes the survey again. */
int survey_save(struct survey *survey, const char *top, struct error *err);
void audit_survey_free(struct survey *survey);

/* NULL if the survey has no such file. */
struct manifest *audit_survey_find(const struct survey *survey, const char *path);
