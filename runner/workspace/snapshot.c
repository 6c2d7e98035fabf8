#include "runner/workspace/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/contract/contract.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/path.h"
#include "common/places.h"
#include "runner/workspace/checkout.h"
#include "runner/workspace/objects.h"

/* A snapshot's folder holds:
 *   files/    the checkout
 *   fetched/  objects that a partial clone lacked
 *   ready     its notes, one a line; renamed into place last
 * Users hold a shared lock on the folder, and the builder an exclusive one on `building`. */
#define SNAPSHOTS "cache/snapshots"
#define JOB_OBJECTS JOB_ROOT "/objects"

/* Handing a file to the job changes its ctime, and so does copying it. */
static const char git_config_text[] = "[core]\n"
                                      "\trepositoryformatversion = 0\n"
                                      "\tfilemode = true\n"
                                      "\tbare = false\n"
                                      "\ttrustctime = false\n"
                                      "[gc]\n"
                                      "\tauto = 0\n"
                                      "[user]\n"
                                      "\tname = skep job\n"
                                      "\temail = job@skep.invalid\n";

static void read_shallow(const struct snapshot *snapshot, struct buffer *out)
{
    auto_free char *path = path_join(snapshot->repository->common, "shallow");
    file_read(AT_FDCWD, path, 64 * MIB, out);
}

/* Everything that shapes the files. They are never synced, which the boot id makes safe: what a
 * power cut may have torn is not used again. */
static char *folder_for(const struct snapshot *snapshot, const char *state)
{
    auto_buffer struct buffer key = {0};
    buffer_format(&key, "2 %u:%u %s\n", snapshot->owner.host_uid, snapshot->owner.host_gid,
                  git_id_text(&snapshot->commit).hex);
    file_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", KIB, &key);
    read_shallow(snapshot, &key);
    strings_each (directory, &snapshot->repository->objects)
        buffer_format(&key, "objects %s%c", directory, '\0');
    strings_each (path, &snapshot->hidden)
        buffer_format(&key, "hidden %s%c", path, '\0');
    return format("%s/" SNAPSHOTS "/%.32s", state, digest_bytes(key.data, key.length).hex);
}

static int write_git_directory(const struct snapshot *snapshot, int files)
{
    static const char *const directories[] = {".git",          ".git/objects", ".git/objects/info",
                                              ".git/refs",     ".git/info",    ".git/refs/heads",
                                              ".git/refs/tags"};
    auto_buffer struct buffer alternates = {0};
    auto_buffer struct buffer excluded = {0};
    auto_buffer struct buffer shallow = {0};
    auto_free char *branch = format("%s\n", git_id_text(&snapshot->commit).hex);
    for (size_t i = 0; i < snapshot->objects.count; i++)
        buffer_format(&alternates, JOB_OBJECTS "/%zu\n", i);
    for (const char *const *name = contract_bookkeeping; *name; name++)
        buffer_format(&excluded, "/%s\n", *name);
    read_shallow(snapshot, &shallow);
    const char *const contents[][2] = {
        {".git/HEAD", "ref: refs/heads/main\n"},
        {".git/refs/heads/main", branch},
        {".git/config", git_config_text},
        {".git/info/exclude", buffer_text(&excluded)},
        {".git/objects/info/alternates", buffer_text(&alternates)},
        {".git/shallow", buffer_text(&shallow)},
    };
    for (size_t i = 0; i < LENGTH(directories); i++) {
        if (mkdirat(files, directories[i], 0755) < 0 ||
            give_to_job(&snapshot->owner, files, directories[i]) < 0)
            return -1;
    }
    for (size_t i = 0; i < LENGTH(contents); i++) {
        if (*contents[i][1] && (file_write_text(files, contents[i][0], contents[i][1]) < 0 ||
                                give_to_job(&snapshot->owner, files, contents[i][0]) < 0))
            return -1;
    }
    return 0;
}

struct survey {
    size_t entries;
    struct error *err;
};

/* Checks entries without keeping them: a small commit can expand to billions. */
static int survey_entry(const char *directory, const git_tree_entry *entry, void *context)
{
    struct survey *survey = context;
    const char *name = git_tree_entry_name(entry);
    int depth = 0;
    for (const char *at = directory; *at; at++)
        depth += *at == '/';
    if (++survey->entries > TREE_MOST_ENTRIES || depth > TREE_DEEPEST)
        error_set(survey->err, "the tree has more than %d entries or %d levels", TREE_MOST_ENTRIES,
                  TREE_DEEPEST);
    else if (!git_name_is_valid(name, git_mode(entry)))
        error_set(survey->err, "the tree holds a path that git forbids: %s%s", directory, name);
    else
        return 0;
    return GIT_EUSER;
}

static int write_files(const struct snapshot *snapshot, int files, struct buffer *notes,
                       struct error *err)
{
    auto_git(repository) *objects = NULL;
    auto_git(tree) *tree = NULL;
    auto_git(index) *index = NULL;
    auto_free char *index_path = path_join(snapshot->files, CHECKOUT_INDEX);
    if (objects_open(&objects, &snapshot->objects, err) < 0)
        return -1;
    int walked = git_tree_lookup(&tree, objects, &snapshot->tree);
    if (walked == 0)
        walked = git_tree_walk(tree, GIT_TREEWALK_PRE, survey_entry, &(struct survey){0, err});
    if (walked == GIT_EUSER)
        return -1;
    if (walked < 0 || git_index_open(&index, index_path) < 0 ||
        git_index_read_tree(index, tree) < 0)
        return error_git(err, "cannot read its tree");

    /* Older than the index and than any edit, so git trusts the one and notices the other. */
    const struct timespec mtime = {.tv_sec = time(NULL) - 2};
    struct checkout checkout = {.objects = objects,
                                .owner = &snapshot->owner,
                                .hidden = &snapshot->hidden,
                                .mtime = &mtime};
    checkout_mark_left_out(index, tree, &snapshot->hidden);
    if (checkout_write(&checkout, files, NULL, tree, err) < 0 ||
        checkout_save_index(index, &snapshot->owner, files, err) < 0)
        return -1;
    if (checkout.submodules)
        buffer_format(notes, "the job sees %zu submodule%s as empty\n", checkout.submodules,
                      plural(checkout.submodules));
    if (checkout.lfs_pointers)
        buffer_format(notes, "the job sees pointers in place of %zu Git LFS file%s\n",
                      checkout.lfs_pointers, plural(checkout.lfs_pointers));
    return 0;
}

static void list_objects(struct snapshot *snapshot, const char *fetched)
{
    strings_free(&snapshot->objects);
    strings_add_all(&snapshot->objects, &snapshot->repository->objects);
    if (file_exists(AT_FDCWD, fetched))
        strings_add(&snapshot->objects, fetched);
}

static int build(struct snapshot *snapshot, const char *fetched, struct error *err)
{
    int folder = snapshot->lock;
    auto_close int turn = openat(folder, "building", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (turn < 0 || flock(turn, LOCK_EX) < 0)
        return error_errno(err, "cannot lock its folder");
    if (file_exists(folder, "ready"))
        return 0;
    if (repository_fetch_missing(snapshot->repository, &snapshot->commit, fetched, err) < 0)
        return -1;
    list_objects(snapshot, fetched);

    auto_close int files = -1;
    if (tree_remove(folder, "files") < 0 || mkdirat(folder, "files", 0755) < 0 ||
        (files = directory_open(folder, "files")) < 0 ||
        give_to_job(&snapshot->owner, files, "") < 0 || write_git_directory(snapshot, files) < 0)
        return error_errno(err, "cannot write %s", snapshot->files);
    auto_buffer struct buffer notes = {0};
    if (write_files(snapshot, files, &notes, err) < 0) {
        tree_remove(folder, "files");
        return -1;
    }
    if (file_write_text(folder, "notes", buffer_text(&notes)) < 0 ||
        renameat(folder, "notes", folder, "ready") < 0)
        return error_errno(err, "cannot finish %s", snapshot->files);
    return 0;
}

/* A sweep may remove the folder between our opening it and getting the lock. */
static int lock_folder(struct snapshot *snapshot, const char *folder, struct error *err)
{
    struct stat locked, named;
    do {
        close_at(&snapshot->lock);
        if (directory_make(AT_FDCWD, folder, 0700) < 0)
            return error_errno(err, "cannot create %s", folder);
        if ((snapshot->lock = directory_open(AT_FDCWD, folder)) < 0 && errno == ENOENT)
            continue;
        if (flock(snapshot->lock, LOCK_SH) < 0 || fstat(snapshot->lock, &locked) < 0)
            return error_errno(err, "cannot lock %s", folder);
    } while (snapshot->lock < 0 || stat(folder, &named) < 0 || named.st_ino != locked.st_ino);
    return 0;
}

int snapshot_acquire(struct snapshot *snapshot, const char *state, struct error *err)
{
    auto_free char *folder = folder_for(snapshot, state);
    auto_free char *fetched = path_join(folder, "fetched");
    snapshot->files = path_join(folder, "files");
    if (lock_folder(snapshot, folder, err) < 0)
        return -1;
    if (!file_exists(snapshot->lock, "ready") && build(snapshot, fetched, err) < 0)
        return error_context(err, "cannot check out %.12s", git_id_text(&snapshot->commit).hex);
    auto_buffer struct buffer notes = {0};
    if (file_read(snapshot->lock, "ready", MIB, &notes) < 0)
        return error_errno(err, "cannot read %s/ready", folder);
    strings_split(&snapshot->notes, buffer_text(&notes), '\n');
    list_objects(snapshot, fetched);
    return 0;
}

void snapshot_release(struct snapshot *snapshot)
{
    close_at(&snapshot->lock);
    free_at(&snapshot->files);
    strings_free(&snapshot->hidden);
    strings_free(&snapshot->objects);
    strings_free(&snapshot->notes);
}

void snapshot_attach_objects(const struct snapshot *snapshot, struct job *job)
{
    for (size_t i = 0; i < snapshot->objects.count; i++) {
        auto_free char *target = format(JOB_OBJECTS "/%zu", i);
        auto_free char *alternates = path_join(snapshot->objects.items[i], "info/alternates");
        job_attach(job, snapshot->objects.items[i], target)->borrowed =
            i < snapshot->repository->objects.count;
        /* It names host paths, and the job's own list already has them all. */
        if (file_exists(AT_FDCWD, alternates))
            strings_add(&job->grants.hide, alternates);
    }
}

int snapshots_sweep(const char *state, struct error *err)
{
    auto_free char *cache = path_join(state, SNAPSHOTS);
    auto_strings struct strings names = {0};
    if (directory_list(AT_FDCWD, cache, SIZE_MAX, &names) < 0 && errno != ENOENT)
        return error_errno(err, "cannot list %s", cache);
    int removed = 0;
    strings_each (name, &names) {
        auto_free char *folder = path_join(cache, name);
        auto_close int lock = directory_open(AT_FDCWD, folder);
        struct stat status;
        if (flock(lock, LOCK_EX | LOCK_NB) < 0 || fstat(lock, &status) < 0 || status.st_nlink == 0)
            continue;
        /* "ready" goes first, so that half a snapshot is never taken for a whole one. */
        if (tree_remove(lock, "ready") < 0 || tree_remove(AT_FDCWD, folder) < 0)
            return error_errno(err, "cannot remove %s", folder);
        removed++;
    }
    return removed;
}
