/* What the operator set for a repository. It lives in the store, where no job and no commit can
 * change it. All worktrees of a repository share it. The struct owns its members. */
#pragma once

#include "policy/settings.h"
#include "runner/store/store.h"

struct project {
    char *path; /* the checkout that it was set up from; NULL if it never was */
    struct settings settings;
};

/* `repository` is its identity. One that was never set up has no path and no setting. */
int projects_load(const struct store *store, const char *repository, struct project *project,
                  struct error *err);
int projects_save(const struct store *store, const char *repository, const struct project *project,
                  struct error *err);

/* Every project as project_to_json gives it, by path, for the caller to free. */
cJSON *projects_list(const struct store *store, struct error *err);

cJSON *project_to_json(const struct project *project);
void project_free(struct project *project);
