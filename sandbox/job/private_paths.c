#include "sandbox/job/private_paths.h"

#include <fcntl.h>
#include <string.h>

#include "common/file.h"
#include "common/path.h"
#include "common/places.h"

#define LONGEST_LIST (16 * MIB)

static const struct {
    const char *list, *noun;
    const char *proof; /* the regular file, from a listed path, that shows it to be one still */
} kinds[] = {
    [PRIVATE_KEY] = {"signing-keys", "key", ""},
    [PRIVATE_BACKUP] = {"backups", "backup", BACKUP_MARK},
};

static int add_listed(enum private_kind kind, const char *state, struct strings *paths,
                      struct error *err)
{
    auto_free char *list = path_join(state, kinds[kind].list);
    auto_buffer struct buffer text = {0};
    auto_strings struct strings lines = {0};
    if (file_is_regular(list) && file_read(AT_FDCWD, list, LONGEST_LIST, &text) < 0)
        return error_errno(err, "cannot read %s, which names the %ss to hide", list,
                           kinds[kind].noun);
    strings_split(&lines, buffer_text(&text), '\n');
    strings_each (line, &lines) {
        auto_free char *proof = path_join(line, kinds[kind].proof);
        if (*line == '/' && file_is_regular(proof))
            strings_add_once(paths, line);
    }
    return 0;
}

int private_paths_list(enum private_kind kind, struct strings *paths, struct error *err)
{
    auto_strings struct strings states = {0};
    places_state_spellings(&states);
    strings_each (state, &states) {
        if (add_listed(kind, state, paths, err) < 0)
            return -1;
    }
    return 0;
}

int private_paths_note(enum private_kind kind, const char *real, struct error *err)
{
    const char *noun = kinds[kind].noun;
    auto_strings struct strings known = {0};
    if (strchr(real, '\n')) {
        error_usage(err, "the %s's path has a line break in it", noun);
        return error_fix(err, "rename it");
    }
    auto_free char *state = places_state(err);
    if (!state || add_listed(kind, state, &known, err) < 0)
        return -1;
    if (strings_has(&known, real))
        return 0;
    /* The first break ends a line that an editor, or a full disk, left open. */
    auto_free char *line = format("\n%s\n", real);
    auto_free char *list = path_join(state, kinds[kind].list);
    auto_close int fd = directory_make(AT_FDCWD, state, 0700) < 0
                            ? -1
                            : open(list, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || write_all(fd, line, strlen(line)) < 0)
        return error_errno(err, "cannot add the %s to %s, which hides it from jobs", noun, list);
    return 0;
}
