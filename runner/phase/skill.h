/* A skill: its SKILL.md, and what its contract.yaml says. The struct owns its members. */
#pragma once

#include "common/json.h"

#define SPEC_FOLDER ".farmerspec"
#define DECISION_SCRIPT SPEC_FOLDER "/_shared/generate-decision-prompt.py"

/* A checkout that nothing writes to, but whose names and links may be a stranger's. */
struct library {
    const char *top;
    const char *directory; /* that holds SPEC_FOLDER, from the top */
};

/* Appends a file's text, following links that stay within the checkout. The error's number is
 * ENOENT if the path is absent. */
int library_read(const struct library *library, const char *path, struct buffer *text,
                 struct error *err);

struct skill {
    char *contract_path; /* from the library's directory */
    struct buffer text;
    cJSON *contract;
    struct strings tools;
    struct strings sources;
    const cJSON *outputs;
    const cJSON *inputs; /* or NULL */
    bool writes;         /* one of its tools can change the workspace */
};

/* The skill's folder below SPEC_FOLDER, from any usual way to type it. The caller frees it. */
char *skill_name(const char *typed, struct error *err);

int skill_load(struct skill *skill, const struct library *library, const char *name,
               struct error *err);
int skill_check_input(const struct skill *skill, const struct buffer *input, struct error *err);
void skill_free(struct skill *skill);
