/* Guards a checkout in a granted directory: its .git stays read-only, since a hook or a setting
 * written there would later run on the host, and the credentials in its configuration stay out. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/beneath.h"
#include "common/file.h"
#include "common/path.h"
#include "policy/gitconfig.h"
#include "sandbox/view/view.h"

#define DEEPEST_SUBMODULE 16

static void guard_config(struct view *view, const char *directory, const char *name)
{
    auto_free char *spelled = path_join(directory, name);
    if (!file_exists(AT_FDCWD, spelled))
        return;
    auto_free char *path = path_resolve(spelled);
    auto_free char *parent = path_parent(path);
    auto_close int fd = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    auto_buffer struct buffer original = {0};
    auto_buffer struct buffer safe = {0};
    auto_error struct error unreadable = {0};
    if (view_shows(view, path) &&
        (read_regular(fd, path_name(path), MIB, &original, &unreadable) < 0 ||
         gitconfig_without_credentials(buffer_text(&original), original.length, &safe)))
        view_add_text(view, MOUNT_FILE, path, buffer_text(&safe));
}

static void guard_configs(struct view *view, const char *repository, int depth);

/* A submodule's name may have slashes, so its repository lies at any depth. */
static void guard_children(struct view *view, const char *directory, int depth)
{
    auto_strings struct strings names = {0};
    struct stat status;
    if (depth > DEEPEST_SUBMODULE || lstat(directory, &status) < 0 || !S_ISDIR(status.st_mode))
        return;
    directory_list(AT_FDCWD, directory, SIZE_MAX, &names);
    strings_each (name, &names) {
        auto_free char *child = path_join(directory, name);
        if (strings_has(&names, "HEAD")) {
            guard_configs(view, directory, depth + 1);
            return;
        }
        guard_children(view, child, depth + 1);
    }
}

static void guard_configs(struct view *view, const char *repository, int depth)
{
    auto_free char *modules = path_join(repository, "modules");
    auto_free char *worktrees = path_join(repository, "worktrees");
    guard_config(view, repository, "config");
    guard_config(view, repository, "config.worktree");
    guard_children(view, modules, depth);
    guard_children(view, worktrees, depth);
}

static void keep_read_only(struct view *view, const char *path)
{
    const struct mount *holder = view_holder(view, path);
    /* A grant of this very path is the operator's choice. */
    if (holder && holder->kind == MOUNT_BIND && holder->writable &&
        (holder->pin || !text_is(holder->target, path)) && file_exists(AT_FDCWD, path))
        view_add_bind(view, path, path)->borrowed = true;
}

/* Where a small file of git's, such as a .git that says "gitdir: PATH", points; else `otherwise`.
 */
static char *read_pointer(const char *directory, const char *name, const char *prefix,
                          const char *otherwise)
{
    auto_close int fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    auto_buffer struct buffer pointer = {0};
    auto_error struct error not_a_file = {0};
    if (read_regular(fd, name, 8 * KIB, &pointer, &not_a_file) < 0 ||
        !text_starts(buffer_text(&pointer), prefix))
        return copy_text(otherwise);
    auto_free char *named = text_trim(buffer_text(&pointer) + strlen(prefix));
    return path_join(*named == '/' ? "" : directory, named);
}

/* Gives the path without links. */
static char *guard_path(struct view *view, const char *path)
{
    char *real = path_resolve(path);
    view_pin_way(view, path);
    keep_read_only(view, real);
    return real;
}

void view_guard_checkout(struct view *view, const char *directory)
{
    auto_free char *dot_git = path_join(directory, ".git");
    if (text_ends(directory, ".git"))
        guard_configs(view, directory, 0);
    if (!file_exists(AT_FDCWD, dot_git))
        return;
    view_pin_way(view, dot_git);
    keep_read_only(view, dot_git);
    auto_free char *named = read_pointer(directory, ".git", "gitdir:", dot_git);
    auto_free char *own = path_resolve(named);
    auto_free char *named_common = read_pointer(own, "commondir", "", own);
    /* The outer one first, so that the way to the inner one needs no writable mount within it. */
    auto_free char *common = guard_path(view, named_common);
    auto_free char *hooks = path_join(common, "hooks");
    free(guard_path(view, named));
    free(guard_path(view, hooks));
    guard_configs(view, common, 0);
}
