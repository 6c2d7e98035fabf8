/* What a process means by opening a file, as far as its program and its arguments tell. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Whether it runs the file that it reads, as a shell does a script, rather than compile or copy it.
 */
bool program_runs(pid_t pid, const char *path);

enum git_reading {
    NOT_GIT,
    GIT_READS_VERSION, /* which commit this is, and whether it is dirty */
    GIT_READS_NAMES,
    GIT_READS_CONTENT,
};

enum git_reading program_git_reading(pid_t pid);
