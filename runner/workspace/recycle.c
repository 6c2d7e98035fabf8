#include "runner/workspace/recycle.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/file.h"
#include "runner/workspace/cache.h"
#include "runner/workspace/index.h"
#include "runner/workspace/objects.h"

#define MOST_TRIED 8
/* Taking an entry costs its own commit as much again, if that is run once more. */
#define ENTRIES_FOR_EACH_CHANGE 10

void leftover_free(struct leftover *leftover)
{
    buffer_free(&leftover->index);
}

int recycle_offer(const struct snapshot *snapshot, size_t entries)
{
    auto_free char *text = format("%s %zu\n", git_id_text(&snapshot->tree).hex, entries);
    return entries > TREE_MOST_ENTRIES / 2 ? 0
                                           : file_write_text(snapshot->lock, RECYCLE_OFFER, text);
}

struct comparison {
    git_repository *objects;
    size_t left; /* of the changes that may still be found */
};

static bool is_near(struct comparison *comparison, const git_tree *old, const git_tree *new,
                    int depth);

static bool is_small_change(struct comparison *comparison, const git_tree_entry *old,
                            const git_tree_entry *new, int depth)
{
    auto_error struct error unreadable = {0};
    auto_git(tree) *old_tree = NULL;
    auto_git(tree) *new_tree = NULL;
    const char *name = git_tree_entry_name(new ? new : old);
    if (git_same(old, new))
        return true;
    /* Attributes reach every file below them. A bad name is for a whole checkout to report. */
    return comparison->left-- && depth < TREE_DEEPEST && !text_is(name, ".gitattributes") &&
           (!new || git_name_is_valid(name, git_mode(new))) &&
           git_subtree(&old_tree, comparison->objects, old, &unreadable) == 0 &&
           git_subtree(&new_tree, comparison->objects, new, &unreadable) == 0 &&
           is_near(comparison, old_tree, new_tree, depth + 1);
}

static bool is_near(struct comparison *comparison, const git_tree *old, const git_tree *new,
                    int depth)
{
    if (!git_is_in_order(new))
        return false;
    for (size_t i = 0; i < git_count(new); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(new, i);
        if (!is_small_change(comparison, git_entry(old, git_tree_entry_name(entry)), entry, depth))
            return false;
    }
    for (size_t i = 0; i < git_count(old); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(old, i);
        if (!git_entry(new, git_tree_entry_name(entry)) &&
            !is_small_change(comparison, entry, NULL, depth))
            return false;
    }
    return true;
}

static bool suits(const struct snapshot *snapshot, git_repository *objects, int entry,
                  git_oid *tree)
{
    auto_buffer struct buffer offer = {0};
    auto_git(tree) *old = NULL;
    auto_git(tree) *new = NULL;
    if (file_read(entry, RECYCLE_OFFER, KIB, &offer) < 0 || offer.length <= GIT_OID_HEXSZ ||
        git_oid_fromstrn(tree, offer.data, GIT_OID_HEXSZ) < 0 ||
        git_tree_lookup(&old, objects, tree) < 0 ||
        git_tree_lookup(&new, objects, &snapshot->tree) < 0)
        return false;
    size_t entries = strtoul(offer.data + (size_t)GIT_OID_HEXSZ, NULL, 10);
    struct comparison comparison = {objects, entries / ENTRIES_FOR_EACH_CHANGE};
    return comparison.left && is_near(&comparison, old, new, 0);
}

static bool take_from(const struct snapshot *snapshot, git_repository *objects, const char *folder,
                      struct leftover *leftover)
{
    auto_close int entry = cache_seize(folder);
    if (entry < 0 || !file_exists(entry, "ready") ||
        !suits(snapshot, objects, entry, &leftover->tree) ||
        index_copy(entry, "files/" CHECKOUT_INDEX, &leftover->index) < 0 ||
        tree_remove(entry, "ready") < 0)
        return false;
    bool moved = tree_remove(entry, "files/.git") == 0 &&
                 renameat(entry, "files", snapshot->lock, "files") == 0;
    tree_remove(AT_FDCWD, folder);
    return moved;
}

void recycle_take(const struct snapshot *snapshot, const char *state, const char *family,
                  struct leftover *leftover)
{
    auto_error struct error ignored = {0};
    auto_strings struct strings folders = {0};
    auto_git(repository) *objects = NULL;
    if (cache_list_recent(state, CACHE_SNAPSHOTS, family, &folders, &ignored) < 0 ||
        !folders.count || objects_open(&objects, &snapshot->objects, &ignored) < 0)
        return;
    for (size_t i = 0; i < folders.count && i < MOST_TRIED; i++) {
        if (take_from(snapshot, objects, folders.items[i], leftover))
            return;
        leftover_free(leftover);
    }
}
