/* The files that show a job its limits at /sys/fs/cgroup are plain ones. Java 25 and .NET read them
 * only if statfs calls that directory a cgroup, so for a job that has them, pid 1 answers. */
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CGROUP_TYPE_STEPS 5

/* Writes steps to go before a filter, and gives their number. They send statfs to pid 1. */
size_t cgroup_type_write_steps(struct sock_filter *steps, uint32_t architecture);

/* For a statfs. Returns true if it asks about that directory, and now has its result. */
bool cgroup_type_tell(int listener, const struct seccomp_notif *call);
