/* What the operator set for a repository. It lives in the store, where no job and no commit can
 * change it. All worktrees of a repository share it. The struct owns its members. */
#pragma once

#include "runner/store/store.h"
#include "sandbox/job.h"

#define SETUP_TIMEOUT_DEFAULT_MS ((int64_t)1800 * 1000)

/* How a project gets its dependencies. */
struct setup {
    char *command;      /* or NULL */
    char *lock_command; /* regenerates lock files after an audit's bump; or NULL */
    char *trusted_ref;  /* NULL for the default branch */
    int64_t timeout_ms; /* 0 for the default */
    struct strings network;
    struct strings env;    /* names of variables, for a build from the trusted ref only */
    struct strings inputs; /* patterns of further files that decide what it installs */
};

struct project {
    char *path;                /* the checkout that it was set up from; NULL if it never was */
    char *verify_command;      /* the pin, or NULL */
    int64_t verify_timeout_ms; /* 0 for the default */
    struct grants grants;
    struct setup setup;
    bool auto_template;
    struct strings auto_approve_paths;
};

/* `repository` is its common directory. One that was never set up gives a zeroed project. */
int projects_load(const struct store *store, const char *repository, struct project *project,
                  struct error *err);
int projects_save(const struct store *store, const char *repository, const struct project *project,
                  struct error *err);

/* The settings of every project, by path, for the caller to free. */
cJSON *projects_list(const struct store *store, struct error *err);

cJSON *project_to_json(const struct project *project);
void project_free(struct project *project);
void setup_free(struct setup *setup);
