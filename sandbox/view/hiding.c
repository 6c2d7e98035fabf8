/* Taking skep's own files, the operator's keys and what --hide names out of a view. */
#include <errno.h>
#include <fcntl.h>

#include "common/file.h"
#include "common/path.h"
#include "common/places.h"
#include "sandbox/job/aws_files.h"
#include "sandbox/job/private_paths.h"
#include "sandbox/view/view.h"

static void hide(struct view *view, const char *path)
{
    auto_strings struct strings covers = {0};
    for (size_t i = view->count; i-- > 0;) {
        const struct mount *mount = &view->items[i];
        const char *rest = mount->source ? path_within(path, mount->source) : NULL;
        /* The sandbox's own mounts go only where they would lie under a cover. */
        bool hosted = mount->source || mount->kind == MOUNT_FILE || mount->kind == MOUNT_COVER ||
                      mount->kind == MOUNT_LINK || mount->kind == MOUNT_REFUSED ||
                      mount->kind == MOUNT_CGROUP;
        if (hosted && path_within(mount->target, path) && !path_within(mount->target, JOB_ROOT))
            view_remove(view, i);
        else if (rest && file_exists(AT_FDCWD, path))
            strings_adopt(&covers, path_join(mount->target, rest));
    }
    strings_each (target, &covers) {
        const struct mount *holder = view_holder(view, target);
        if (holder && holder->kind != MOUNT_COVER)
            view_add(view, MOUNT_COVER, target)->directory = view_is_directory(path);
    }
}

/* A job must not be the one to create the state directory: pins are read from there. */
static int reserve_state(const struct view *view, const char *state, struct error *err)
{
    const struct mount *holder = view_holder(view, state);
    if (holder && holder->kind == MOUNT_BIND && holder->writable &&
        directory_make(AT_FDCWD, state, 0700) < 0)
        return error_errno(err, "cannot create the state directory %s to hide it", state);
    return 0;
}

/* A job can lock us out of a directory that it may write, and let itself back in on its next run.
 * What we cannot see there, we cannot protect. */
int view_check_searchable(const struct view *view, const char *path, struct error *err)
{
    const struct mount *holder = view_holder(view, path);
    if (!holder || !holder->source || !holder->writable || file_exists(AT_FDCWD, path) ||
        errno != EACCES)
        return 0;
    error_errno(err, "cannot look for %s to protect it", path);
    return error_fix(err, "give yourself search permission on the directories above it");
}

/* Whichever provider this job uses, or none. */
static void list_key_files(const char *state, struct strings *paths)
{
    auto_error struct error damaged = {0};
    auto_json cJSON *saved = providers_load(state, &damaged);
    json_each (provider, saved) {
        const char *path = json_text(provider, "api_key_file", NULL);
        if (path)
            strings_add(paths, path);
    }
}

/* A job that is to use AWS itself is granted the file by name, or the .aws folder. */
static void list_aws_files(const struct strings *granted, struct strings *paths)
{
    auto_strings struct strings files = {0};
    aws_files_list(&files);
    strings_each (path, &files) {
        auto_free char *folder = path_parent(path);
        auto_free char *real = path_resolve(path), *real_folder = path_resolve(folder);
        if (!strings_has(granted, real) &&
            !(text_is(path_name(folder), ".aws") && strings_has(granted, real_folder)))
            strings_add(paths, path);
    }
}

int view_hide_private(struct view *view, const struct job *job, const struct strings *states,
                      const struct strings *granted, struct strings *hidden, struct error *err)
{
    auto_strings struct strings private = {0};
    strings_each (state, states) {
        auto_free char *real = path_resolve(state);
        if (reserve_state(view, real, err) < 0)
            return -1;
        strings_add(&private, state);
        list_key_files(real, &private);
    }
    if (private_paths_list(PRIVATE_KEY, &private, err) < 0 ||
        private_paths_list(PRIVATE_BACKUP, &private, err) < 0)
        return -1;
    list_aws_files(granted, &private);
    strings_each (path, &private) {
        view_pin_way(view, path);
        strings_adopt(hidden, path_resolve(path));
    }
    strings_each (path, &job->grants.hide) {
        if (file_exists(AT_FDCWD, path))
            view_pin_way(view, path);
        strings_adopt(hidden, path_resolve(path));
    }
    strings_each (path, hidden) {
        if (view_check_searchable(view, path, err) < 0)
            return -1;
        hide(view, path);
    }
    return 0;
}
