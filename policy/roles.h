/* Which role may spawn which. A policy is a JSON list of rules, {caller, target, allow}, in which
 * either role may be ANY_ROLE. */
#pragma once

#include "common/json.h"

#define ANY_ROLE "*"

/* Checks the name of a role, or of an adapter. `what` says which, for the error. */
int roles_check_name(const char *name, const char *what, struct error *err);

/* The caller frees it. */
cJSON *roles_default(void);
/* Appends a rule, in place of those that it covers. */
void roles_set(cJSON *rules, const char *caller, const char *target, bool allow);
/* The last rule that matches decides. With none, the answer is no. */
bool roles_allow(const cJSON *rules, const char *caller, const char *target);
