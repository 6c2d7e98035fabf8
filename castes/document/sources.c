#include "castes/document/sources.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/beneath.h"
#include "common/file.h"
#include "common/path.h"
#include "common/utf8.h"

#define SOURCES_LIMIT (SOURCES_LIMIT_MIB * MIB)

/* A name as it is typed, if there is such a file. Otherwise without what surrounds names in prose:
 * a Markdown link, a full stop, and Windows' backslashes. */
static char *spelling(const struct list_item *item)
{
    const char *name = item->text;
    if (file_exists(AT_FDCWD, name))
        return copy_text(name);
    const char *target = *name == '[' ? strstr(name, "](") : NULL;
    char *path = target ? copy_span(target + 2, strcspn(target + 2, ")")) : copy_text(name);
    if (!item->quoted && strlen(path) > 1 && text_ends(path, "."))
        path[strlen(path) - 1] = '\0';
    for (char *at = path; (at = strchr(at, '\\'));)
        *at = '/';
    return path;
}

static bool exists(const struct list_item *item)
{
    auto_free char *path = spelling(item);
    return file_exists(AT_FDCWD, path);
}

static bool all_exist(const char *text, const char *separators)
{
    cleanup(list_item_free) struct list_item item = {0};
    while (list_item_next(&text, separators, &item)) {
        if (!exists(&item))
            return false;
    }
    return true;
}

/* Names may hold commas and spaces, so text is split only where it names no file as it stands:
 * first at commas, then at spaces. */
static int split_names(const struct list_item *whole, const char *const *separators,
                       struct strings *names, struct error *err)
{
    if (whole->quoted || !*separators || exists(whole)) {
        if (!whole->quoted && strpbrk(whole->text, " ,;") && all_exist(whole->text, " ,;")) {
            error_usage(err, "\"%s\" is the name of one file, and a list of others", whole->text);
            return error_fix(err, "put each name in quotes");
        }
        strings_adopt(names, spelling(whole));
        return 0;
    }
    cleanup(list_item_free) struct list_item item = {0};
    for (const char *at = whole->text; list_item_next(&at, *separators, &item);) {
        if (split_names(&item, separators + 1, names, err) < 0)
            return -1;
    }
    return 0;
}

static int refuse_missing(const char *name, struct error *err)
{
    error_set(err, "there is no file \"%s\" in the workspace", name);
    if (strstr(name, "://"))
        return error_fix(err, "the document caste has no web; the researcher reads addresses");
    if (strpbrk(name, "*?"))
        return error_fix(err, "name each file: patterns are not expanded");
    return error_fix(err, "a job sees only what is committed and not hidden; if this is no file's "
                          "name, move it above Files:");
}

static int refuse_size(const char *name, struct error *err)
{
    error_set(err, "with %s the files are over %d MiB, and none is ever cut", name,
              SOURCES_LIMIT_MIB);
    return error_fix(err, "list fewer or smaller files");
}

static int read_source(const char *name, const char *top, struct source_files *files,
                       struct error *err)
{
    /* A link is followed as long as it stays in the workspace. */
    auto_free char *real = path_resolve(name);
    const char *path = path_within(real, top);
    if (!path || path_within(path, ".git")) {
        error_set(err, "%s is not among the repository's files", name);
        return error_fix(err, "give a path in the repository, such as docs/intro.md");
    }
    array_each (file, files) {
        if (text_is(file->path, path))
            return 0;
    }
    auto_close int top_fd = directory_open(AT_FDCWD, top);
    auto_buffer struct buffer content = {0};
    if (read_regular(top_fd, *path ? path : ".", SOURCES_LIMIT - files->bytes, &content, err) < 0)
        return err->number == ENOENT  ? refuse_missing(name, err)
               : err->number == EFBIG ? refuse_size(name, err)
                                      : error_fix(err, "name each file that the draft needs");
    const char *text = buffer_text(&content);
    size_t faulty = utf8_faulty_line(text, content.length);
    if (faulty) {
        error_set(err, "%s is not UTF-8 text, at its line %zu", name, faulty);
        return error_fix(err, "commit and list a copy that is, made as with " UTF8_CONVERT);
    }
    text += utf8_bom_length(text, content.length);
    files->bytes += content.length;
    *array_add(files) = (struct source_file){copy_text(path), copy_text(text)};
    return 0;
}

static int read_line(const struct list_line *line, const char *top, struct source_files *files,
                     struct error *err)
{
    static const char *const separators[] = {",;", " ", NULL};
    auto_strings struct strings names = {0};
    if (split_names(&(struct list_item){.text = line->text}, separators, &names, err) < 0)
        return -1;
    strings_each (name, &names) {
        if (read_source(name, top, files, err) < 0)
            return -1;
    }
    return 0;
}

int source_files_read(const struct marker_list *list, const char *top, struct source_files *files,
                      struct error *err)
{
    auto_free char *real_top = path_resolve(top);
    array_each (line, list) {
        if (read_line(line, real_top, files, err) < 0) {
            err->usage = true;
            return error_context(err, "line %zu of the instructions", line->number);
        }
    }
    return 0;
}

void source_files_free(struct source_files *files)
{
    array_each (file, files) {
        free_at(&file->path);
        free_at(&file->text);
    }
    free_at(&files->items);
    files->count = 0;
}
