/* Whether a checkout has uncommitted changes, found without writing to it. */
#include <sys/stat.h>

#include "common/path.h"
#include "runner/workspace/repository/repository.h"

/* About 1,500 files. */
#define SMALL_INDEX (128 * KIB)

bool repository_is_small(const struct repository *repository)
{
    auto_free char *index = path_join(git_repository_path(repository->git), "index");
    struct stat status;
    return stat(index, &status) < 0 || (size_t)status.st_size <= SMALL_INDEX;
}

static int stop_at_change(const char *path, unsigned status, void *index)
{
    /* libgit2 takes what a sparse checkout leaves out for deleted. */
    const git_index_entry *entry = git_index_get_bypath(index, path, 0);
    return !(status == GIT_STATUS_WT_DELETED && entry &&
             (entry->flags_extended & GIT_INDEX_ENTRY_SKIP_WORKTREE));
}

int repository_is_dirty(const struct repository *repository)
{
    if (git_repository_is_bare(repository->git))
        return 0;
    auto_git(index) *index = NULL;
    if (git_repository_index(&index, repository->git) < 0)
        return -1;
    git_status_options options = {
        .version = GIT_STATUS_OPTIONS_VERSION,
        .flags = GIT_STATUS_OPT_INCLUDE_UNTRACKED | GIT_STATUS_OPT_EXCLUDE_SUBMODULES,
    };
    int found = git_status_foreach_ext(repository->git, &options, stop_at_change, index);
    return found < 0 ? -1 : found;
}
