/* Reading a JSON plan into steps. The struct owns its members. */
#pragma once

#include "workers/local/steps.h"

struct edit_plan {
    char *summary; /* may be NULL */
    struct steps steps;
    struct strings verify;
};

/* Whether the text is meant as a plan, valid or not. */
bool edit_plan_recognise(const char *text);
/* Checks the form only: steps_check judges what the steps ask for. Any error is a usage error. */
int edit_plan_parse(const char *text, struct edit_plan *plan, struct error *err);
void edit_plan_free(struct edit_plan *plan);
