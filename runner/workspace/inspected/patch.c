/* Comparing two trees, as change/patch.h describes it. */
#include <string.h>

#include "common/file.h"
#include "common/path.h"
#include "policy/landing.h"
#include "policy/risk/context.h"
#include "runner/workspace/change/capture.h"
#include "runner/workspace/change/patch.h"
#include "runner/workspace/git/fields.h"
#include "runner/workspace/git/objects.h"
#include "runner/workspace/inspected/comparison.h"
#include "runner/workspace/inspected/operations.h"
#include "runner/workspace/storage/lfs.h"

#define KIND_BITS 0170000
/* Comparing costs about 100 bytes a line. */
#define MOST_LINES_COMPARED 500000

#define PART_SIZE (256 * KIB)

struct differ {
    struct operation_call *call;
    git_repository *objects;
    struct comparison comparison;
    struct risk_context *contexts; /* one for each path that differs */
    struct strings hidden;
    bool judges_versions, sends_content;
    char *lfs_store;     /* of the new content; may be NULL */
    struct message part; /* not yet sent */
    size_t added, removed;
};

static void differ_free(struct differ *differ)
{
    comparison_free(&differ->comparison);
    free_at(&differ->contexts);
    repository_release(&differ->objects);
    strings_free(&differ->hidden);
    free_at(&differ->lfs_store);
    message_free(&differ->part);
}

/* Starts an item, whose fields are to follow. */
static int begin_item(struct differ *differ, enum patch_item item, struct error *err)
{
    if (differ->part.bytes.length >= PART_SIZE &&
        operation_send_part(differ->call, &differ->part, err) < 0)
        return -1;
    message_put_number(&differ->part, item);
    return 0;
}

static int send_bytes(struct differ *differ, enum patch_item item, const struct buffer *bytes,
                      struct error *err)
{
    for (size_t at = 0; at < bytes->length; at += PART_SIZE) {
        size_t left = bytes->length - at;
        if (begin_item(differ, item, err) < 0)
            return -1;
        message_put_bytes(&differ->part, bytes->data + at, left < PART_SIZE ? left : PART_SIZE);
    }
    return 0;
}

/* One side of a changed path; mode 0 where it is absent. */
struct side {
    unsigned mode;
    git_oid id;
    struct buffer content;
};

static void side_free(struct side *side)
{
    buffer_free(&side->content);
}

static int side_load(struct side *side, const struct differ *differ, const git_tree_entry *entry,
                     const char *path, struct error *err)
{
    if (!entry || git_mode(entry) == GIT_FILEMODE_TREE)
        return 0;
    side->mode = git_mode(entry);
    side->id = *git_tree_entry_id(entry);
    if (side->mode != GIT_FILEMODE_COMMIT)
        return git_read_blob(differ->objects, &side->id, path, &side->content, err);
    buffer_format(&side->content, "Subproject commit %s\n", git_id_text(&side->id).hex);
    return 0;
}

/* Git's spelling of a path: in quotes, with escapes, unless it is plain ASCII. A directory whose
 * name ends in a space needs them too, or git apply cannot split the header. */
static char *quote_path(const char *prefix, const char *path)
{
    auto_buffer struct buffer escaped = {0};
    for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
        if (*at == '"' || *at == '\\')
            buffer_format(&escaped, "\\%c", *at);
        else if (*at >= '\a' && *at <= '\r')
            buffer_format(&escaped, "\\%c", "abtnvfr"[*at - '\a']);
        else if (*at < 0x20 || *at >= 0x7f)
            buffer_format(&escaped, "\\%03o", *at);
        else
            buffer_add_byte(&escaped, (char)*at);
    }
    const char *quote = escaped.length == strlen(path) && !strstr(path, " /") ? "" : "\"";
    return format("%s%s%s%s", quote, prefix, buffer_text(&escaped), quote);
}

static size_t count_lines(const struct buffer *content)
{
    size_t lines = 0;
    for (size_t i = 0; i < content->length; i++)
        lines += content->data[i] == '\n' || i + 1 == content->length;
    return lines;
}

static void add_lines(struct buffer *body, char mark, const struct buffer *content)
{
    for (size_t at = 0; at < content->length;) {
        const char *line = content->data + at, *end = memchr(line, '\n', content->length - at);
        size_t length = end ? (size_t)(end - line) + 1 : content->length - at;
        buffer_add_byte(body, mark);
        buffer_add(body, line, length);
        buffer_add_text(body, end ? "" : "\n\\ No newline at end of file\n");
        at += length;
    }
}

/* Text with too many lines is replaced whole. As a binary patch, it could hide from review. */
static bool add_replacement(struct buffer *body, const struct buffer *old, const struct buffer *new,
                            struct differ *differ)
{
    size_t removed = count_lines(old), added = count_lines(new);
    if (removed + added <= MOST_LINES_COMPARED || content_is_binary(old->data, old->length) ||
        content_is_binary(new->data, new->length))
        return false;
    buffer_format(body, "@@ -%d,%zu +%d,%zu @@\n", removed > 0, removed, added > 0, added);
    add_lines(body, '-', old);
    add_lines(body, '+', new);
    differ->removed += removed;
    differ->added += added;
    return true;
}

/* The hunks, or the binary block, without libgit2's header: that is wrong for some files. */
static int add_body(struct buffer *body, const struct side *old, const struct side *new,
                    struct differ *differ)
{
    if (add_replacement(body, &old->content, &new->content, differ))
        return 0;
    git_diff_options options = {.version = GIT_DIFF_OPTIONS_VERSION,
                                .flags = GIT_DIFF_SHOW_BINARY | GIT_DIFF_INDENT_HEURISTIC,
                                .context_lines = 3};
    auto_git(patch) *patch = NULL;
    cleanup(git_buf_dispose) git_buf text = {0};
    size_t added = 0, removed = 0;
    if (git_patch_from_buffers(&patch, buffer_text(&old->content), old->content.length, "f",
                               buffer_text(&new->content), new->content.length, "f",
                               &options) < 0 ||
        git_patch_to_buf(&text, patch) < 0 ||
        git_patch_line_stats(NULL, &added, &removed, patch) < 0)
        return -1;
    differ->added += added;
    differ->removed += removed;
    for (const char *line = text.size ? text.ptr : NULL; line; line = strchr(line + 1, '\n')) {
        if (text_starts(line, "\n@@ ") || text_starts(line, "\nGIT binary patch\n")) {
            buffer_add(body, line + 1, text.size - (size_t)(line + 1 - text.ptr));
            break;
        }
    }
    return 0;
}

static void add_header(struct buffer *out, const char *path, const struct side *old,
                       const struct side *new, bool hunks)
{
    auto_free char *from = quote_path("a/", path);
    auto_free char *to = quote_path("b/", path);
    buffer_format(out, "diff --git %s %s\n", from, to);
    if (!old->mode)
        buffer_format(out, "new file mode %o\n", new->mode);
    else if (!new->mode)
        buffer_format(out, "deleted file mode %o\n", old->mode);
    else if (old->mode != new->mode)
        buffer_format(out, "old mode %o\nnew mode %o\n", old->mode, new->mode);
    if (git_oid_equal(&old->id, &new->id))
        return;
    buffer_format(out, "index %s..%s", git_id_text(&old->id).hex, git_id_text(&new->id).hex);
    if (old->mode == new->mode)
        buffer_format(out, " %o", old->mode);
    buffer_add_byte(out, '\n');
    /* The tab tells patch(1) where a name with spaces ends. */
    const char *end = strchr(path, ' ') ? "\t" : "";
    if (hunks)
        buffer_format(out, "--- %s%s\n+++ %s%s\n", old->mode ? from : "/dev/null",
                      old->mode ? end : "", new->mode ? to : "/dev/null", new->mode ? end : "");
}

static int write_entry(struct differ *differ, const char *path, const struct side *old,
                       const struct side *new, struct error *err)
{
    auto_buffer struct buffer header = {0};
    auto_buffer struct buffer body = {0};
    if (!git_oid_equal(&old->id, &new->id) && add_body(&body, old, new, differ) < 0)
        return error_git(err, "cannot compare the two versions of %s", path);
    add_header(&header, path, old, new, text_starts(buffer_text(&body), "@@"));
    if (send_bytes(differ, PATCH_TEXT, &header, err) < 0)
        return -1;
    return send_bytes(differ, PATCH_TEXT, &body, err);
}

/* The supervisor searches it for secrets, which it does not tell us. */
static int send_content(struct differ *differ, const struct buffer *content, struct error *err)
{
    struct lfs_pointer pointer;
    auto_buffer struct buffer named = {0};
    bool points = differ->lfs_store && lfs_parse(content->data, content->length, &pointer);
    auto_close int fd = points ? lfs_open(differ->lfs_store, &pointer) : -1;
    if (send_bytes(differ, PATCH_CONTENT, content, err) < 0)
        return -1;
    if (fd >= 0 && read_all(fd, CAPTURE_FILE_LIMIT, &named) < 0)
        return begin_item(differ, PATCH_UNREADABLE, err);
    return send_bytes(differ, PATCH_CONTENT, &named, err);
}

static int send_change(struct differ *differ, const struct change *change, struct error *err)
{
    cleanup(risks_free) struct risks risks = {0};
    struct risk_context *context =
        &differ->contexts[strings_place(&differ->comparison.changed, change->path)];
    find_conflict_markers(&differ->comparison.question, change, context);
    risks_assess(&risks, change, *context);
    array_each (risk, &risks) {
        if (begin_item(differ, PATCH_RISK, err) < 0)
            return -1;
        message_put_text(&differ->part, risk->kind->name);
        message_put_text(&differ->part, risk->path);
    }
    if (begin_item(differ, PATCH_FILE, err) < 0)
        return -1;
    message_put_text(&differ->part, change->path);
    message_put_flag(&differ->part, differ->judges_versions && change_only_bumps_versions(change));
    return 0;
}

static int diff_files(struct differ *differ, const char *path, const git_tree_entry *before,
                      const git_tree_entry *after, struct error *err)
{
    const struct side none = {0};
    cleanup(side_free) struct side old = {0};
    cleanup(side_free) struct side new = {0};
    if (side_load(&old, differ, before, path, err) < 0 ||
        side_load(&new, differ, after, path, err) < 0)
        return -1;
    if (!old.mode && !new.mode)
        return 0;
    struct change change = {path,
                            old.mode,
                            new.mode,
                            old.mode ? buffer_text(&old.content) : NULL,
                            old.content.length,
                            new.mode ? buffer_text(&new.content) : NULL,
                            new.content.length};
    if (send_change(differ, &change, err) < 0 ||
        (differ->sends_content && send_content(differ, &new.content, err) < 0))
        return -1;
    if (!old.mode || !new.mode || (old.mode & KIND_BITS) == (KIND_BITS & new.mode))
        return write_entry(differ, path, &old, &new, err);
    /* A file that becomes a link, or the reverse, is a removal and an addition. */
    if (write_entry(differ, path, &old, &none, err) < 0)
        return -1;
    return write_entry(differ, path, &none, &new, err);
}

/* Equal subtrees are never opened, so the cost follows the change. */
static int diff_trees(struct differ *differ, const char *directory, const git_tree *old,
                      const git_tree *new, struct error *err)
{
    auto_strings struct strings names = {0};
    list_differing(old, new, &names);
    strings_each (name, &names) {
        const git_tree_entry *before = git_entry(old, name), *after = git_entry(new, name);
        auto_free char *path = path_join(directory, name);
        auto_git(tree) *old_tree = NULL;
        auto_git(tree) *new_tree = NULL;
        if (strings_has_sorted(&differ->hidden, path)) {
            if (begin_item(differ, PATCH_SKIPPED, err) < 0)
                return -1;
            message_put_text(&differ->part, path);
            continue;
        }
        if (diff_files(differ, path, before, after, err) < 0 ||
            git_subtree(&old_tree, differ->objects, before, err) < 0 ||
            git_subtree(&new_tree, differ->objects, after, err) < 0 ||
            diff_trees(differ, path, old_tree, new_tree, err) < 0)
            return -1;
    }
    return 0;
}

int operation_patch(struct operation_call *call, struct error *err)
{
    struct message *request = &call->request;
    cleanup(differ_free) struct differ differ = {.call = call};
    struct comparison *comparison = &differ.comparison;
    auto_strings struct strings directories = {0}, hooks = {0};
    message_take_strings(request, SIZE_MAX, &directories);
    const git_oid old_id = message_take_id(request);
    const git_oid new_id = message_take_id(request);
    comparison->question.pin.command = message_take_text_or_null(request);
    comparison->question.pin.directory = message_take_text_or_null(request);
    message_take_strings(request, SIZE_MAX, &comparison->patterns);
    message_take_strings(request, SIZE_MAX, &hooks);
    message_take_strings(request, SIZE_MAX, &differ.hidden);
    differ.judges_versions = message_take_flag(request);
    differ.sends_content = message_take_flag(request);
    const char *own_objects = message_take_text_or_null(request);
    differ.lfs_store = own_objects ? path_join(own_objects, LFS_STORE) : NULL;
    if (message_finish(request, err) < 0 || objects_open(&differ.objects, &directories, err) < 0)
        return -1;
    if (comparison_open(comparison, differ.objects, &old_id, &new_id, err) < 0)
        return -1;
    differ.contexts = risk_contexts(&comparison->question, &hooks);
    if (diff_trees(&differ, "", comparison->base.top, comparison->change.top, err) < 0 ||
        operation_send_part(call, &differ.part, err) < 0)
        return -1;
    message_put_number(&call->answer, (int64_t)differ.added);
    message_put_number(&call->answer, (int64_t)differ.removed);
    return 0;
}
