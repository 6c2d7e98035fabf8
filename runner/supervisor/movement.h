/* The branch that a run started from, and where that is now. For a verifier with --diff-base, it is
 * the branch that the commit was merged into. */
#pragma once

#include "runner/record/record.h"
#include "runner/store/store.h"
#include "runner/workspace/repository/repository.h"

/* Its whole name, for the caller to free. NULL if the run was on a tag or a bare commit. */
char *movement_branch(const struct repository *repository, const struct record *record);

/* Sets `moved` in a record that is about to be shown, if the run could be rechecked and its branch
 * has moved. It fetches nothing, and leaves a repository that cannot be read unmentioned. */
void movement_find(const struct store *store, struct record *record);

/* Whether it only verified a commit against --diff-base. */
bool movement_is_of_target(const struct record *record);
