/* The ids that callers give their runs. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/path.h"
#include "runner/store/runs.h"

#define LONGEST_NAME 128

int runs_check_name(const char *name, struct error *err)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:";
    size_t length = strspn(name, allowed);
    if (length && !name[length] && length <= LONGEST_NAME && *name != '.' && *name != '-')
        return 0;
    error_usage(err, "cannot use \"%s\" as a run's id", name);
    return error_fix(err, "use up to %d letters, digits and -_.: and start with neither - nor .",
                     LONGEST_NAME);
}

int runs_name(const struct store *store, const char *name, const char *id, const char *renames,
              struct error *err)
{
    if (store_query(store,
                    "INSERT INTO names (name, id) VALUES (?1, ?2) "
                    "ON CONFLICT (name) DO UPDATE SET id = ?2 WHERE id = ?3",
                    VALUES(name, id, renames), NULL, err) < 0)
        return -1;
    if (sqlite3_changes(store->database))
        return 0;
    error_usage(err, "the run with the id %s has been removed, and its result with it", name);
    err->number = EEXIST;
    return error_fix(err, "to do its work again, give another --run-id");
}

/* Each name locks one byte of an empty file, so that none leaves a file of its own behind. */
int runs_lock_name(const struct store *store, const char *name, FILE *progress, struct error *err)
{
    auto_free char *path = path_join(store->path, "names.lock");
    auto_free char *digits = copy_span(digest_bytes(name, strlen(name)).hex, 15);
    struct flock byte = {.l_type = F_WRLCK, .l_start = strtoll(digits, NULL, 16), .l_len = 1};
    auto_close int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && fcntl(fd, F_OFD_SETLK, &byte) == 0)
        return take_fd(&fd);
    if (fd >= 0 && progress)
        fprintf(progress, "skep: run %s is still going; waiting for its result\n", name);
    if (fd < 0 || TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_SETLKW, &byte)) < 0)
        return error_errno(err, "cannot lock %s", path);
    return take_fd(&fd);
}
