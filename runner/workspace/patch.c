#include "runner/workspace/patch.h"

#include <string.h>

#include "common/file.h"
#include "common/path.h"

#define KIND_BITS 0170000
/* Comparing costs about 100 bytes a line. */
#define MOST_LINES_COMPARED 500000

struct differ {
    git_repository *objects;
    struct patch_output *output;
};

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
                            struct patch_output *output)
{
    size_t removed = count_lines(old), added = count_lines(new);
    if (removed + added <= MOST_LINES_COMPARED || content_is_binary(old->data, old->length) ||
        content_is_binary(new->data, new->length))
        return false;
    buffer_format(body, "@@ -%d,%zu +%d,%zu @@\n", removed > 0, removed, added > 0, added);
    add_lines(body, '-', old);
    add_lines(body, '+', new);
    output->removed += removed;
    output->added += added;
    return true;
}

/* The hunks, or the binary block, without libgit2's header: that is wrong for some files. */
static int add_body(struct buffer *body, const struct side *old, const struct side *new,
                    struct patch_output *output)
{
    if (add_replacement(body, &old->content, &new->content, output))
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
    output->added += added;
    output->removed += removed;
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

static int write_entry(const struct differ *differ, const char *path, const struct side *old,
                       const struct side *new, struct error *err)
{
    auto_buffer struct buffer header = {0};
    auto_buffer struct buffer body = {0};
    if (!git_oid_equal(&old->id, &new->id) && add_body(&body, old, new, differ->output) < 0)
        return error_git(err, "cannot compare the two versions of %s", path);
    add_header(&header, path, old, new, text_starts(buffer_text(&body), "@@"));
    if (write_all(differ->output->fd, header.data, header.length) < 0 ||
        write_all(differ->output->fd, body.data, body.length) < 0)
        return error_errno(err, "cannot write the patch");
    return 0;
}

static int diff_files(const struct differ *differ, const char *path, const git_tree_entry *before,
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
    strings_add(differ->output->changed, path);
    risks_assess(differ->output->risks, &change, differ->output->pin);
    if (differ->output->observe)
        differ->output->observe(differ->output->context, &change);
    if (!old.mode || !new.mode || (old.mode & KIND_BITS) == (KIND_BITS & new.mode))
        return write_entry(differ, path, &old, &new, err);
    /* A file that becomes a link, or the reverse, is a removal and an addition. */
    if (write_entry(differ, path, &old, &none, err) < 0)
        return -1;
    return write_entry(differ, path, &none, &new, err);
}

static void list_differing(const git_tree *tree, const git_tree *other, struct strings *names)
{
    for (size_t i = 0; i < git_count(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        if (!git_same(entry, git_entry(other, git_tree_entry_name(entry))))
            strings_add(names, git_tree_entry_name(entry));
    }
}

/* Equal subtrees are never opened, so the cost follows the change. */
static int diff_trees(const struct differ *differ, const char *directory, const git_tree *old,
                      const git_tree *new, struct error *err)
{
    auto_strings struct strings names = {0};
    list_differing(old, new, &names);
    list_differing(new, old, &names);
    strings_sort(&names);
    strings_each (name, &names) {
        const git_tree_entry *before = git_entry(old, name), *after = git_entry(new, name);
        /* Only where a tree repeats a name. */
        if (git_same(before, after))
            continue;
        auto_free char *path = path_join(directory, name);
        auto_git(tree) *old_tree = NULL;
        auto_git(tree) *new_tree = NULL;
        if (differ->output->hidden && strings_has_sorted(differ->output->hidden, path)) {
            strings_add(differ->output->skipped, path);
            continue;
        }
        if (deadline_check(differ->output->deadline, path, err) < 0 ||
            diff_files(differ, path, before, after, err) < 0 ||
            git_subtree(&old_tree, differ->objects, before, err) < 0 ||
            git_subtree(&new_tree, differ->objects, after, err) < 0 ||
            diff_trees(differ, path, old_tree, new_tree, err) < 0)
            return -1;
    }
    return 0;
}

int patch_write(git_repository *objects, const git_oid *old, const git_oid *new,
                struct patch_output *output, struct error *err)
{
    auto_git(tree) *old_tree = NULL;
    auto_git(tree) *new_tree = NULL;
    if (git_tree_lookup(&old_tree, objects, old) < 0 ||
        git_tree_lookup(&new_tree, objects, new) < 0)
        return error_git(err, "cannot read the trees to compare");
    if (diff_trees(&(struct differ){objects, output}, "", old_tree, new_tree, err) < 0)
        return -1;
    strings_sort(output->changed);
    return 0;
}
