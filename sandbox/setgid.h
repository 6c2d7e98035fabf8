/* In a shared folder every directory inherits the setgid bit, and tools such as cp -a hand it back
 * to chmod. The filter cannot tell a directory from a program, so pid 1 makes that call itself. */
#pragma once

#include <linux/seccomp.h>
#include <stdbool.h>

/* Returns true if the call was a chmod of such a directory, and is now done. */
bool setgid_directory_chmod(const struct seccomp_notif *call);
