/* The files of the operator's time zone and locale, where they lie outside the system's
 * directories. A variable is no grant, so no directory is shown: only single files that begin as a
 * zone or a compiled locale does. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/path.h"
#include "sandbox/view/view.h"

#define SYSTEM_ZONES "/usr/share/zoneinfo"
#define MOST_LOCALES 1000
#define MOST_PARTS 100
#define ARCHIVE_MAGIC 0xde020109

static uint32_t magic_of(const char *path)
{
    uint32_t magic;
    if (!file_is_regular(path))
        return 0;
    auto_close int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return fd >= 0 && read(fd, &magic, sizeof(magic)) == sizeof(magic) ? magic : 0;
}

static bool is_zone(const char *path)
{
    uint32_t magic = magic_of(path);
    return memcmp(&magic, "TZif", sizeof(magic)) == 0;
}

/* glibc marks each part of a locale with a date, whose day varies with the part. */
static bool is_locale(const char *path)
{
    uint32_t magic = magic_of(path), month = magic >> 8;
    return magic == ARCHIVE_MAGIC || month == 0x200311 || month == 0x200510 || month == 0x200907;
}

/* Under its real name, as that is the one by which a file is hidden. */
static void show(struct view *view, const char *path, bool (*has_form)(const char *))
{
    auto_free char *real = *path == '/' ? realpath(path, NULL) : NULL;
    if (!real || view_reaches(view, path) || !has_form(real))
        return;
    if (!view_reaches(view, real))
        view_add_bind(view, real, real);
    view_add_way(view, path);
}

/* Gives whether the job needs TZDIR. Without it, it has all of the system's zones. */
static bool add_zone(struct view *view)
{
    const char *zone = getenv("TZ"), *directory = getenv("TZDIR");
    zone = zone ? zone + (*zone == ':') : "";
    if (*zone == '/')
        show(view, zone, is_zone);
    auto_free char *real = directory && *directory == '/' ? realpath(directory, NULL) : NULL;
    if (!real)
        return false;
    if (view_shows(view, real)) {
        view_add_way(view, directory);
        return true;
    }
    auto_free char *own = path_join(directory, zone), *usual = path_join(SYSTEM_ZONES, zone);
    if (*zone == '/' || is_zone(usual) || !is_zone(own))
        return false;
    show(view, own, is_zone);
    return true;
}

/* glibc also tries a name with another spelling of its character set, or only its start. */
static bool is_chosen(const char *name, const struct strings *variables)
{
    auto_free char *start = format("=%.*s", (int)strcspn(name, ".@"), name);
    strings_each (variable, variables) {
        if (text_starts(strchr(variable, '='), start))
            return true;
    }
    return false;
}

static void add_compiled_locale(struct view *view, const char *locale)
{
    auto_strings struct strings parts = {0};
    directory_list(AT_FDCWD, locale, MOST_PARTS, &parts);
    strings_add(&parts, "LC_MESSAGES/SYS_LC_MESSAGES");
    strings_each (part, &parts) {
        auto_free char *path = path_join(locale, part);
        show(view, path, is_locale);
    }
}

void view_add_locale(struct view *view)
{
    auto_strings struct strings variables = {0}, directories = {0};
    const char *search_path = getenv("LOCPATH"), *archive = getenv("LOCALE_ARCHIVE");
    const bool own_zones = add_zone(view);
    job_list_locale(&variables);
    strings_each (variable, &variables) {
        if (own_zones || !text_starts(variable, "TZDIR="))
            strings_add(&view->variables, variable);
    }
    strings_split(&directories, search_path ? search_path : "", ':');
    strings_each (directory, &directories) {
        auto_strings struct strings names = {0};
        directory_list(AT_FDCWD, directory, MOST_LOCALES, &names);
        strings_each (name, &names) {
            auto_free char *locale = path_join(directory, name);
            if (is_chosen(name, &variables))
                add_compiled_locale(view, locale);
        }
    }
    if (archive)
        show(view, archive, is_locale);
}
