/* A search for reports costs time, so it needs a sign that there may be some. A shim is not enough:
 * `make test` starts CTest by its full path, and ./mvnw is not on PATH. */
#include <fcntl.h>
#include <string.h>

#include "common/file.h"
#include "common/path.h"
#include "runner/observe/launcher/compiled.h"
#include "runner/observe/launcher/launcher.h"
#include "runner/observe/launcher/nesting.h"
#include "runner/observe/signs.h"

#define MOST_ENTRIES 200

static const struct {
    const char *file;
    const char *sign;
} landmarks[] = {{"CMakeLists.txt", SIGN_CTEST}, {"pom.xml", SIGN_JAVA}, {"gradlew", SIGN_JAVA}};

static void leave(const char *sign)
{
    auto_free char *path = path_join(JOB_REPORTS, sign);
    file_write_text(AT_FDCWD, path, "");
}

static void look_in(const char *directory)
{
    for (size_t i = 0; i < LENGTH(landmarks); i++) {
        auto_free char *path = path_join(directory, landmarks[i].file);
        if (file_exists(AT_FDCWD, path))
            leave(landmarks[i].sign);
    }
}

void signs_leave_for_project(void)
{
    look_in(JOB_WORKSPACE);
    look_in(".");
    auto_closedir DIR *here = opendir(".");
    const struct dirent *entry;
    for (int seen = 0; here && seen < MOST_ENTRIES && (entry = readdir(here)); seen++) {
        if (entry->d_type == DT_DIR && entry->d_name[0] != '.')
            look_in(entry->d_name);
    }
}

void signs_leave_for_ctest(void)
{
    leave(SIGN_CTEST);
    nesting_enter();
}

void signs_leave_for_java(void)
{
    leave(SIGN_JAVA);
}
