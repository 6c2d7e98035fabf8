/* Giving a job its user and group, and its rights over granted paths. */
#pragma once

#include "sandbox/view/view.h"

/* Outside: writes the id maps of the new user namespace that `pid` is in. */
int identity_map(const struct identity *identity, pid_t pid, struct error *err);

/* Inside: becomes the job's user. Capabilities in the namespace are kept. */
int identity_assume(const struct identity *identity, struct error *err);

/* Outside, when root runs a job as another user. The first opens each borrowed mount, for pid 1 to
 * inherit. The second makes its owner's files appear to be the job's, and must end before pid 1
 * attaches it. Both go on after a failure, and those mounts stay plain. */
int identity_open_borrowed(const struct identity *identity, struct view *view, struct error *err);
int identity_borrow(const struct identity *identity, const struct view *view, struct error *err);

/* Inside, last: gives up every capability, and every way of regaining one. */
int privileges_drop(struct error *err);
