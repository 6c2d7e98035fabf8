/* A change that someone else proposes, which the run only judges: --diff-base and --review-of. */
#pragma once

#include "runner/supervisor/stage/site.h"

/* A reviewer's repository is at the baseline, and its workspace shows the tree under review, so
 * that git inside tells the same story as the diff that it is given. */
void proposed_give_to_reviewer(struct site *site);
/* For the verifier. The record gains a patch but no tree, so an approval has nothing to land. */
void proposed_describe(struct site *site);
