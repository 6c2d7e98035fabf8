/* A project's settings, against its repository. */
#pragma once

#include "runner/store/projects.h"
#include "runner/workspace/repository/repository.h"

/* Checks the paths and hosts that the operator typed for a repository, and gives them their one
 * spelling. A relative --hide may be meant from the top of the repository, from its subdirectory or
 * from here, so all are hidden. */
int project_check_grants(struct grants *grants, const struct repository *repository,
                         struct error *err);

/* Checks what `skep project setup` was given, and adds it to the stored project, which this fills
 * in. With `reset`, the earlier settings are forgotten first. */
int project_update(const struct store *store, const struct repository *repository,
                   struct settings *given, bool reset, struct project *project, struct error *err);

/* A project as a run gets it, with what those of the directories above it take away. `tops` gains
 * the checkouts that hidden paths may have been given from. */
int project_load_whole(const struct store *store, const struct repository *repository,
                       struct project *project, struct strings *tops, struct strings *notes,
                       struct error *err);
