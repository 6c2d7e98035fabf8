/* Keeping Aider from the repository's configuration, and its own files from the patch.
 * It has no switch for either. The struct owns its members. */
#pragma once

#include "workers/kit/work.h"

struct aider_files {
    int top;               /* the workspace; borrowed */
    struct strings before; /* the names at the top of the workspace, sorted */
    struct strings aside;  /* those that are out of its sight for now */
};

/* Call aider_files_tidy even if it fails. */
int aider_files_prepare(struct aider_files *files, const struct work *work, struct error *err);
/* Puts the configuration back, once Aider has started without it. */
void aider_files_restore(struct aider_files *files);
/* Restores, removes what Aider left, and frees the members. */
void aider_files_tidy(struct aider_files *files);
