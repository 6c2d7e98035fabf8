/* A cgroup that holds one job to one limit. hierarchy.h places it so that whatever limits skep
 * also limits the job. No existing cgroup's settings are changed, unless it is delegated to us. */
#pragma once

#include "sandbox/job.h"
#include "sandbox/limits/hierarchy.h"

/* Owns its directory. A zeroed struct is no cgroup, and is safe to pass to each function. */
struct cgroup {
    char *path;
    const struct controller *controller;
    int lock; /* if there is a path */
};

/* A name for the cgroups of this process's job. The caller frees it. */
char *cgroup_new_name(void);
/* The lowest limit that the host puts on skep itself, or INT64_MAX. `controller` is "memory" or
 * "pids". */
int64_t cgroup_ceiling(const struct hierarchies *host, const char *controller);
/* If our cgroup is delegated and holds just these processes, moves them into a leaf below it, so
 * that jobs' cgroups can go beside them. */
void cgroup_subdivide(const struct hierarchies *host, const pid_t *members, size_t count);
/* Makes the cgroup and moves `pid` there; if the host does not allow that, `cgroup` stays zeroed.
 * Removes what a killed skep left in the same place. */
void cgroup_enter(struct cgroup *cgroup, const struct hierarchies *host, const char *controller,
                  const char *name, int64_t most, pid_t pid);
/* Whether the kernel has killed or refused a process to keep the limit. */
bool cgroup_was_hit(const struct cgroup *cgroup);
/* Whether it killed for want of memory further up, with this cgroup's limit never reached. Only
 * version 2 tells. */
bool cgroup_was_starved(const struct cgroup *cgroup);
/* "cgroup-v1", "cgroup-v2" or NULL. */
const char *cgroup_mechanism(const struct cgroup *cgroup);
/* Its processes must be gone. */
void cgroup_remove(struct cgroup *cgroup);
