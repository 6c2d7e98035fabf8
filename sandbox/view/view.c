#include "sandbox/view/view.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/bundled.h"
#include "common/file.h"
#include "common/path.h"
#include "common/places.h"
#include "sandbox/job/private_paths.h"
#include "sandbox/landlock.h"
#include "sandbox/view/backups.h"
#include "sandbox/view/screening.h"

static void mount_free(struct mount *mount)
{
    free(mount->target);
    free(mount->source);
    free(mount->content);
    free(mount->upper);
    free(mount->work);
    free(mount->under);
    close_at(&mount->tree);
}

void view_remove(struct view *view, size_t index)
{
    mount_free(&view->items[index]);
    memmove(&view->items[index], &view->items[index + 1],
            (--view->count - index) * sizeof(struct mount));
}

struct mount *view_add(struct view *view, enum mount_kind kind, const char *target)
{
    struct mount fresh = {.kind = kind, .target = copy_text(target), .tree = -1};
    fresh.directory = kind == MOUNT_SCRATCH || kind == MOUNT_PROC || kind == MOUNT_PTS;
    fresh.writable = fresh.directory;
    array_each (mount, view) {
        if (text_is(mount->target, fresh.target)) {
            mount_free(mount);
            *mount = fresh;
            return mount;
        }
    }
    struct mount *mount = array_add(view);
    *mount = fresh;
    return mount;
}

struct mount *view_add_text(struct view *view, enum mount_kind kind, const char *target,
                            const char *content)
{
    struct mount *mount = view_add(view, kind, target);
    mount->content = copy_text(content);
    return mount;
}

bool view_is_directory(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

struct mount *view_add_bind(struct view *view, const char *source, const char *target)
{
    struct mount *mount = view_add(view, MOUNT_BIND, target);
    mount->source = copy_text(source);
    mount->directory = view_is_directory(source);
    return mount;
}

const struct mount *view_holder(const struct view *view, const char *path)
{
    const struct mount *holder = NULL;
    array_each (mount, view) {
        if (path_within(path, mount->target) &&
            (!holder || strlen(mount->target) > strlen(holder->target)))
            holder = mount;
    }
    return holder;
}

bool view_shows(const struct view *view, const char *path)
{
    const struct mount *holder = view_holder(view, path);
    return holder && (holder->source || holder->kind == MOUNT_LINK);
}

bool view_reaches(const struct view *view, const char *directory)
{
    array_each (mount, view) {
        if (path_within(mount->target, directory))
            return true;
    }
    return view_shows(view, directory);
}

/* "/" cannot be one mount, as the job keeps its own /proc, /dev, /tmp and HOME. */
static void expand_root(struct strings *paths)
{
    static const char *const own[] = {"/proc", "/dev", "/tmp", JOB_ROOT, NULL};
    auto_strings struct strings names = {0};
    directory_list(AT_FDCWD, "/", SIZE_MAX, &names);
    strings_each (name, &names) {
        auto_free char *path = path_join("/", name);
        if (!text_among(path, own) && view_is_directory(path))
            strings_add(paths, path);
    }
}

struct granting {
    struct view *view;
    struct strings state;   /* skep's state directories */
    struct strings granted; /* without links */
    struct strings trees;   /* the directories among them that are to be searched */
};

static void granting_free(struct granting *granting)
{
    strings_free(&granting->state);
    strings_free(&granting->granted);
    strings_free(&granting->trees);
}

static int add_grant(struct granting *granting, const char *real, enum mount_kind kind,
                     bool writable, struct error *err)
{
    if (path_within_any(real, &granting->state)) {
        error_usage(err, "cannot grant %s: skep's state directory is never visible to a job", real);
        return error_fix(err, "copy what the job needs to another place");
    }
    auto_free char *backup = backup_holding(real);
    if (backup) {
        error_usage(err,
                    "cannot grant %s: a backup is never visible to a job, and %s/" BACKUP_MARK
                    " marks one",
                    real, backup);
        return error_fix(err, "copy what the job needs to another place");
    }
    const struct mount *earlier = view_holder(granting->view, real);
    if (strings_has(&granting->granted, real) &&
        (earlier->kind != kind || earlier->writable != writable))
        return error_usage(err, "%s is granted in two ways: choose one of --ro, --rw and --cow",
                           real);
    struct mount *mount = view_add_bind(granting->view, real, real);
    mount->kind = kind;
    mount->writable = writable;
    mount->borrowed = true;
    struct stat status;
    mount->socket = !mount->directory && lstat(real, &status) == 0 && S_ISSOCK(status.st_mode);
    strings_add_once(&granting->granted, real);
    return 0;
}

static int add_grants(struct granting *granting, const struct strings *paths, enum mount_kind kind,
                      bool writable, struct error *err)
{
    strings_each (path, paths) {
        auto_strings struct strings reals = {0};
        strings_adopt(&reals, path_resolve(path));
        if (text_is(reals.items[0], "/")) {
            strings_free(&reals);
            expand_root(&reals);
            granting->view->unscreened = true;
        } else if (view_is_directory(reals.items[0])) {
            strings_add_once(&granting->trees, reals.items[0]);
        }
        strings_each (real, &reals) {
            if (add_grant(granting, real, kind, writable, err) < 0)
                return -1;
        }
    }
    return 0;
}

/* A link that we make is given its final target, which leaves out those in between. One that the
 * job sees as it is needs the very way that it names. */
static void add_way(struct view *view, const char *path, int *links_left)
{
    auto_strings struct strings steps = {0};
    strings_split(&steps, path, '/');
    auto_free char *reached = copy_text("/");
    strings_each (step, &steps) {
        auto_free char *spelled = path_join(reached, step);
        auto_free char *target = path_read_link(AT_FDCWD, spelled);
        auto_free char *next = target ? path_join(*target == '/' ? "" : reached, target) : NULL;
        replace_text(&reached, target ? path_resolve(spelled) : path_tidy(spelled));
        if (target && !view_shows(view, spelled))
            view_add_text(view, MOUNT_LINK, spelled, reached);
        else if (target && view_holder(view, spelled)->source && (*links_left)-- > 0)
            add_way(view, next, links_left);
    }
}

void view_add_way(struct view *view, const char *path)
{
    int links_left = MOST_LINKS;
    add_way(view, path, &links_left);
}

static void add_links(struct view *view, const struct strings *paths)
{
    strings_each (path, paths)
        view_add_way(view, path);
}

/* Our programs from `make dist` look for their libraries in a folder beside themselves. */
static void add_bundled_libraries(struct view *view, const struct job *job)
{
    bool wanted = false;
    array_each (attachment, &job->attachments)
        wanted |= text_starts(attachment->target, JOB_ROOT "/bin/");
    auto_free char *libraries = wanted ? bundled_libraries() : NULL;
    if (libraries)
        view_add_bind(view, libraries, JOB_ROOT "/bin/" BUNDLED_FOLDER)->borrowed = true;
}

/* The grant has been screened, and so keeps its mount: see sandbox/cow_layers.h. */
static void move_writes_to_disk(struct view *view, const struct attachment *layer)
{
    array_each (mount, view) {
        if (mount->kind == MOUNT_OVERLAY && text_is(mount->target, layer->source)) {
            replace_text(&mount->upper, copy_text(layer->upper));
            replace_text(&mount->work, copy_text(layer->work));
        }
    }
}

static void add_attachments(struct view *view, const struct job *job)
{
    add_bundled_libraries(view, job);
    array_each (attachment, &job->attachments) {
        if (strings_has(&job->cow, attachment->target)) {
            move_writes_to_disk(view, attachment);
            continue;
        }
        if (attachment->link) {
            if (!view_reaches(view, attachment->target))
                view_add_text(view, MOUNT_LINK, attachment->target, attachment->source);
            continue;
        }
        struct mount *mount = view_add_bind(view, attachment->source, attachment->target);
        mount->writable = attachment->writable;
        mount->borrowed = attachment->borrowed;
        if (attachment->upper && attachment->work) {
            mount->kind = MOUNT_OVERLAY;
            mount->repeatable = attachment->repeatable;
            mount->upper = copy_text(attachment->upper);
            mount->work = copy_text(attachment->work);
            mount->under = attachment->under ? copy_text(attachment->under) : NULL;
        }
    }
}

/* The working directory is searched even where "/" is not. */
static int screen_grants(struct granting *granting, const struct job *job,
                         const struct strings *toolchains, struct error *err)
{
    struct view *view = granting->view;
    cleanup(screening_free) struct screening screen = {.view = view, .state = job->state_directory};
    if (job->directory && view_shows(view, job->directory) &&
        !path_within_any(job->directory, &granting->trees) && !job_always_sees(job->directory))
        strings_add(&granting->trees, job->directory);
    strings_each (directory, &granting->trees) {
        auto_free char *dot_git = path_join(directory, ".git");
        if (view_check_searchable(view, dot_git, err) < 0)
            return -1;
    }
    strings_add_all(&screen.named, &granting->granted);
    strings_add_all(&screen.skipped, &granting->trees);
    strings_add_all(&screen.skipped, &granting->state);
    strings_each (path, &job->grants.hide)
        strings_adopt(&screen.skipped, path_resolve(path));
    strings_sort(&screen.named);
    strings_sort(&screen.skipped);
    strings_sort(&granting->trees);
    return screening_run(&screen, &granting->trees, toolchains, err);
}

/* A job that could write skep's programs, or the libraries beside them, would be outside the
 * sandbox at their next start. */
static void guard_own_programs(struct view *view)
{
    static const char *const parts[] = {".", "../../bin/skep"};
    for (size_t i = 0; i < LENGTH(parts); i++) {
        auto_error struct error unknown = {0};
        auto_free char *path = places_program(parts[i], &unknown);
        if (!path)
            return;
        view_pin_way(view, path);
        view_keep_read_only(view, path);
    }
}

static int by_target(const void *left, const void *right)
{
    return strcmp(((const struct mount *)left)->target, ((const struct mount *)right)->target);
}

int view_plan(struct view *view, const struct job *job, const struct identity *identity,
              const struct limits *limits, struct error *err)
{
    auto_strings struct strings hidden = {0};
    view_add_system(view, identity, job->grants.allow_nested, &hidden);

    cleanup(granting_free) struct granting granting = {.view = view};
    auto_strings struct strings spelled_state = {0};
    places_state_spellings(&spelled_state);
    if (job->state_directory)
        strings_add_once(&spelled_state, job->state_directory);
    strings_each (path, &spelled_state)
        strings_adopt(&granting.state, path_resolve(path));
    strings_sort(&granting.state);
    if (add_grants(&granting, &job->grants.ro, MOUNT_BIND, false, err) < 0 ||
        add_grants(&granting, &job->rw, MOUNT_BIND, true, err) < 0 ||
        add_grants(&granting, &job->cow, MOUNT_OVERLAY, true, err) < 0 ||
        view_add_devices(view, &job->grants.devices, err) < 0)
        return -1;
    auto_strings struct strings toolchains = {0};
    view->sockets_refused = !job->grants.allow_nested && landlock_refuses_sockets();
    view_add_toolchains(view, &toolchains);
    add_links(view, &job->grants.ro);
    add_links(view, &job->rw);
    add_links(view, &job->cow);
    if (screen_grants(&granting, job, &toolchains, err) < 0)
        return -1;
    if (job->rw.count)
        guard_own_programs(view);
    view_add_sysfs(view, limits);
    view_add_locale(view);
    add_attachments(view, job);
    if (job->report_path)
        view_pin_way(view, job->report_path);
    if (view_hide_private(view, job, &spelled_state, &granting.granted, &hidden, err) < 0)
        return -1;
    view_add_shields(view, &granting.trees);
    qsort(view->items, view->count, sizeof(struct mount), by_target);
    return 0;
}

cJSON *view_to_json(const struct view *view)
{
    static const char *const kinds[] = {
        [MOUNT_BIND] = "bind",       [MOUNT_DEVICE] = "device", [MOUNT_OVERLAY] = "overlay",
        [MOUNT_SCRATCH] = "scratch", [MOUNT_FILE] = "file",     [MOUNT_COVER] = "hidden",
        [MOUNT_LINK] = "link",       [MOUNT_PROC] = "proc",     [MOUNT_PTS] = "pts",
        [MOUNT_REFUSED] = "hidden",  [MOUNT_CGROUP] = "file",
    };
    static const char *const reasons[] = {
        [WITHHELD_SECRET] = "secret",
        [WITHHELD_CHANNEL] = "channel",
        [WITHHELD_GIT] = "git",
        [WITHHELD_UNSEARCHED] = "unsearched",
    };
    cJSON *list = json_list();
    array_each (mount, view) {
        cJSON *item = json_append(list, json_object());
        json_set_text(item, "path", mount->target);
        json_set_text(item, "kind", kinds[mount->kind]);
        json_set_flag(item, "writable", mount->writable);
        json_set_text(item, "withheld", reasons[mount->withheld]);
        if (mount->source && !text_is(mount->source, mount->target))
            json_set_text(item, "source", mount->source);
    }
    return list;
}

void view_free(struct view *view)
{
    array_each (mount, view)
        mount_free(mount);
    free_at(&view->items);
    view->count = 0;
    strings_free(&view->variables);
}
