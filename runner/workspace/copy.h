/* Copying a tree for a job, where no overlay can show it. */
#pragma once

#include "sandbox/job.h"

/* Adds to the directory `to` all that `from` has and it lacks, but for special files. No link is
 * followed. Returns -1 with errno set. */
int copy_directory(const struct identity *owner, int from, int to);

/* Like mkdir -p beneath `directory`, following no link. Opens the last one, or sets errno. */
int make_for_job(const struct identity *owner, int directory, const char *path);
