/* Giving a job its user and group, and its rights over granted paths. */
#pragma once

#include "sandbox/view/view.h"

/* Outside: writes the id maps of the new user namespace that `pid` is in. */
int identity_map(const struct identity *identity, pid_t pid, struct error *err);

/* Inside: becomes the job's user. Capabilities in the namespace are kept. */
int identity_assume(const struct identity *identity, struct error *err);

/* Outside, when root runs a job as another user: opens each borrowed mount, for pid 1 to inherit,
 * and makes its owner's files appear to be the job's. It goes on after a failure, and that mount
 * stays plain. */
int identity_borrow(const struct identity *identity, struct view *view, struct error *err);

/* Inside, last: gives up every capability, and every way of regaining one. */
int privileges_drop(struct error *err);
