/* Python runs each .pth file in its site-packages as it starts, so one is put in the user's and in
 * that of each virtual environment. PYTHONPATH is only the last resort: a project that sets it
 * would lose the observer, and one that says `PYTHONPATH ?= src` would lose its own source. */
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/file.h"
#include "common/path.h"
#include "runner/observe/launcher/launcher.h"

#define OBSERVER JOB_OBSERVERS "/python"
#define START_UP "skep-observer.pth"
#define USER_LIBRARIES JOB_HOME "/.local/lib"
#define OLDEST_MINOR 7
#define NEWEST_MINOR 20

/* Where virtual environments are kept, beneath a project and beneath HOME. */
#define IN_PROJECT "{.,*,.[!.]*,.tox/*,.nox/*,*/.venv,*/venv,*/env,*/*/.venv,*/*/venv}"
#define IN_HOME                                                                                    \
    "{*,.[!.]*,.virtualenvs/*,.venvs/*,.cache/pypoetry/virtualenvs/*,.local/pipx/venvs/*,"         \
    ".local/share/{virtualenvs,pipx/venvs,uv/tools,pdm/venvs}/*,"                                  \
    ".local/share/hatch/env/virtual/*/*/*}"

static void find(const char *directory, const char *pattern, struct strings *paths)
{
    auto_buffer struct buffer whole = {0};
    for (const char *at = directory; *at; at++)
        buffer_format(&whole, *at == '/' ? "%c" : "\\%c", *at);
    buffer_format(&whole, "/%s", pattern);
    glob_t found = {0};
    if (glob(buffer_text(&whole), GLOB_BRACE | GLOB_NOSORT, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++)
            strings_add(paths, found.gl_pathv[i]);
    }
    globfree(&found);
}

/* False if it has a site-packages that cannot be written. */
static bool install_in(const char *prefix)
{
    auto_strings struct strings sites = {0};
    find(prefix, "lib/{python3,pypy3}*/site-packages", &sites);
    bool all = true;
    strings_each (site, &sites) {
        auto_free char *path = path_join(site, START_UP);
        all &= symlink(OBSERVER "/" START_UP, path) == 0 || file_exists(AT_FDCWD, path);
    }
    return all;
}

/* Each version has its own, and we cannot tell which the pin will start. Links cost the least. */
static bool install_for_user(void)
{
    const char *base = getenv("PYTHONUSERBASE");
    if (base || getenv("PYTHONNOUSERSITE") ||
        directory_make(AT_FDCWD, USER_LIBRARIES "/python3/site-packages", 0755) < 0)
        return false;
    for (int minor = OLDEST_MINOR; minor <= NEWEST_MINOR; minor++) {
        auto_free char *version = format(USER_LIBRARIES "/python3.%d", minor);
        if (symlink("python3", version) < 0 && !file_exists(AT_FDCWD, version))
            return false;
    }
    return install_in(JOB_HOME "/.local");
}

static void find_environments(const struct strings *places, struct strings *markers)
{
    auto_strings struct strings programs = {0};
    const char *path = getenv("PATH");
    strings_split(&programs, path ? path : "", ':');
    strings_each (directory, &programs)
        find(directory, "../pyvenv.cfg", markers);
    find(JOB_HOME, IN_HOME "/pyvenv.cfg", markers);
    auto_free char *here = getcwd(NULL, 0);
    strings_each (place, places) {
        find(place, IN_PROJECT "/pyvenv.cfg", markers);
        if (here && path_within(here, place) && !text_is(here, place))
            find(here, IN_PROJECT "/pyvenv.cfg", markers);
    }
}

void python_observe_by_path(void)
{
    variable_prepend("PYTHONPATH", OBSERVER "/path", ':');
}

bool python_observe(const struct strings *places)
{
    auto_strings struct strings markers = {0};
    find_environments(places, &markers);
    bool everywhere = install_for_user();
    strings_each (marker, &markers) {
        auto_free char *prefix = path_parent(marker);
        everywhere &= install_in(prefix);
    }
    if (!everywhere)
        python_observe_by_path();
    return everywhere;
}
