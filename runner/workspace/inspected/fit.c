/* Whether a set-up would have observed the same of one tree as it did of another. */
#include "common/path.h"
#include "runner/workspace/change/trees.h"
#include "runner/workspace/git/fields.h"
#include "runner/workspace/git/objects.h"
#include "runner/workspace/inspected/given.h"
#include "runner/workspace/inspected/operations.h"

#define EMPTY_BLOB "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"

static const char content_uses[] = {TRACE_READ, TRACE_WROTE, TRACE_TOOK, '\0'};
/* Only an empty directory can be removed. */
static const char listing_uses[] = {TRACE_LISTED, TRACE_WROTE, '\0'};

struct comparison {
    git_repository *objects;
    const struct trace *trace;
    const struct strings *excused;
    struct fit fit;
};

/* A directory, and since when the set-up has known these things of it. */
struct level {
    const char *path;
    int64_t names, all_names, all_content;
    int depth;
};

static int64_t earlier(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

static bool is_empty(const git_tree_entry *entry)
{
    return git_oid_streq(git_tree_entry_id(entry), EMPTY_BLOB) == 0;
}

/* When the set-up first observed something that tells two differing entries apart. */
static int64_t first_sight(const struct trace *trace, const struct level *level, const char *path,
                           const git_tree_entry *old, const git_tree_entry *new)
{
    if (git_mode(old) == GIT_FILEMODE_TREE && git_mode(new) == GIT_FILEMODE_TREE)
        return TRACE_NEVER;
    int64_t first = level->all_content;
    /* It decides how the files around it are checked out. */
    if (text_is(path_name(path), ".gitattributes"))
        first = earlier(first, trace_first_beneath(trace, level->path));
    if (git_is_file(old) && git_is_file(new)) {
        bool looks_alike = git_mode(old) == git_mode(new) && is_empty(old) == is_empty(new);
        return earlier(first, trace_first(trace, path, looks_alike ? content_uses : TRACE_ANY));
    }
    first = earlier(first, trace_first(trace, path, TRACE_ANY));
    if (git_mode(old) != git_mode(new))
        first = earlier(first, level->names);
    /* What was absent beneath a new file is still absent, and a new directory gets its turn. */
    if (old || !(git_is_file(new) || git_mode(new) == GIT_FILEMODE_TREE))
        first = earlier(first, trace_first_beneath(trace, path));
    return first;
}

static int compare_level(struct comparison *comparison, struct level level, const git_tree *old,
                         const git_tree *new, struct error *err);

static int compare_entry(struct comparison *comparison, const struct level *level,
                         const git_tree_entry *old, const git_tree_entry *new, struct error *err)
{
    struct fit *fit = &comparison->fit;
    auto_free char *path = path_join(level->path, git_tree_entry_name(old ? old : new));
    if (strings_has(comparison->excused, path))
        return 0;
    int64_t first = first_sight(comparison->trace, level, path, old, new);
    if (first < fit->until) {
        fit->until = first;
        replace_text(&fit->path, copy_text(path));
    }
    auto_git(tree) *old_tree = NULL;
    auto_git(tree) *new_tree = NULL;
    if (git_subtree(&old_tree, comparison->objects, old, err) < 0 ||
        git_subtree(&new_tree, comparison->objects, new, err) < 0)
        return -1;
    struct level inner = *level;
    inner.path = path;
    inner.depth++;
    return old_tree || new_tree ? compare_level(comparison, inner, old_tree, new_tree, err) : 0;
}

static int compare_level(struct comparison *comparison, struct level level, const git_tree *old,
                         const git_tree *new, struct error *err)
{
    const struct trace *trace = comparison->trace;
    if (level.depth > TREE_DEEPEST)
        return error_set(err, "the tree has more than %d levels", TREE_DEEPEST);
    level.all_content =
        earlier(level.all_content, trace_first(trace, level.path, TRACE_USES(TRACE_TOOK)));
    level.all_names =
        earlier(level.all_names, trace_first(trace, level.path, TRACE_USES(TRACE_INDEXED)));
    level.names = earlier(level.all_names, trace_first(trace, level.path, listing_uses));
    for (size_t i = 0; i < git_count(old); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(old, i);
        const git_tree_entry *after = git_entry(new, git_tree_entry_name(entry));
        if (!git_same(entry, after) && compare_entry(comparison, &level, entry, after, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < git_count(new); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(new, i);
        if (!git_entry(old, git_tree_entry_name(entry)) &&
            compare_entry(comparison, &level, NULL, entry, err) < 0)
            return -1;
    }
    return 0;
}

int operation_fit(struct operation_call *call, struct error *err)
{
    auto_strings struct strings directories = {0};
    auto_strings struct strings excused = {0};
    cleanup(trace_free) struct trace trace = {0};
    message_take_strings(&call->request, SIZE_MAX, &directories);
    const git_oid old_id = message_take_id(&call->request);
    const git_oid new_id = message_take_id(&call->request);
    given_take_trace(&trace, &call->request);
    message_take_strings(&call->request, SIZE_MAX, &excused);
    auto_git(repository) *objects = NULL;
    auto_git(tree) *new = NULL;
    auto_git(tree) *old = NULL;
    if (message_finish(&call->request, err) < 0 ||
        objects_open_tree(&objects, &new, &directories, &new_id, err) < 0)
        return -1;
    struct comparison comparison = {objects, &trace, &excused, {.until = TRACE_NEVER}};
    const struct level top = {"", TRACE_NEVER, TRACE_NEVER, TRACE_NEVER, 0};
    /* A layer can outlive the objects of its tree. */
    auto_error struct error unreadable = {0};
    if (objects_read_tree(&old, objects, &old_id, &unreadable) < 0 ||
        compare_level(&comparison, top, old, new, &unreadable) < 0)
        comparison.fit.until = 0;
    message_put_number(&call->answer, comparison.fit.until);
    message_put_text(&call->answer, comparison.fit.path);
    free_at(&comparison.fit.path);
    return 0;
}

int operation_find_run(struct operation_call *call, struct error *err)
{
    auto_strings struct strings paths = {0};
    cleanup(trace_free) struct trace trace = {0};
    given_take_trace(&trace, &call->request);
    message_take_strings(&call->request, SIZE_MAX, &paths);
    if (message_finish(&call->request, err) < 0)
        return -1;
    message_put_flag(&call->answer, trace_first(&trace, "", TRACE_USES(TRACE_TOOK)) == 0);
    strings_each (path, &paths)
        message_put_flag(&call->answer,
                         trace_first(&trace, path, TRACE_USES(TRACE_RAN)) != TRACE_NEVER);
    return 0;
}
