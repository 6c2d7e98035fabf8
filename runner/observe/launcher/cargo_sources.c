#include "runner/observe/launcher/cargo_sources.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/path.h"

static char *workspace_of(const char *file)
{
    const char *package = getenv("CARGO_MANIFEST_DIR");
    char *directory = path_absolute(package ? package : ".");
    for (; strlen(directory) > 1; replace_text(&directory, path_parent(directory))) {
        auto_free char *path = path_join(directory, file);
        if (file_exists(AT_FDCWD, path))
            break;
    }
    return directory;
}

static char *path_from(const char *workspace, const char *file)
{
    auto_free char *path = path_join(*file == '/' ? "" : workspace, file);
    return path_tidy(path);
}

char *cargo_source_path(const char *file)
{
    auto_free char *workspace = workspace_of(file);
    return path_from(workspace, file);
}

/* rustc leaves a makefile beside the program. Its first line is "TARGET: ROOT OTHERS". */
void cargo_sources_of(const char *program, struct strings *sources)
{
    auto_free char *path = format("%s.d", program);
    auto_buffer struct buffer rules = {0};
    const char *at = NULL;
    if (file_read(AT_FDCWD, path, 64 * MIB, &rules) == 0)
        at = strstr(buffer_text(&rules), ": ");
    auto_free char *workspace = NULL;
    for (at = at ? at + 1 : ""; *at == ' ';) {
        auto_buffer struct buffer file = {0};
        for (at++; !strchr(" \n", *at); at++) {
            at += text_starts(at, "\\ ");
            buffer_add_byte(&file, *at);
        }
        if (!workspace)
            workspace = workspace_of(buffer_text(&file));
        strings_adopt(sources, path_from(workspace, buffer_text(&file)));
    }
}

const char *cargo_source_for(const struct strings *sources, const char *test)
{
    if (!sources->count)
        return NULL;
    const char *innermost = sources->items[0];
    auto_free char *module = path_parent(innermost);
    for (const char *end; (end = strstr(test, "::")); test = end + strlen("::")) {
        test += text_starts(test, "r#") ? strlen("r#") : 0;
        replace_text(&module, format("%s/%.*s", module, (int)(end - test), test));
        strings_each (source, sources) {
            const char *rest = text_starts(source, module) ? source + strlen(module) : NULL;
            if (text_is(rest, ".rs") || text_is(rest, "/mod.rs"))
                innermost = source;
        }
    }
    return innermost;
}
