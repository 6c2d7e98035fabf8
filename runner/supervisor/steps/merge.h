/* The merges that a run makes. In each, a conflict is a finding. */
#pragma once

#include "runner/supervisor/stage/site.h"

/* Before the snapshot of a verifier with --diff-base is acquired: makes it that of the merge. If
 * there is none, it stays that of the commit. */
void merge_choose_snapshot(struct site *site);
/* Once it is acquired: lets site_objects read the target's tip and the merge base. */
void merge_lend_objects(struct site *site);

/* For a recheck: makes the site's tree the earlier run's change on the snapshot, with its objects
 * in the evidence. Gives 0 if a finding says why there is no change. */
int merge_earlier_change(struct site *site, const struct record *earlier, struct error *err);
