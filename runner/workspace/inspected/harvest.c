/* Gathering the ignored files that a set-up command left in its workspace. */
#include <fcntl.h>
#include <stdio.h>

#include "common/beneath.h"
#include "common/contract/contract.h"
#include "common/file.h"
#include "common/formats/git/ignore.h"
#include "common/path.h"
#include "runner/workspace/change/capture.h"
#include "runner/workspace/git/fields.h"
#include "runner/workspace/inspected/given.h"
#include "runner/workspace/inspected/operations.h"
#include "runner/workspace/job/layer.h"
#include "runner/workspace/storage/copy.h"

struct harvest {
    const struct workspace *workspace;
    git_repository *objects;
    int kept; /* the layer's files */
    struct strings *dropped;
};

struct level {
    int fd;
    const char *path;
    const git_tree *tracked; /* NULL if nothing here is */
    const struct ignore_file *ignore;
    bool ignored;
    int depth;
};

static int keep(const struct harvest *harvest, const struct level *level, const char *name)
{
    auto_close int parent =
        make_for_job(&harvest->workspace->snapshot->owner, harvest->kept, level->path);
    return parent < 0 ? -1 : renameat(level->fd, name, parent, name);
}

static int harvest_level(const struct harvest *harvest, struct level level, struct error *err);

/* A submodule has its own tree, and none of the ignore rules from above. */
static int harvest_submodule(struct harvest harvest, const struct submodule *submodule,
                             struct level level, struct error *err)
{
    auto_git(repository) *objects = NULL;
    auto_git(tree) *tracked = NULL;
    if (submodule_open(submodule, &objects, &tracked, err) < 0)
        return -1;
    harvest.objects = objects;
    level.tracked = tracked;
    return harvest_level(&harvest, level, err);
}

static int harvest_name(const struct harvest *harvest, const struct level *level, const char *name,
                        struct error *err)
{
    auto_free char *path = path_join(level->path, name);
    const git_tree_entry *entry = git_entry(level->tracked, name);
    bool tools = text_is(path, ".toolchain");
    struct stat status;
    if (text_is(name, ".git") || (text_among(path, contract_bookkeeping) && !tools))
        return 0;
    /* Moving a directory needs the right to write in it. */
    if (fstatat(level->fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        (S_ISDIR(status.st_mode) &&
         fchmodat(level->fd, name, (status.st_mode & 0777) | 0700, 0) < 0))
        return error_errno(err, "cannot examine %s", path);
    bool directory = S_ISDIR(status.st_mode);
    bool ignored = tools || level->ignored || ignore_matches(level->ignore, path, directory);
    if (ignored && !entry && !workspace_is_whiteout(harvest->workspace, &status))
        return keep(harvest, level, name) < 0 ? error_errno(err, "cannot keep %s", path) : 0;
    if (!directory) {
        if (!(entry && S_ISLNK(status.st_mode)) &&
            !workspace_untouched(harvest->workspace, level->fd, name, path, &status))
            strings_add(harvest->dropped, path);
        return 0;
    }
    auto_git(tree) *tracked = NULL;
    if (git_subtree(&tracked, harvest->objects, entry, err) < 0)
        return -1;
    auto_close int fd = open_beneath(level->fd, name, O_RDONLY | O_DIRECTORY);
    const struct submodule *submodule = snapshot_submodule(harvest->workspace->snapshot, path);
    if (submodule && git_mode(entry) == GIT_FILEMODE_COMMIT)
        return harvest_submodule(*harvest, submodule,
                                 (struct level){fd, path, .depth = level->depth + 1}, err);
    return harvest_level(
        harvest, (struct level){fd, path, tracked, level->ignore, ignored, level->depth + 1}, err);
}

static int harvest_level(const struct harvest *harvest, struct level level, struct error *err)
{
    auto_strings struct strings names = {0};
    if (level.depth > TREE_DEEPEST)
        return error_set(err, "%.200s is more than %d levels deep", level.path, TREE_DEEPEST);
    if (level.fd < 0 || directory_list(level.fd, ".", TREE_MOST_ENTRIES, &names) < 0)
        return error_errno(err, "cannot list the directory \"%s\"", level.path);
    auto_free char *path = path_join(level.path, ".gitignore");
    auto_error struct error absent = {0};
    auto_buffer struct buffer rules = {0};
    auto_close int fd =
        workspace_open(harvest->workspace, path, CAPTURE_RULES_LIMIT, NULL, &absent);
    cleanup(ignore_free) struct ignore_file *ignore = NULL;
    if (fd >= 0 && read_all(fd, CAPTURE_RULES_LIMIT, &rules) == 0 && rules.length)
        level.ignore = ignore = ignore_parse(level.path, rules.data, rules.length, level.ignore);
    strings_each (name, &names) {
        if (harvest_name(harvest, &level, name, err) < 0)
            return -1;
    }
    return 0;
}

int operation_harvest(struct operation_call *call, struct error *err)
{
    struct given given;
    const char *more_objects = message_take_text_or_null(&call->request);
    const git_oid tree = message_take_id(&call->request);
    auto_git(repository) *objects = NULL;
    auto_git(tree) *tracked = NULL;
    if (given_take(&given, &call->request, err) < 0 ||
        given_open_tree(&given, more_objects, &tree, &objects, &tracked, err) < 0)
        return -1;
    auto_close int kept = workspace_make(&given.workspace, LAYER_KEPT);
    if (kept < 0)
        return error_errno(err, "cannot write %s", given.workspace.folder);
    auto_strings struct strings dropped = {0};
    const struct harvest harvest = {&given.workspace, objects, kept, &dropped};
    const struct level top = {given.workspace.files, "", .tracked = tracked};
    if (harvest_level(&harvest, top, err) < 0)
        return -1;
    message_put_strings(&call->answer, &dropped);
    return 0;
}
