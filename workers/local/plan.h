/* Reading a JSON plan into steps. The struct owns its members. */
#pragma once

#include "workers/local/steps.h"

struct edit_plan {
    char *summary; /* may be NULL */
    struct steps steps;
    struct strings verify;
};

/* The keys of a plan, and of a step, indexed by its op. */
extern const struct json_field edit_plan_fields[];
extern const struct json_field *const step_fields[];

/* Whether the text is meant as a plan, valid or not. */
bool edit_plan_recognise(const char *text);
/* Checks the form only: steps_check judges what the steps ask for. Any error is a usage error. */
int edit_plan_parse(const char *text, struct edit_plan *plan, struct error *err);
/* The same from parsed JSON, in which a lone verify command is made a list. */
int edit_plan_from_json(cJSON *json, struct edit_plan *plan, struct error *err);
int step_from_json(const cJSON *json, struct step *step, struct error *err);
void edit_plan_free(struct edit_plan *plan);
