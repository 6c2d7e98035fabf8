/* A value under a schema, as validate.c walks them and assertions.c judges them. */
#pragma once

#include "common/formats/schema/parts.h"

struct validator {
    struct schema_index index;
    size_t steps;
    size_t depth;
    int64_t deadline_ms; /* as one step can read all of the value */
    bool gave_up;        /* the error is then no verdict, so no alternative may hide it */
    size_t fault_level;  /* how deep in the value the error lies */
    struct error *err;
};

/* The resources on the way to a subschema, innermost first. */
struct scope {
    const char *resource;
    const struct scope *outer;
};

struct subject {
    struct validator *validator;
    const cJSON *schema;
    const char *keyword; /* that led to the schema */
    const struct scope *scope;
    const cJSON *value;
    const char *path;
    size_t level;
    bool *evaluated; /* for each member of the value; NULL if no unevaluated* will ask */
};

/* A keyword of the subject's schema, or NULL. */
const cJSON *subject_rule(const struct subject *subject, const char *keyword);
/* These two set the validator's error, and give -1. */
PRINTF(3, 4)
int subject_fault(const struct subject *subject, const char *keyword, const char *pattern, ...);
int subject_refuse(const struct subject *subject, const char *words, const cJSON *wanted);
/* schema_search, with the pattern that `holder` has. */
int subject_search(const struct subject *subject, const char *keyword, const cJSON *holder,
                   const char *text);
int schema_compare_count(size_t count, const cJSON *limit);

/* Each gives 0 if the value fits the keywords of that kind. */
int subject_check_type(const struct subject *subject);
int subject_check_identity(const struct subject *subject);
int subject_check_bounds(const struct subject *subject);
int subject_check_text(const struct subject *subject);
int subject_check_unique(const struct subject *subject);
