#include "runner/workspace/checkout.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/beneath.h"
#include "common/contract/contract.h"
#include "common/file.h"
#include "common/path.h"
#include "runner/workspace/rules/attributes.h"

/* Expanding $Id$ can make a file twelve times as large. */
#define LARGEST_IDENT (16 * MIB)

struct level {
    int fd;
    const char *path;
    const struct attribute_file *attributes;
    bool rewrite; /* attributes changed here or above, so an unchanged blob may look different */
    int depth;
};

int give_to_job(const struct identity *owner, int directory, const char *name)
{
    return owner->borrowed ? fchownat(directory, name, owner->host_uid, owner->host_gid,
                                      AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)
                           : 0;
}

bool is_lfs_pointer(const struct buffer *content)
{
    return content->length < KIB &&
           text_starts(buffer_text(content), "version https://git-lfs.github.com/spec/");
}

/* libgit2 can only replace an entry, which would also drop the index's cache of trees. Neither
 * the path nor the stage changes here, so the entry keeps its place. */
static git_index_entry *index_entry(git_index *index, size_t at)
{
    return (git_index_entry *)git_index_get_byindex(index, at);
}

int checkout_save_index(git_index *index, const struct identity *owner, int directory,
                        struct error *err)
{
    for (size_t i = 0; i < git_index_entrycount(index); i++) {
        git_index_entry *entry = index_entry(index, i);
        struct stat status;
        if (fstatat(directory, entry->path, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        /* All files share one time, so only the inode tells git that one was moved over another
         * of its size. An overlay shows the inodes of its lower layer. */
        entry->ino = (uint32_t)status.st_ino;
        entry->mtime.seconds = (int32_t)status.st_mtime;
        entry->file_size = (uint32_t)status.st_size;
        entry->uid = owner->uid;
        entry->gid = owner->gid;
    }
    return checkout_write_index(index, owner, directory, err);
}

int checkout_write_index(git_index *index, const struct identity *owner, int directory,
                         struct error *err)
{
    if (git_index_write(index) < 0)
        return error_git(err, "cannot write the job's index");
    if (give_to_job(owner, directory, CHECKOUT_INDEX) < 0)
        return error_errno(err, "cannot hand over the job's index");
    return 0;
}

static int write_file(const struct level *level, const char *name, mode_t mode,
                      const struct buffer *content)
{
    auto_close int fd = openat(level->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0 || write_all(fd, content->data, content->length) < 0)
        return -1;
    return close(take_fd(&fd));
}

static int write_blob(struct checkout *checkout, const struct level *level,
                      const git_tree_entry *entry, const char *path, struct error *err)
{
    const char *name = git_tree_entry_name(entry);
    auto_buffer struct buffer content = {0};
    if (git_read_blob(checkout->objects, git_tree_entry_id(entry), path, &content, err) < 0)
        return -1;
    int written;
    if (git_is_file(entry)) {
        struct conversion conversion = attributes_lookup(level->attributes, path);
        checkout->lfs_pointers += text_is(conversion.filter, "lfs") && is_lfs_pointer(&content);
        if (conversion.ident && content.length > LARGEST_IDENT)
            return error_set(
                err, "%s has the ident attribute, and is larger than the limit of %zu MiB for that",
                path, LARGEST_IDENT / MIB);
        if (conversion_is_active(&conversion))
            convert_to_file(&conversion, git_id_text(git_tree_entry_id(entry)).hex, &content);
        written = write_file(level, name, git_mode(entry) & 0777, &content);
    } else {
        written = symlinkat(buffer_text(&content), level->fd, name);
    }
    const struct timespec *mtime = checkout->mtime;
    if (written < 0 || give_to_job(checkout->owner, level->fd, name) < 0 ||
        (mtime &&
         utimensat(level->fd, name, (struct timespec[]){*mtime, *mtime}, AT_SYMLINK_NOFOLLOW) < 0))
        return error_errno(err, "cannot check out %s", path);
    return 0;
}

static int write_level(struct checkout *checkout, struct level level, const git_tree *old,
                       const git_tree *new, struct error *err);

static int write_directory(struct checkout *checkout, const struct level *parent,
                           const git_tree_entry *old, const git_tree_entry *new, const char *path,
                           struct error *err)
{
    const char *name = git_tree_entry_name(new);
    auto_git(tree) *old_tree = NULL;
    auto_git(tree) *new_tree = NULL;
    if (git_subtree(&old_tree, checkout->objects, old, err) < 0 ||
        git_subtree(&new_tree, checkout->objects, new, err) < 0)
        return -1;
    checkout->submodules += !new_tree;
    bool there = mkdirat(parent->fd, name, 0755) == 0 || (errno == EEXIST && old);
    auto_close int fd = there ? open_beneath(parent->fd, name, O_RDONLY | O_DIRECTORY) : -1;
    if (fd < 0 || give_to_job(checkout->owner, fd, "") < 0)
        return error_errno(err, "cannot check out %s", path);
    struct level level = {fd, path, parent->attributes, parent->rewrite, parent->depth + 1};
    return write_level(checkout, level, old_tree, new_tree, err);
}

/* A tracked file or link must not stand where the worker's own directories go. */
static bool is_left_out(const struct checkout *checkout, const git_tree_entry *entry,
                        const char *path)
{
    return strings_has_sorted(checkout->hidden, path) ||
           (git_mode(entry) != GIT_FILEMODE_TREE && text_among(path, contract_bookkeeping));
}

static void mark_left_out(git_index *index, const char *path)
{
    size_t at;
    if (git_index_find_prefix(&at, index, path) < 0)
        return;
    git_index_entry *entry;
    while ((entry = index_entry(index, at++)) && text_starts(entry->path, path)) {
        if (path_within(entry->path, path))
            entry->flags_extended |= GIT_INDEX_ENTRY_SKIP_WORKTREE;
    }
}

void checkout_mark_left_out(git_index *index, const git_tree *tree, const struct strings *hidden)
{
    strings_each (path, hidden)
        mark_left_out(index, path);
    for (const char *const *name = contract_bookkeeping; *name; name++) {
        if (git_mode(git_entry(tree, *name)) != GIT_FILEMODE_TREE)
            mark_left_out(index, *name);
    }
}

static int write_entry(struct checkout *checkout, const struct level *level,
                       const git_tree_entry *old, const git_tree_entry *new, struct error *err)
{
    const char *name = git_tree_entry_name(new);
    auto_free char *path = path_join(level->path, name);
    if (!git_name_is_valid(name, git_mode(new)))
        return error_set(err, "the tree holds a path that git forbids: %s", path);
    if (++checkout->entries > TREE_MOST_ENTRIES || level->depth > TREE_DEEPEST)
        return error_set(err, "the tree has more than %d entries or %d levels", TREE_MOST_ENTRIES,
                         TREE_DEEPEST);
    if (is_left_out(checkout, new, path))
        return 0;
    bool directory = git_mode(new) == GIT_FILEMODE_TREE || git_mode(new) == GIT_FILEMODE_COMMIT;
    if (old && !(directory && git_mode(old) == git_mode(new)) && tree_remove(level->fd, name) < 0)
        return error_errno(err, "cannot replace %s", path);
    return directory ? write_directory(checkout, level, old, new, path, err)
                     : write_blob(checkout, level, new, path, err);
}

static int remove_entry(const struct checkout *checkout, const struct level *level,
                        const char *name, struct error *err)
{
    /* To an overlay, the character device 0:0 means "deleted". */
    if (checkout->upper_layer ? mknodat(level->fd, name, S_IFCHR, 0) < 0 ||
                                    give_to_job(checkout->owner, level->fd, name) < 0
                              : tree_remove(level->fd, name) < 0)
        return error_errno(err, "cannot remove %s from the directory \"%s\"", name, level->path);
    return 0;
}

static int write_level(struct checkout *checkout, struct level level, const git_tree *old,
                       const git_tree *new, struct error *err)
{
    const git_tree_entry *rules = git_entry(new, ".gitattributes");
    cleanup(attributes_free) struct attribute_file *attributes = NULL;
    if (git_is_file(rules)) {
        auto_buffer struct buffer text = {0};
        if (git_read_blob(checkout->objects, git_tree_entry_id(rules), ".gitattributes", &text,
                          err) < 0)
            return -1;
        level.attributes = attributes =
            attributes_parse_blob(level.path, buffer_text(&text), text.length, level.attributes);
    }
    level.rewrite |= !git_same(git_entry(old, ".gitattributes"), rules);

    for (size_t i = 0; i < git_count(old); i++) {
        const char *name = git_tree_entry_name(git_tree_entry_byindex(old, i));
        if (!git_entry(new, name) && remove_entry(checkout, &level, name, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < git_count(new); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(new, i);
        const git_tree_entry *before = git_entry(old, git_tree_entry_name(entry));
        if ((level.rewrite || !git_same(before, entry)) &&
            write_entry(checkout, &level, before, entry, err) < 0)
            return -1;
    }
    return 0;
}

int checkout_write(struct checkout *checkout, int directory, const git_tree *old,
                   const git_tree *new, struct error *err)
{
    return write_level(checkout, (struct level){.fd = directory, .path = ""}, old, new, err);
}
