/* What --allow-nested must hold back. A job with a cgroup namespace of its own can mount the cgroup
 * that it is in. If its user may write there, it could lift its limits or kill its neighbours. */
#pragma once

#include "sandbox/job.h"

/* For the monitor, once pid 1 is in its cgroups. True unless all are known to be closed to it. */
bool nesting_exposes_cgroup(const struct identity *identity, pid_t init);

/* For pid 1, while it has capabilities. This holds for every user namespace below the job's. */
int nesting_forbid_cgroups(struct error *err);

/* Whether that was done to the job that we run in, whose cgroup namespace we then share. */
bool nesting_cgroups_are_forbidden(void);
