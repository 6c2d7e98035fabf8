/* Small questions about a tree: where a path leads, where its submodules go, and what is bumped. */
#include <string.h>

#include "common/formats/git/gitmodules.h"
#include "policy/landing.h"
#include "runner/workspace/git/fields.h"
#include "runner/workspace/git/objects.h"
#include "runner/workspace/inspected/operations.h"

int operation_follow_path(struct operation_call *call, struct error *err)
{
    auto_strings struct strings directories = {0};
    message_take_strings(&call->request, SIZE_MAX, &directories);
    git_oid id = message_take_id(&call->request);
    const char *path = message_take_path(&call->request), *end = path;
    auto_git(repository) *objects = NULL;
    if (message_finish(&call->request, err) < 0 || objects_open(&objects, &directories, err) < 0)
        return -1;
    git_filemode_t mode = GIT_FILEMODE_TREE;
    for (const char *start = path; mode == GIT_FILEMODE_TREE && *end; start = end + 1) {
        auto_git(tree) *parent = NULL;
        if (objects_read_tree(&parent, objects, &id, err) < 0)
            return -1;
        end = strchrnul(start, '/');
        auto_free char *name = copy_span(start, (size_t)(end - start));
        const git_tree_entry *entry = git_entry(parent, name);
        if ((mode = git_mode(entry)))
            id = *git_tree_entry_id(entry);
    }
    message_put_number(&call->answer, end - path);
    message_put_number(&call->answer, mode);
    return 0;
}

int operation_submodule_paths(struct operation_call *call, struct error *err)
{
    auto_strings struct strings directories = {0};
    auto_strings struct strings names = {0};
    message_take_strings(&call->request, SIZE_MAX, &directories);
    const git_oid id = message_take_id(&call->request);
    message_take_strings(&call->request, SIZE_MAX, &names);
    auto_git(repository) *objects = NULL;
    auto_git(tree) *tree = NULL;
    if (message_finish(&call->request, err) < 0 ||
        objects_open_tree(&objects, &tree, &directories, &id, err) < 0)
        return -1;
    const git_tree_entry *entry = git_entry(tree, ".gitmodules");
    auto_error struct error unreadable = {0};
    auto_buffer struct buffer text = {0};
    if (git_is_file(entry))
        git_read_blob(objects, git_tree_entry_id(entry), ".gitmodules", &text, &unreadable);
    strings_each (name, &names) {
        auto_free char *path = gitmodules_path(buffer_text(&text), name);
        message_put_text(&call->answer, path);
    }
    return 0;
}

static bool only_bumps(git_repository *objects, const git_tree *old, const git_tree *new,
                       const char *path)
{
    auto_error struct error absent = {0};
    auto_buffer struct buffer before = {0};
    auto_buffer struct buffer after = {0};
    git_filemode_t old_mode, new_mode;
    return git_read_path(objects, old, path, &before, &old_mode, &absent) == 0 &&
           git_read_path(objects, new, path, &after, &new_mode, &absent) == 0 &&
           change_only_bumps_versions(&(struct change){path, old_mode, new_mode,
                                                       buffer_text(&before), before.length,
                                                       buffer_text(&after), after.length});
}

int operation_only_bumps(struct operation_call *call, struct error *err)
{
    auto_strings struct strings directories = {0};
    auto_strings struct strings paths = {0};
    message_take_strings(&call->request, SIZE_MAX, &directories);
    const git_oid old_id = message_take_id(&call->request);
    const git_oid new_id = message_take_id(&call->request);
    message_take_strings(&call->request, SIZE_MAX, &paths);
    auto_git(repository) *objects = NULL;
    auto_git(tree) *old = NULL;
    auto_git(tree) *new = NULL;
    if (message_finish(&call->request, err) < 0 ||
        objects_open_tree(&objects, &old, &directories, &old_id, err) < 0 ||
        objects_read_tree(&new, objects, &new_id, err) < 0)
        return -1;
    bool all = true;
    strings_each (path, &paths)
        all = all && only_bumps(objects, old, new, path);
    message_put_flag(&call->answer, all);
    return 0;
}
