/* How commits are related. libgit2 walks past the edge of a shallow clone and fails there, so in
 * one of those the git program answers. */
#include <stdlib.h>

#include "runner/workspace/repository/host_git.h"

static bool is_shallow(const struct repository *repository)
{
    return git_repository_is_shallow(repository->git) == 1;
}

static int find_in_shallow(const struct repository *repository, const struct strings *commits,
                           struct strings *bases, struct error *err)
{
    auto_strings struct strings words = {0};
    strings_split(&words, "merge-base --all", ' ');
    strings_add_all(&words, commits);
    const struct git_call call = {.words = (const char *const *)words.items};
    if (host_git_run(repository, &call, bases, err) == 0)
        return 0;
    error_context(err, "%s is a shallow clone, and shows no merge base of %.12s and %.12s",
                  repository->path, commits->items[0], commits->items[1]);
    err->usage = true;
    return error_fix(err, "fetch the history there: git fetch --unshallow");
}

int repository_merge_bases(const struct repository *repository, const char *commit,
                           const struct strings *others, struct strings *bases, struct error *err)
{
    auto_strings struct strings commits = {0};
    strings_add(&commits, commit);
    strings_add_all(&commits, others);
    if (is_shallow(repository))
        return find_in_shallow(repository, &commits, bases, err);
    auto_free git_oid *ids = allocate(commits.count, sizeof(*ids));
    for (size_t i = 0; i < commits.count; i++)
        git_oid_fromstr(&ids[i], commits.items[i]);
    cleanup(git_oidarray_dispose) git_oidarray found = {0};
    int status = git_merge_bases_many(&found, repository->git, commits.count, ids);
    if (status < 0 && status != GIT_ENOTFOUND)
        return error_git(err, "cannot read the history of %.12s", commit);
    for (size_t i = 0; i < found.count; i++)
        strings_add(bases, git_id_text(&found.ids[i]).hex);
    return 0;
}

int repository_merge_base(const struct repository *repository, const char *ref,
                          const git_oid *commit, struct fork *fork, struct error *err)
{
    struct id_text own = git_id_text(commit);
    const struct strings others = {(char *[]){own.hex, NULL}, 1};
    auto_strings struct strings bases = {0};
    if (repository_resolve(repository, ref, &fork->tip, &fork->tip_tree, err) < 0)
        return repository->url
                   ? -1
                   : error_fix(err,
                               "fetch it; in a CI checkout, a branch is often only origin/NAME");
    if (repository_merge_bases(repository, git_id_text(&fork->tip).hex, &others, &bases, err) < 0)
        return -1;
    if (bases.count)
        return repository_resolve(repository, bases.items[0], &fork->base, &fork->base_tree, err);
    error_usage(err, "%s and %.12s have no commit in common", ref, own.hex);
    return error_fix(err, "name the branch that this commit is to be merged into");
}

int repository_distance(const struct repository *repository, const char *from, const git_oid *to,
                        struct distance *distance, struct error *err)
{
    git_oid start;
    if (git_oid_fromstr(&start, from) < 0)
        return error_git(err, "%s is no commit's id", from);
    if (!is_shallow(repository))
        return git_graph_ahead_behind(&distance->gained, &distance->lost, repository->git, to,
                                      &start) < 0
                   ? error_git(err, "cannot read the history of %.12s", from)
                   : 0;
    auto_free char *range = format("%s...%s", git_id_text(to).hex, git_id_text(&start).hex);
    auto_strings struct strings lines = {0};
    const struct git_call call = {
        .words = GIT_WORDS("rev-list", "--count", "--left-right", range, "--")};
    if (host_git_run(repository, &call, &lines, err) < 0)
        return -1;
    if (!lines.count)
        return error_set(err, "git gave no count");
    char *rest;
    distance->gained = strtoul(lines.items[0], &rest, 10);
    distance->lost = strtoul(rest, NULL, 10);
    return 0;
}

bool repository_contains(const struct repository *repository, const git_oid *tip,
                         const char *commit)
{
    auto_error struct error unknown = {0};
    struct distance distance;
    return repository_distance(repository, commit, tip, &distance, &unknown) == 0 && !distance.lost;
}
