#include "runner/workspace/git/objects.h"

#include <git2/sys/repository.h>

static int wrap(git_repository **objects, git_odb *database)
{
    auto_git(config) *empty = NULL;
    if (git_repository_wrap_odb(objects, database) < 0 || git_config_new(&empty) < 0)
        return -1;
    return git_repository_set_config(*objects, empty);
}

int objects_open(git_repository **objects, const struct strings *directories, struct error *err)
{
    auto_git(odb) *database = NULL;
    if (git_odb_new(&database) < 0)
        return error_git(err, "cannot open an object store");
    strings_each (directory, directories) {
        if (git_odb_add_disk_alternate(database, directory) < 0)
            return error_git(err, "cannot open the objects in %s", directory);
    }
    return wrap(objects, database) < 0 ? error_git(err, "cannot open an object store") : 0;
}

int objects_open_own(git_repository **objects, const char *directory, struct error *err)
{
    auto_git(odb) *database = NULL;
    git_odb_backend *loose = NULL;
    if (git_odb_new(&database) < 0 || git_odb_backend_loose(&loose, directory, -1, 0, 0, 0) < 0 ||
        git_odb_add_backend(database, loose, 1) < 0 || wrap(objects, database) < 0)
        return error_git(err, "cannot open the objects in %s", directory);
    return 0;
}

int objects_read_tree(git_tree **tree, git_repository *objects, const git_oid *id,
                      struct error *err)
{
    if (git_tree_lookup(tree, objects, id) < 0)
        return error_git(err, "cannot read the tree %s", git_id_text(id).hex);
    return 0;
}

int objects_open_tree(git_repository **objects, git_tree **tree, const struct strings *directories,
                      const git_oid *id, struct error *err)
{
    return objects_open(objects, directories, err) < 0 ? -1
                                                       : objects_read_tree(tree, *objects, id, err);
}
