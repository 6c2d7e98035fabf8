/* Confining the inspector. As for a job, mounts are the wall around files, and Landlock is a second
 * one where the kernel has it. Landlock alone would leave any file's mode, owner and times open. */
#pragma once

#include "sandbox/job.h"

/* It owns the lists, which hold absolute paths of directories. */
struct inspector_access {
    struct strings reads; /* those that do not exist are left out */
    struct strings writes;
    bool converts; /* it may load the system's modules for iconv */
    int64_t memory;
    int64_t file_size; /* 0 for no limit */
};

void inspector_access_free(struct inspector_access *access);

/* Like fork, but the child is our parent's, and has user and mount namespaces of its own. Its ids
 * are mapped only once this has returned in the caller. */
pid_t inspector_fork(struct error *err);
/* In that child. Gives the version of Landlock that is enforced, or 0 if none is usable. */
int inspector_confine(struct inspector_access *access, struct error *err);
