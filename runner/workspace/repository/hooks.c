/* Where in the work tree git would look for the repository's hooks. */
#include <fcntl.h>
#include <stdlib.h>

#include "common/file.h"
#include "common/path.h"
#include "runner/workspace/repository/repository.h"

#define MOST_ENTRIES 10000
#define MOST_HOPS 40

/* What lands may be checked out in any worktree. */
struct checkouts {
    struct strings tops;
    struct strings settings; /* the values of core.hooksPath */
};

static void checkouts_free(struct checkouts *checkouts)
{
    strings_free(&checkouts->tops);
    strings_free(&checkouts->settings);
}

static void add_setting(struct checkouts *checkouts, git_config *config)
{
    cleanup(git_buf_dispose) git_buf value = {0};
    if (git_config_get_path(&value, config, "core.hooksPath") == 0 && value.size)
        strings_add_once(&checkouts->settings, value.ptr);
}

static void add_own_setting(struct checkouts *checkouts, const char *git_directory)
{
    auto_git(config) *config = NULL;
    auto_free char *path = path_join(git_directory, "config.worktree");
    if (file_exists(AT_FDCWD, path) && git_config_open_ondisk(&config, path) == 0)
        add_setting(checkouts, config);
}

static void add_linked_worktrees(struct checkouts *checkouts, const char *common)
{
    auto_strings struct strings names = {0};
    auto_free char *folder = path_join(common, "worktrees");
    directory_list(AT_FDCWD, folder, MOST_ENTRIES, &names);
    strings_each (name, &names) {
        auto_free char *git_directory = path_join(folder, name);
        auto_free char *pointer = path_join(git_directory, "gitdir");
        auto_buffer struct buffer text = {0};
        add_own_setting(checkouts, git_directory);
        if (file_read(AT_FDCWD, pointer, 64 * KIB, &text) < 0)
            continue;
        auto_free char *dot_git = text_trim(buffer_text(&text));
        auto_free char *whole = path_join(*dot_git == '/' ? "" : git_directory, dot_git);
        auto_free char *top = path_parent(whole);
        strings_adopt(&checkouts->tops, path_resolve(top));
    }
}

/* Adds a path and all that it leads to, as far as they are in a worktree. Its end need not exist:
 * the change may bring it. */
static void add_path(const struct checkouts *checkouts, const char *start, struct strings *paths)
{
    auto_free char *path = path_absolute(start);
    for (int hops = 0; hops < MOST_HOPS; hops++) {
        auto_free char *written = path_parent(path);
        auto_free char *folder = path_resolve(written);
        replace_text(&path, path_join(folder, path_name(path)));
        strings_each (top, &checkouts->tops) {
            const char *rest = path_within(path, top);
            if (rest && !path_within(rest, ".git"))
                strings_add_once(paths, rest);
        }
        auto_free char *target = path_read_link(AT_FDCWD, path);
        if (!target)
            return;
        auto_free char *onward = path_join(*target == '/' ? "" : folder, target);
        replace_text(&path, path_absolute(onward));
    }
}

static void add_folder(const struct checkouts *checkouts, const char *folder, struct strings *paths)
{
    auto_strings struct strings names = {0};
    auto_free char *real = path_resolve(folder);
    add_path(checkouts, folder, paths);
    if (!strings_has(&checkouts->tops, real))
        directory_list(AT_FDCWD, real, MOST_ENTRIES, &names);
    strings_each (name, &names) {
        auto_free char *hook = path_join(real, name);
        if (!text_ends(name, ".sample"))
            add_path(checkouts, hook, paths);
    }
}

void repository_hook_paths(const struct repository *repository, struct strings *paths)
{
    cleanup(checkouts_free) struct checkouts checkouts = {0};
    auto_git(config) *config = NULL;
    auto_free char *common = path_resolve(repository->common);
    auto_free char *usual = path_join(common, "hooks");
    if (git_repository_config_snapshot(&config, repository->git) == 0)
        add_setting(&checkouts, config);
    add_own_setting(&checkouts, common);
    if (!git_repository_is_bare(repository->git))
        strings_adopt(&checkouts.tops, path_resolve(repository->path));
    if (text_is(path_name(common), ".git"))
        strings_adopt(&checkouts.tops, path_parent(common));
    add_linked_worktrees(&checkouts, common);
    strings_sort(&checkouts.tops);
    add_folder(&checkouts, usual, paths);
    strings_each (setting, &checkouts.settings) {
        strings_each (top, &checkouts.tops) {
            auto_free char *folder = path_join(*setting == '/' ? "" : top, setting);
            add_folder(&checkouts, folder, paths);
        }
    }
}
