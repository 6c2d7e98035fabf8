/* A shim stands in for a program on PATH. Each has a folder of its own, so that a program that the
 * job lacks does not seem to be there. */
#include <fcntl.h>
#include <stdlib.h>

#include "common/file.h"
#include "common/path.h"
#include "runner/observe/launcher/launcher.h"

#define SHIMS JOB_OBSERVERS "/shims"

/* What lies before the shim on PATH has had its turn: it may be a wrapper that led here. */
char *shim_find_program(const char *shim)
{
    auto_strings struct strings found = {0};
    const char *path = getenv("PATH");
    path_search(path_name(shim), path ? path : "", &found);
    size_t after = 0;
    for (size_t i = 0; i + 1 < found.count; i++) {
        if (path_within(found.items[i], SHIMS) && !after)
            after = i + 1;
    }
    for (size_t i = after; i < found.count; i++) {
        if (!path_within(found.items[i], SHIMS))
            return copy_text(found.items[i]);
    }
    return NULL;
}

void shims_offer(const char *const *unwanted)
{
    auto_strings struct strings names = {0};
    directory_list(AT_FDCWD, SHIMS, SIZE_MAX, &names);
    strings_each (name, &names) {
        auto_free char *program = text_among(name, unwanted) ? NULL : shim_find_program(name);
        auto_free char *path = program ? format(SHIMS "/%s:%s", name, getenv("PATH")) : NULL;
        if (path)
            setenv("PATH", path, 1);
    }
}
