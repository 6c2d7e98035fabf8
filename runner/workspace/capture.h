/* Capture: the tree that `git add -A && git write-tree` would give for a workspace, computed
 * without running or trusting anything in it. Call it only once the job's last process is gone. */
#pragma once

#include "runner/workspace/deadline.h"
#include "runner/workspace/workspace.h"

#define CAPTURE_FILE_LIMIT (100 * MIB)
#define CAPTURE_TOTAL_LIMIT (512 * MIB)
#define CAPTURE_MOST_FILES 100000
#define CAPTURE_RULES_LIMIT MIB
#define CAPTURE_RULES_TOTAL (4 * MIB) /* of those that apply to one directory */

/* Reads the snapshot's objects through `objects`, and writes every new one to `directory`, with
 * a store there for new Git LFS content. `skipped` gains the FIFOs and sockets that were passed
 * over, as git passes over them. */
int capture_tree(const struct workspace *workspace, git_repository *objects, const char *directory,
                 struct deadline *deadline, git_oid *tree, struct strings *skipped,
                 struct error *err);
