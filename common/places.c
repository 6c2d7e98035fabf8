#include "common/places.h"

#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/path.h"
#include "common/words.h"

#define CHOSEN_BY_OPTION "SKEP_HOME_OPTION"

char *places_program(const char *name, struct error *err)
{
    auto_free char *self = path_read_link(AT_FDCWD, "/proc/self/exe");
    if (!self) {
        error_errno(err, "cannot find skep's own programs through /proc/self/exe");
        error_fix(err, "mount /proc");
        return NULL;
    }
    auto_free char *directory = path_parent(self);
    bool beside = text_ends(directory, "/libexec/skep");
    auto_free char *path = format("%s/%s%s", directory, beside ? "" : "../libexec/skep/", name);
    return path_tidy(path);
}

void places_homes(struct strings *homes)
{
    const char *home = getenv("HOME");
    if (home && *home == '/')
        strings_adopt(homes, path_resolve(home));
    /* Not getpwuid: loading the name service costs a good part of a sandbox's start. */
    FILE *passwd = fopen("/etc/passwd", "re");
    if (!passwd)
        return;
    uid_t uid = geteuid();
    const struct passwd *entry;
    while ((entry = fgetpwent(passwd)) && entry->pw_uid != uid)
        continue;
    if (entry && *entry->pw_dir == '/')
        strings_adopt(homes, path_resolve(entry->pw_dir));
    fclose(passwd);
}

void places_state_spellings(struct strings *paths)
{
    const char *chosen = getenv("SKEP_HOME"), *base = getenv("XDG_STATE_HOME"),
               *home = getenv("HOME");
    auto_strings struct strings homes = {0};
    if (!home || *home != '/') {
        places_homes(&homes);
        home = homes.count ? homes.items[0] : NULL;
    }
    if (chosen && *chosen)
        strings_add(paths, chosen);
    if (base && *base == '/')
        strings_adopt(paths, path_join(base, "skep"));
    else if (home)
        strings_adopt(paths, path_join(home, ".local/state/skep"));
}

char *places_state(struct error *err)
{
    auto_strings struct strings paths = {0};
    places_state_spellings(&paths);
    if (paths.count)
        return path_resolve(paths.items[0]);
    error_usage(err, "there is no home directory to keep state in");
    error_fix(err, "name a directory: skep --home DIR, or set SKEP_HOME");
    return NULL;
}

void places_choose_state(const char *directory)
{
    setenv("SKEP_HOME", directory, 1);
    setenv(CHOSEN_BY_OPTION, directory, 1);
}

char *places_invocation(void)
{
    const char *chosen = getenv(CHOSEN_BY_OPTION);
    auto_free char *quoted = chosen ? words_quote(chosen) : NULL;
    return quoted ? format("skep --home %s", quoted) : copy_text("skep");
}
