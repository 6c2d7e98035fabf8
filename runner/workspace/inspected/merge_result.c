/* Writing the tree of a merge, which is ours with the paths at which the result differs. */
#include <string.h>

#include "runner/workspace/inspected/merge.h"

/* The slots within one directory. Their own names start at `offset` in each path. */
struct range {
    const struct slot *first, *end;
    size_t offset;
};

static int keep_blob(const struct merger *merger, const struct slot *slot, struct error *err)
{
    auto_buffer struct buffer content = {0};
    git_oid id;
    if (!slot->result.mode || slot->result.mode == GIT_FILEMODE_COMMIT)
        return 0;
    if (git_read_blob(merger->objects, &slot->result.id, slot->path, &content, err) < 0)
        return -1;
    if (git_blob_create_from_buffer(&id, merger->own, buffer_text(&content), content.length) < 0)
        return error_git(err, "cannot store %s", slot->path);
    return 0;
}

static int write_directory(struct merger *merger, const git_tree *ours, struct range range,
                           struct version *result, struct error *err);

/* `range` has the slots of one name: that of a file, those below a directory, or both. */
static int write_name(struct merger *merger, const git_tree_entry *ours, struct range range,
                      size_t length, struct version *result, struct error *err)
{
    struct version file = {0}, directory = {0};
    auto_git(tree) *below = NULL;
    auto_free char *path = copy_span(range.first->path, range.offset + length);
    if (ours)
        *(git_mode(ours) == GIT_FILEMODE_TREE ? &directory : &file) =
            (struct version){git_mode(ours), *git_tree_entry_id(ours)};
    if (text_is(range.first->path, path)) {
        if (keep_blob(merger, range.first, err) < 0)
            return -1;
        file = range.first++->result;
    }
    range.offset += length + 1;
    if (range.first < range.end && (git_subtree(&below, merger->objects, ours, err) < 0 ||
                                    write_directory(merger, below, range, &directory, err) < 0))
        return -1;
    if (file.mode && directory.mode)
        strings_add(&merger->conflicts, path);
    *result = directory.mode ? directory : file;
    return 0;
}

static bool has_name(const struct slot *slot, size_t offset, const char *name)
{
    const char *own = slot->path + offset;
    return text_starts(own, name) && strcspn(own, "/") == strlen(name);
}

/* The mode is 0 if it is left empty, and then only the top one is stored. */
static int write_directory(struct merger *merger, const git_tree *ours, struct range range,
                           struct version *result, struct error *err)
{
    auto_git(treebuilder) *builder = NULL;
    if (git_treebuilder_new(&builder, merger->own, ours) < 0)
        return error_git(err, "cannot start a tree");
    for (struct range part = range; part.first < range.end; part.first = part.end) {
        const char *start = part.first->path + range.offset;
        auto_free char *name = copy_span(start, strcspn(start, "/"));
        const git_tree_entry *entry = git_entry(ours, name);
        struct version merged;
        for (part.end = part.first; part.end < range.end && has_name(part.end, range.offset, name);)
            part.end++;
        if (write_name(merger, entry, part, strlen(name), &merged, err) < 0)
            return -1;
        if (merged.mode ? git_treebuilder_insert(NULL, builder, name, &merged.id, merged.mode) < 0
                        : entry && git_treebuilder_remove(builder, name) < 0)
            return error_git(err, "cannot store %s", part.first->path);
    }
    result->mode = git_treebuilder_entrycount(builder) ? GIT_FILEMODE_TREE : 0;
    if ((result->mode || !range.offset) && git_treebuilder_write(&result->id, builder) < 0)
        return error_git(err, "cannot store a tree");
    return 0;
}

int merge_write_result(struct merger *merger, git_oid *tree, struct error *err)
{
    auto_free struct slot *changed = allocate(merger->slots.count + 1, sizeof(*changed));
    struct slot *end = changed;
    struct version top = {0};
    array_each (slot, &merger->slots) {
        if (!version_same(slot->result, slot->before))
            *end++ = *slot;
    }
    if (write_directory(merger, merger->ours, (struct range){changed, end, 0}, &top, err) < 0)
        return -1;
    *tree = top.id;
    return 0;
}
