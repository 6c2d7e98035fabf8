/* What must be the same for two commands to mean the same phase, and how its commit is known. */
#pragma once

#include "runner/phase/phase.h"

/* Fills a zeroed identity. With `fetch`, a checkout that lacks the start commit gets it. */
int identity_make(struct phase_identity *identity, const struct store *store,
                  const struct phase *phase, bool fetch, struct error *err);
void identity_free(struct phase_identity *identity);
/* Refuses the record of a run that is not this phase's. */
int identity_check(const struct phase_identity *identity, const struct record *record,
                   struct error *err);

/* The line in the message of the phase's commit. The caller frees it. */
char *identity_trailer(const struct phase *phase);
/* Sets the phase's commit, which the caller frees, if its branch has it. */
int identity_find_commit(const struct store *store, const struct phase *phase, char **commit,
                         struct error *err);
