#include "common/path.h"
#include "common/file.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/buffer.h"

char *path_join(const char *directory, const char *name)
{
    /* Not format: a start joins hundreds. */
    int saved = errno;
    bool slash = *directory && *name && !text_ends(directory, "/");
    char *path = must(malloc(strlen(directory) + slash + strlen(name) + 1));
    stpcpy(stpcpy(stpcpy(path, directory), slash ? "/" : ""), name);
    errno = saved;
    return path;
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    return copy_span(path, !slash ? 0 : slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_within(const char *path, const char *directory)
{
    if (!text_starts(path, directory))
        return NULL;
    const char *rest = path + strlen(directory);
    if (*rest == '/')
        return rest + 1;
    return *rest == '\0' || text_is(directory, "/") ? rest : NULL;
}

bool path_within_any(const char *path, const struct strings *directories)
{
    strings_each (directory, directories) {
        if (path_within(path, directory))
            return true;
    }
    return false;
}

char *path_tidy(const char *path)
{
    auto_strings struct strings steps = {0};
    strings_split(&steps, path, '/');
    struct buffer tidy = {0};
    size_t floor = *path == '/'; /* what ".." cannot remove */
    buffer_add(&tidy, path, floor);
    strings_each (step, &steps) {
        bool up = text_is(step, "..");
        if (up && tidy.length > floor) {
            const char *slash = strrchr(tidy.data + floor, '/');
            buffer_resize(&tidy, slash ? (size_t)(slash - tidy.data) : floor);
        } else if (!text_is(step, ".") && !(up && *path == '/')) {
            buffer_add_text(&tidy, tidy.length && !text_is(tidy.data, "/") ? "/" : "");
            buffer_add_text(&tidy, step);
            floor = up ? tidy.length : floor;
        }
    }
    return buffer_take(&tidy);
}

static char *absolute_by_name(const char *path)
{
    auto_free char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    auto_free char *joined = path_join(here ? here : "/", path);
    return path_tidy(joined);
}

char *path_absolute(const char *path)
{
    const char *rest = path;
    for (const char *up = path; (up = strstr(up, "..")); up++) {
        if ((up == path || up[-1] == '/') && (up[2] == '/' || !up[2]))
            rest = up + 2;
    }
    auto_free char *start = copy_span(path, (size_t)(rest - path));
    auto_free char *real = *start ? realpath(start, NULL) : NULL;
    auto_free char *whole = format("%s%s", real ? real : start, rest);
    return absolute_by_name(whole);
}

char *path_resolve(const char *path)
{
    char *real = realpath(path, NULL);
    if (real)
        return real;
    auto_free char *absolute = path_absolute(path);
    auto_free char *parent = path_parent(absolute);
    if (text_is(absolute, "/"))
        return take(absolute);
    auto_free char *real_parent = path_resolve(parent);
    return path_join(real_parent, path_name(absolute));
}

char *path_read_link(int directory, const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(directory, path, target, sizeof(target));
    if (length == sizeof(target))
        errno = ENAMETOOLONG;
    return length < 0 || length == sizeof(target) ? NULL : copy_span(target, (size_t)length);
}

void path_search(const char *name, const char *search_path, struct strings *found)
{
    auto_strings struct strings directories = {0};
    strings_split(&directories, search_path ? search_path : "", ':');
    strings_each (directory, &directories) {
        auto_free char *path = path_join(directory, name);
        if (*path == '/' && file_is_regular(path) && access(path, X_OK) == 0)
            strings_add(found, path);
    }
}
