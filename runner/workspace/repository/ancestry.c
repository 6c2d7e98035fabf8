/* Finding the commit from which a pull request's diff is taken. */
#include "runner/workspace/repository/host_git.h"

/* libgit2 walks past the edge of a shallow clone, and fails there. */
static int find_in_shallow(const struct repository *repository, const git_oid *one,
                           const git_oid *other, git_oid *found, struct error *err)
{
    struct id_text first = git_id_text(one), second = git_id_text(other);
    const struct git_call call = {.words = GIT_WORDS("merge-base", first.hex, second.hex)};
    auto_strings struct strings lines = {0};
    if (host_git_run(repository, &call, &lines, err) < 0)
        return -1;
    if (!lines.count || git_oid_fromstr(found, lines.items[0]) < 0)
        return error_set(err, "git named no commit");
    return 0;
}

int repository_merge_base(const struct repository *repository, const char *ref,
                          const git_oid *commit, git_oid *base, git_oid *tree, struct error *err)
{
    git_oid target, found;
    if (repository_resolve(repository, ref, &target, tree, err) < 0)
        return repository->url
                   ? -1
                   : error_fix(err,
                               "fetch it; in a CI checkout, a branch is often only origin/NAME");
    if (git_repository_is_shallow(repository->git) != 1) {
        if (git_merge_base(&found, repository->git, &target, commit) < 0) {
            error_usage(err, "%s and %.12s have no commit in common", ref, git_id_text(commit).hex);
            return error_fix(err, "name the branch that this commit is to be merged into");
        }
    } else if (find_in_shallow(repository, &target, commit, &found, err) < 0) {
        error_context(err, "%s is a shallow clone, and shows no merge base of %s and %.12s",
                      repository->path, ref, git_id_text(commit).hex);
        err->usage = true;
        return error_fix(err, "fetch the history there: git fetch --unshallow");
    }
    return repository_resolve(repository, git_id_text(&found).hex, base, tree, err);
}
