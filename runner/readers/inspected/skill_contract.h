/* A skill's contract.yaml. */
#pragma once

#include "common/json.h"

/* It owns all but the schemas, which lie in `whole`. */
struct skill_contract {
    cJSON *whole;
    struct strings tools;
    struct strings sources;
    const cJSON *outputs;
    const cJSON *inputs; /* or NULL */
};

/* Fills a zeroed struct. */
int skill_contract_parse(struct skill_contract *contract, const struct buffer *text,
                         struct error *err);
int skill_contract_check_input(const struct skill_contract *contract, const char *input,
                               struct error *err);
void skill_contract_free(struct skill_contract *contract);
