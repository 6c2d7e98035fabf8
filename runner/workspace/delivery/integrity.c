#include "runner/workspace/delivery/integrity.h"

#include <fcntl.h>
#include <string.h>

#include "common/beneath.h"
#include "common/file.h"
#include "common/path.h"
#include "runner/workspace/delivery/loose.h"
#include "runner/workspace/git/objects.h"
#include "runner/workspace/storage/lfs.h"

#define HEX_DIGITS "0123456789abcdef"

static bool holds_object(int fd, const char *name)
{
    auto_free char *hex = format("%.2s%s", name, path_name(name));
    git_oid id;
    return loose_hash(fd, &id) && text_is(git_id_text(&id).hex, hex);
}

enum integrity integrity_of(const char *directory, const char *name)
{
    const char *last = path_name(name);
    struct digest digest;
    size_t digits = last[strspn(last, HEX_DIGITS)] ? 0 : strlen(last);
    bool loose = strspn(name, HEX_DIGITS) == 2 && last == name + 3 && digits == GIT_OID_HEXSZ - 2;
    if (!loose && !(text_starts(name, LFS_STORE "/objects/") && digits == sizeof(digest.hex) - 1))
        return INTEGRITY_NO_OBJECT;
    auto_error struct error unread = {0};
    auto_close int folder = directory_open(AT_FDCWD, directory);
    auto_close int fd = open_regular(folder, name, INT64_MAX, NULL, &unread);
    bool whole =
        fd >= 0 && (loose ? holds_object(fd, name)
                          : digest_file(fd, -1, &digest) == 0 && text_is(digest.hex, last));
    return whole ? INTEGRITY_WHOLE : INTEGRITY_DAMAGED;
}

struct search {
    git_repository *own;
    git_odb *ours;
    git_odb *theirs; /* NULL if it cannot say what is missing */
    struct strings *names;
};

static void miss(const struct search *search, const git_oid *id)
{
    struct id_text text = git_id_text(id);
    strings_adopt(search->names, format("%.2s/%s", text.hex, text.hex + 2));
}

static void search_tree(const struct search *search, const git_oid *id, int depth)
{
    auto_git(tree) *tree = NULL;
    if (git_tree_lookup(&tree, search->own, id) < 0)
        miss(search, id);
    for (size_t i = 0; depth <= TREE_DEEPEST && i < git_count(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        const git_oid *child = git_tree_entry_id(entry);
        bool own = git_odb_exists(search->ours, child);
        if (own && git_mode(entry) == GIT_FILEMODE_TREE)
            search_tree(search, child, depth + 1);
        else if (!own && git_mode(entry) != GIT_FILEMODE_COMMIT && search->theirs &&
                 !git_odb_exists(search->theirs, child))
            miss(search, child);
    }
}

int integrity_list_missing(const char *directory, const char *tree, const char *repository,
                           struct strings *names, struct error *err)
{
    cleanup(repository_close) struct repository base = {0};
    auto_git(repository) *own = NULL;
    auto_git(odb) *ours = NULL;
    auto_git(odb) *theirs = NULL;
    auto_error struct error gone = {0};
    git_oid id;
    if (git_oid_fromstr(&id, tree) < 0)
        return error_git(err, "the run's record is damaged");
    if (objects_open_own(&own, directory, err) < 0)
        return -1;
    bool opened = repository_open_at(&base, repository, "", &gone) == 0;
    auto_free char *promisor = opened ? repository_promisor(&base) : NULL;
    if (git_repository_odb(&ours, own) < 0 ||
        (opened && !promisor && git_repository_odb(&theirs, base.git) < 0))
        return error_git(err, "cannot open the objects in %s", directory);
    search_tree(&(struct search){own, ours, theirs, names}, &id, 0);
    strings_sort(names);
    return 0;
}
