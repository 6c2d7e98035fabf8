/* The user's repository, which is only read until a run is approved. The struct owns its members.
 */
#pragma once

#include "common/text.h"
#include "runner/workspace/git.h"

struct repository {
    git_repository *git;
    char *path;             /* the checkout, or the repository itself if it is bare */
    char *common;           /* the directory that all its worktrees share: its identity */
    struct strings objects; /* its object directory, then those that it borrows from */
};

/* What cannot be served is refused by name, as a usage error. */
int repository_open(struct repository *repository, const char *path, struct error *err);
void repository_close(struct repository *repository);

/* `ref` is anything that git resolves to a commit; NULL is HEAD. */
int repository_resolve(const struct repository *repository, const char *ref, git_oid *commit,
                       git_oid *tree, struct error *err);

/* ancestry.c: the commit, and its tree, at which `commit` left the history of `ref`. */
int repository_merge_base(const struct repository *repository, const char *ref,
                          const git_oid *commit, git_oid *base, git_oid *tree, struct error *err);

/* dirty.c: whether checking for uncommitted changes is too quick to notice. */
bool repository_is_small(const struct repository *repository);
/* 1 if the checkout has changes that HEAD lacks, 0 if not, -1 if libgit2 cannot tell. */
int repository_is_dirty(const struct repository *repository);

/* partial.c: the remote that a partial clone fetches from, for the caller to free; else NULL. */
char *repository_promisor(const struct repository *repository);
/* Fetches into `directory` what a partial clone lacks of a commit, and does nothing
 * for any other repository. The repository itself gains nothing. */
int repository_fetch_missing(const struct repository *repository, const git_oid *commit,
                             const char *directory, struct error *err);
/* Fetches the trees that a partial clone lacks of a commit into the repository itself. */
int repository_fetch_trees(const struct repository *repository, const git_oid *commit,
                           struct error *err);
