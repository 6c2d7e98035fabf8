/* What must be the same for two commands to mean the same phase, and how its commit is known. */
#pragma once

#include "runner/phase/phase.h"

/* The caller frees it. With `fetch`, a checkout that lacks the start commit gets it. */
cJSON *identity_make(const struct store *store, const struct phase *phase, bool fetch,
                     struct error *err);
/* Refuses the record of a run that is not this phase's. */
int identity_check(const cJSON *identity, const cJSON *record, struct error *err);

/* The line in the message of the phase's commit. The caller frees it. */
char *identity_trailer(const struct phase *phase);
/* Sets the phase's commit, which the caller frees, if its branch has it. */
int identity_find_commit(const struct store *store, const struct phase *phase, char **commit,
                         struct error *err);
