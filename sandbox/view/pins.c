/* Keeping a job from moving or changing what lies within a directory that it may write. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/path.h"
#include "sandbox/view/view.h"

static bool is_writable_in_place(const struct mount *mount)
{
    return mount->kind == MOUNT_BIND && mount->writable && text_is(mount->source, mount->target);
}

static void pin(struct view *view, const char *path)
{
    const struct mount *holder = view_holder(view, path);
    struct stat status;
    if (!holder || !is_writable_in_place(holder) || text_is(holder->target, path) ||
        lstat(path, &status) < 0)
        return;
    struct mount *mount = view_add_bind(view, path, path);
    mount->writable = !S_ISLNK(status.st_mode);
    mount->inner = mount->pin = true;
}

void view_keep_read_only(struct view *view, const char *path)
{
    const struct mount *holder = view_holder(view, path);
    /* A grant of this very path is the operator's choice. */
    if (holder && holder->kind == MOUNT_BIND && holder->writable &&
        (holder->pin || !text_is(holder->target, path)) && file_exists(AT_FDCWD, path))
        view_add_bind(view, path, path)->inner = true;
}

/* Gives where the way leads. */
static char *pin_way(struct view *view, const char *start, const char *path, int *links_left)
{
    auto_strings struct strings steps = {0};
    strings_split(&steps, path, '/');
    char *reached = copy_text(*path == '/' ? "/" : start);
    strings_each (step, &steps) {
        pin(view, reached);
        auto_free char *joined = path_join(reached, step);
        auto_free char *next = path_tidy(joined);
        auto_free char *target = path_read_link(AT_FDCWD, next);
        if (target && (*links_left)-- > 0) {
            pin(view, next);
            replace_text(&next, pin_way(view, reached, target, links_left));
        }
        replace_text(&reached, take(next));
    }
    return reached;
}

void view_pin_way(struct view *view, const char *path)
{
    bool at_risk = false;
    array_each (mount, view)
        at_risk |= is_writable_in_place(mount);
    if (!at_risk)
        return;
    auto_free char *here = getcwd(NULL, 0);
    int links_left = MOST_LINKS;
    free(pin_way(view, here ? here : "/", path, &links_left));
}
