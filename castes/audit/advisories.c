#include "castes/audit/advisories.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "common/contract/inputs.h"
#include "common/file.h"
#include "common/formats/bundle.h"
#include "common/path.h"

#define FOLDER_LIMIT 4000000

/* The folders that lead to a path. A link back to one of them adds nothing. */
struct trail {
    const struct trail *parent;
    dev_t device;
    ino_t inode;
};

/* The operator knows a file by its own name, not by where the job sees it. */
static const char *shown(const char *path)
{
    const char *within = path_within(path, JOB_ADVISORIES);
    return within && *within ? within : path;
}

static int add_document(void *advisories, const struct buffer *document, struct error *err)
{
    return advisories_add(advisories, buffer_text(document), document->length, err);
}

static int load_file(struct advisories *advisories, const char *path, struct error *err)
{
    auto_close int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot read the advisories in %s", shown(path));
    if (bundle_read(fd, add_document, advisories, err) == 0)
        return 0;
    if (!err->fix)
        error_fix(err, "repair or remove that file; skep advisories update downloads fresh ones");
    return error_context(err, "%s", shown(path));
}

static int load_path(struct advisories *advisories, const char *path, const struct trail *trail,
                     struct error *err);

static int load_folder(struct advisories *advisories, const char *path, const struct trail *trail,
                       struct error *err)
{
    for (const struct trail *above = trail->parent; above; above = above->parent) {
        if (above->device == trail->device && above->inode == trail->inode)
            return 0;
    }
    auto_strings struct strings names = {0};
    if (directory_list(AT_FDCWD, path, FOLDER_LIMIT, &names) < 0)
        return error_errno(err, "cannot list the advisories in %s", shown(path));
    strings_each (name, &names) {
        auto_free char *member = path_join(path, name);
        if (*name != '.' && load_path(advisories, member, trail, err) < 0)
            return -1;
    }
    return 0;
}

/* The path that the user gave has no trail, and is read whatever its name. */
static int load_path(struct advisories *advisories, const char *path, const struct trail *trail,
                     struct error *err)
{
    struct stat status;
    if (stat(path, &status) < 0) {
        bool lost_link = errno == ENOENT && trail;
        error_errno(err, "cannot read the advisories in %s", shown(path));
        return error_fix(err, lost_link ? "replace that link with what it points to"
                                        : "check the path, or run: skep advisories update");
    }
    if (S_ISDIR(status.st_mode))
        return load_folder(advisories, path, &(struct trail){trail, status.st_dev, status.st_ino},
                           err);
    if (trail && !bundle_is_named(path))
        return 0;
    if (!S_ISREG(status.st_mode))
        return error_set(err, "cannot read the advisories in %s: it is not a regular file",
                         shown(path));
    return load_file(advisories, path, err);
}

int advisories_load(struct advisories *advisories, const char *path, struct error *err)
{
    if (load_path(advisories, path, NULL, err) < 0)
        return -1;
    if (advisories_total(advisories))
        return 0;
    error_set(err, "there are no advisories for PyPI, npm, Go or crates.io in %s", shown(path));
    return error_fix(err, "run skep advisories update, or name OSV's JSON with --advisories PATH");
}
