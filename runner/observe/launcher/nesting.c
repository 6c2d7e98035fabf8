#include "runner/observe/launcher/nesting.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/path.h"
#include "runner/observe/launcher/launcher.h"

#define SIGN JOB_REPORTS "/%s.running"
/* Among the fields of /proc/PID/stat that follow the program's name. */
#define PARENT_FIELD 1
#define BIRTH_FIELD 19

/* CTest sets one of the others, even where make starts it by its full path. */
static const char *const variables[] = {"SKEP_IN_TEST", "CTEST_INTERACTIVE_DEBUG_MODE",
                                        "DASHBOARD_TEST_FROM_CTEST"};

void nesting_lineage(struct strings *names)
{
    for (long process = getpid(); process > 0;) {
        auto_free char *path = format("/proc/%ld/stat", process);
        auto_buffer struct buffer status = {0};
        auto_strings struct strings fields = {0};
        const char *name_end = NULL;
        if (file_read(AT_FDCWD, path, 4 * KIB, &status) == 0)
            name_end = strrchr(buffer_text(&status), ')');
        strings_split(&fields, name_end ? name_end + 1 : "", ' ');
        if (fields.count <= BIRTH_FIELD)
            return;
        strings_adopt(names, format("%ld-%s", process, fields.items[BIRTH_FIELD]));
        process = strtol(fields.items[PARENT_FIELD], NULL, 10);
    }
}

bool nesting_is_in_test(void)
{
    for (size_t i = 0; i < LENGTH(variables); i++) {
        if (getenv(variables[i]))
            return true;
    }
    /* A test may start a runner with an environment of its own making. */
    auto_strings struct strings lineage = {0};
    nesting_lineage(&lineage);
    strings_each (name, &lineage) {
        auto_free char *sign = format(SIGN, name);
        if (file_exists(AT_FDCWD, sign))
            return true;
    }
    return false;
}

static void drop_shims(void)
{
    auto_strings struct strings kept = {0};
    auto_free char *path = copy_or_null(getenv("PATH"));
    for (char *rest = path, *entry; (entry = strsep(&rest, ":"));) {
        if (!path_within(entry, JOB_OBSERVERS))
            strings_add(&kept, entry);
    }
    auto_free char *joined = strings_join(&kept, ":");
    if (path)
        setenv("PATH", joined, 1);
}

void nesting_enter(void)
{
    auto_strings struct strings lineage = {0};
    nesting_lineage(&lineage);
    auto_free char *sign = lineage.count ? format(SIGN, lineage.items[0]) : NULL;
    if (sign)
        file_write_text(AT_FDCWD, sign, "");
    setenv(variables[0], "1", 1);
    drop_shims();
}
