#include "runner/workspace/layer.h"

#include <fcntl.h>
#include <stdio.h>

#include "common/beneath.h"
#include "common/contract/contract.h"
#include "common/file.h"
#include "common/path.h"
#include "runner/workspace/capture.h"
#include "runner/workspace/copy.h"
#include "runner/workspace/rules/ignore.h"

void layer_discard(const char *layer)
{
    auto_close int folder = directory_open(AT_FDCWD, layer);
    tree_remove(folder, LAYER_FILES);
    tree_remove(folder, LAYER_HOME);
}

int layer_begin(const char *layer, const char *seed, const struct identity *owner,
                struct error *err)
{
    auto_free char *seed_path = seed ? path_join(seed, LAYER_HOME) : NULL;
    auto_close int folder = -1, files = -1, home = -1, seed_home = -1;
    if (directory_make(AT_FDCWD, layer, 0700) < 0 ||
        (folder = directory_open(AT_FDCWD, layer)) < 0 || tree_remove(folder, LAYER_FILES) < 0 ||
        tree_remove(folder, LAYER_HOME) < 0 ||
        (files = make_for_job(owner, folder, LAYER_FILES)) < 0 ||
        (home = make_for_job(owner, folder, LAYER_HOME)) < 0 ||
        (seed && ((seed_home = directory_open(AT_FDCWD, seed_path)) < 0 ||
                  copy_directory(owner, seed_home, home) < 0)))
        return error_errno(err, "cannot make the set-up layer %s", layer);
    return 0;
}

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

int layer_harvest(const char *layer, const struct workspace *workspace, git_repository *objects,
                  const git_oid *tree, struct strings *dropped, struct error *err)
{
    auto_free char *files = path_join(layer, LAYER_FILES);
    auto_close int kept = directory_open(AT_FDCWD, files);
    auto_git(tree) *tracked = NULL;
    if (kept < 0 || fchmod(workspace->files, 0755) < 0)
        return error_errno(err, "cannot open %s", files);
    if (git_tree_lookup(&tracked, objects, tree) < 0)
        return error_git(err, "cannot read the tree %s", git_id_text(tree).hex);
    const struct harvest harvest = {workspace, objects, kept, dropped};
    return harvest_level(&harvest, (struct level){workspace->files, "", .tracked = tracked}, err);
}
