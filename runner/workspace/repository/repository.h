/* The user's repository, which is only read until a run is approved. The struct owns its members.
 */
#pragma once

#include "common/text.h"
#include "runner/workspace/git/git.h"

struct repository {
    git_repository *git;
    char *path;             /* the checkout, or the repository itself if it is bare */
    char *common;           /* the directory that all its worktrees share */
    char *subdirectory;     /* the one that was named, from the top; "" for the top itself */
    char *identity;         /* the key of its project in the store */
    char *name;             /* what to give as REPO: the path with the subdirectory, or the URL */
    char *url;              /* NULL unless it is a mirror */
    struct strings objects; /* its object directory, then those that it borrows from */
};

/* `path` is a repository, or a directory in a checkout. What cannot be served is refused by name,
 * as a usage error. */
int repository_open(struct repository *repository, const char *path, struct error *err);
/* The same with no search. The subdirectory need not be checked out. */
int repository_open_at(struct repository *repository, const char *path, const char *subdirectory,
                       struct error *err);
void repository_close(struct repository *repository);

/* `ref` is anything that git resolves to a commit; NULL is HEAD. In a mirror, a name means what it
 * does at the remote, and only failing that a branch that was landed. */
int repository_resolve(const struct repository *repository, const char *ref, git_oid *commit,
                       git_oid *tree, struct error *err);

/* Whether it is a whole object id, in hexadecimal. */
bool revision_is_id(const char *revision);

/* subdirectory.c: the identity that a subdirectory of this repository has. The caller frees it. */
char *repository_identity_of(const struct repository *repository, const char *subdirectory);
/* A repository's `name` without its subdirectory. The caller frees it. */
char *repository_top_of(const char *name, const char *subdirectory);

/* ancestry.c: the commit, and its tree, at which `commit` left the history of `ref`. */
int repository_merge_base(const struct repository *repository, const char *ref,
                          const git_oid *commit, git_oid *base, git_oid *tree, struct error *err);

/* trusted.c: the default branch's name, for the caller to free, or NULL if nothing tells it. */
char *repository_default_branch(const struct repository *repository);
/* A spelling of what was typed that no later branch or tag can take over: a branch's name, a whole
 * reference or a commit's id. The caller frees it. */
char *repository_trusted_name(const struct repository *repository, const char *typed,
                              struct error *err);
/* The one reference or id that such a name stands for now, for the caller to free; or NULL. */
char *repository_trusted_ref(const struct repository *repository, const char *name);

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
