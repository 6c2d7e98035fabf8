/* The files of a tree that decide what the set-up command installs, and what is kept of it. */
#include <string.h>

#include "common/path.h"
#include "policy/dependencies.h"
#include "policy/landing.h"
#include "runner/workspace/git/fields.h"
#include "runner/workspace/git/objects.h"
#include "runner/workspace/inspected/operations.h"

/* Links and includes, one after another. This also ends a cycle. */
#define MOST_HOPS 40
#define MOST_INCLUDES 1000

struct survey {
    const struct strings *patterns;
    git_repository *objects;
    const git_tree *top;
    struct strings *inputs;
    struct buffer *ignores;
    struct strings included;
};

static bool is_input(const struct strings *patterns, const char *path)
{
    strings_each (pattern, patterns) {
        if (landing_pattern_matches(pattern, path))
            return true;
    }
    return dependencies_depend_on(path);
}

/* A partial clone may lack the content, but only if it differs from the base's, as its id shows. */
static void read_content(const struct survey *survey, const char *path, struct buffer *content)
{
    auto_error struct error absent = {0};
    git_filemode_t mode;
    git_read_path(survey->objects, survey->top, path, content, &mode, &absent);
}

/* The shortest start of `path` that is a link, or NULL. */
static char *first_link(const git_tree *top, const char *path)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        auto_free char *start = copy_span(path, (size_t)(end - path));
        git_filemode_t mode = git_mode_at(top, start);
        if (mode != GIT_FILEMODE_TREE)
            return mode == GIT_FILEMODE_LINK ? take(start) : NULL;
    }
    return NULL;
}

/* Adds a path, each link on the way to it, and the files that it includes. */
static void add_input(struct survey *survey, const char *named)
{
    auto_free char *path = path_tidy(named);
    for (int hops = 0; hops < MOST_HOPS; hops++) {
        auto_free char *link = first_link(survey->top, path);
        if (!link)
            break;
        auto_buffer struct buffer target = {0};
        auto_free char *parent = path_parent(link);
        strings_add(survey->inputs, link);
        read_content(survey, link, &target);
        if (*buffer_text(&target) == '/')
            return;
        auto_free char *joined =
            format("./%s/%s%s", parent, buffer_text(&target), path + strlen(link));
        replace_text(&path, path_tidy(joined));
    }
    strings_add(survey->inputs, path);
    if (!dependencies_may_include(named) && !strings_has(&survey->included, named))
        return;
    auto_buffer struct buffer content = {0};
    auto_strings struct strings more = {0};
    read_content(survey, path, &content);
    dependencies_included_by(named, buffer_text(&content), &more);
    strings_each (other, &more) {
        if (survey->included.count < MOST_INCLUDES)
            strings_add_once(&survey->included, other);
    }
}

static int visit(const char *directory, const git_tree_entry *entry, void *context)
{
    struct survey *survey = context;
    auto_free char *path = format("%s%s", directory, git_tree_entry_name(entry));
    git_filemode_t mode = git_mode(entry);
    if (text_is(git_tree_entry_name(entry), ".gitignore"))
        buffer_format(survey->ignores, "%s %s%c", git_id_text(git_tree_entry_id(entry)).hex, path,
                      '\0');
    if (mode == GIT_FILEMODE_COMMIT ||
        (mode != GIT_FILEMODE_TREE && is_input(survey->patterns, path)))
        add_input(survey, path);
    return 0;
}

static int find_inputs(struct survey *survey, const struct strings *named)
{
    int status = git_tree_walk(survey->top, GIT_TREEWALK_PRE, visit, survey);
    strings_each (path, named)
        add_input(survey, path);
    for (size_t i = 0; i < survey->included.count; i++)
        add_input(survey, survey->included.items[i]);
    strings_free(&survey->included);
    strings_sort(survey->inputs);
    return status;
}

static void add_files(struct strings *entries, const git_tree *top, const struct strings *paths)
{
    strings_each (path, paths) {
        auto_git(tree_entry) *entry = NULL;
        if (git_tree_entry_bypath(&entry, top, path) == 0 && git_mode(entry) != GIT_FILEMODE_TREE)
            strings_adopt(entries, format("%o:%s %s", git_mode(entry),
                                          git_id_text(git_tree_entry_id(entry)).hex, path));
    }
}

int operation_setup_inputs(struct operation_call *call, struct error *err)
{
    auto_strings struct strings directories = {0};
    auto_strings struct strings patterns = {0};
    auto_strings struct strings named = {0};
    message_take_strings(&call->request, SIZE_MAX, &directories);
    const git_oid id = message_take_id(&call->request);
    message_take_strings(&call->request, SIZE_MAX, &patterns);
    message_take_strings(&call->request, SIZE_MAX, &named);
    const char *directory = message_take_text(&call->request);
    auto_git(repository) *objects = NULL;
    auto_git(tree) *top = NULL;
    if (message_finish(&call->request, err) < 0 ||
        objects_open_tree(&objects, &top, &directories, &id, err) < 0)
        return -1;
    auto_strings struct strings inputs = {0};
    auto_strings struct strings entries = {0};
    auto_buffer struct buffer ignores = {0};
    struct survey survey = {&patterns, objects, top, &inputs, .ignores = &ignores};
    if (find_inputs(&survey, &named) < 0)
        return error_git(err, "cannot read the tree %s", git_id_text(&id).hex);
    strings_adopt(&entries, format("%o %s", git_mode_at(top, directory), directory));
    add_files(&entries, top, &inputs);
    message_put_strings(&call->answer, &entries);
    message_put_bytes(&call->answer, ignores.data, ignores.length);
    return 0;
}
