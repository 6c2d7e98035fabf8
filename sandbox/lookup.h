/* openat2 for a job that may nest. A filter cannot see its mode, so the kernel never gets the call;
 * but bubblewrap cannot do without it. Pid 1 makes the lookups that it needs, which create nothing:
 * with RESOLVE_IN_ROOT, for O_PATH or for a directory. */
#pragma once

#include <linux/seccomp.h>

/* Gives the new descriptor's number in the caller, or a negative errno: ENOSYS for other uses. */
int lookup_for_caller(int listener, const struct seccomp_notif *call);
