/* An allowance: the hosts and commands that a run may use, which an approval can widen and a
 * template can hold. It owns its members. */
#pragma once

#include "common/json.h"

/* Commands are held as words_join spells them. */
struct allowance {
    struct strings network;
    struct strings resolve;
    bool shell_limited;
    struct strings shell_allow;    /* prefixes */
    struct strings shell_commands; /* whole commands */
};

void allowance_merge(struct allowance *allowance, const struct allowance *more);
/* Adds its members to an object, and reads them back. */
void allowance_to_json(const struct allowance *allowance, cJSON *object);
void allowance_from_json(const cJSON *object, struct allowance *allowance);
/* Appends a line for each thing that it grants, such as "network example.org". */
void allowance_describe(const struct allowance *allowance, struct strings *lines);
void allowance_free(struct allowance *allowance);
