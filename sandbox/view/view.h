/* The view: everything that a job's filesystem will hold, decided before any namespace exists.
 * It owns its mounts and their descriptors. */
#pragma once

#include "sandbox/job.h"

/* How open_tree opens a mount's `tree`. */
#define CLONE_TREE (OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_SYMLINK_NOFOLLOW)
/* The `tree` of a borrowed device may be a directory that holds it under this name. */
#define BORROWED_NODE "node"
#define MOST_LINKS 40 /* on one way, as in the kernel */

enum mount_kind {
    MOUNT_BIND,    /* a host path */
    MOUNT_DEVICE,  /* a host device node */
    MOUNT_OVERLAY, /* a host path, with writes going to `upper`, or to memory if that is NULL */
    MOUNT_SCRATCH, /* an empty directory in memory */
    MOUNT_FILE,    /* a file that holds `content` */
    MOUNT_COVER,   /* something empty over a hidden path */
    MOUNT_LINK,    /* a symbolic link to `content` */
    MOUNT_CGROUP,  /* passes for a cgroup, with a file for each "PATH\tTEXT\n" in `content` */
    MOUNT_PROC,
    MOUNT_PTS,
    MOUNT_REFUSED, /* no mount: a socket that Landlock keeps the job from */
};

/* Why something stands in for a path that nobody asked to hide. */
enum withheld {
    WITHHELD_NOT,
    WITHHELD_SECRET,
    WITHHELD_CHANNEL, /* a socket or a FIFO */
    WITHHELD_GIT,
    WITHHELD_UNSEARCHED,
};

/* An overlay remembers what each name led to. So a cover on it stays when the host renames another
 * file over the hidden one, and its sockets and FIFOs are its own. */
enum shield {
    SHIELD_NONE,
    SHIELD_FILES, /* the directories in it stay as they are */
    SHIELD_ALL,
};

struct mount {
    enum mount_kind kind;
    char *target;
    char *source; /* without links; NULL unless the content comes from the host */
    char *content;
    char *upper;
    char *work;
    char *under; /* a second lower layer, or NULL */
    bool writable;
    bool repeatable; /* see `struct attachment` */
    bool directory;
    bool executable; /* of a MOUNT_FILE */
    bool inner;      /* a part of the mount that it lies in, and so has no source to open */
    bool pin;        /* only there so that it cannot be renamed */
    bool socket;     /* the operator named it, so the job may connect */
    enum withheld withheld;
    enum shield shield; /* of a read-only directory */
    bool borrowed;      /* needs its owner's rights when the job runs as another user */
    int tree;           /* the source, once it is open, or -1 */
};

struct view {
    struct mount *items; /* a mount comes after the one that it lies in */
    size_t count;
    struct strings variables; /* NAME=VALUE: where its toolchains are, and which version to use */
    bool sockets_refused;     /* Landlock keeps the job from the host's */
    bool unshielded;          /* a directory needs a shield, and can have none */
    bool unscreened;          /* "/" is granted, which is too large to search */
};

int view_plan(struct view *view, const struct job *job, const struct identity *identity,
              const struct limits *limits, struct error *err);
void view_free(struct view *view);

/* The innermost mount that holds `path`, or NULL. */
const struct mount *view_holder(const struct view *view, const char *path);
/* Whether a host path is there, under the same name. */
bool view_shows(const struct view *view, const char *path);
/* Whether the directory is there, if only to hold a single granted file. */
bool view_reaches(const struct view *view, const char *directory);
cJSON *view_to_json(const struct view *view);

/* For the files beside this one. Each replaces a mount with the same target, and its result is
 * valid until the next is added. */
struct mount *view_add(struct view *view, enum mount_kind kind, const char *target);
struct mount *view_add_text(struct view *view, enum mount_kind kind, const char *target,
                            const char *content);
struct mount *view_add_bind(struct view *view, const char *source, const char *target);
void view_remove(struct view *view, size_t index);
/* Of a host path. A link is none. */
bool view_is_directory(const char *path);

/* pins.c: makes a mount point, which cannot be renamed, of each writable directory and link on the
 * way to `path`. Otherwise a job could move one aside, and put its own files where we expect ours.
 */
void view_pin_way(struct view *view, const char *path);

/* Keeps a path in a writable grant from being changed, unless it was granted itself. */
void view_keep_read_only(struct view *view, const char *path);

/* Makes each link on the way to a host path that is shown, so that it works as it is spelled. */
void view_add_way(struct view *view, const char *path);

/* system.c: what every job gets. Appends to `hidden` what must be kept out of it. */
void view_add_system(struct view *view, const struct identity *identity, bool nested,
                     struct strings *hidden);
/* Shows a host path under its own name, if it exists. */
void view_add_host_path(struct view *view, const char *path);
/* sysfs.c: a /sys that tells of the processors and the job's limits. Comes
 * after the grants, which may show the host's. */
void view_add_sysfs(struct view *view, const struct limits *limits);
/* devices.c */
int view_add_devices(struct view *view, const struct strings *paths, struct error *err);
/* locale.c: the operator's time zone and locale, with the files that they need. */
void view_add_locale(struct view *view);
/* toolchains.c: those under HOME that PATH leads into. What is there already stays as it is.
 * Appends the directories that it shows to `shown`. */
void view_add_toolchains(struct view *view, struct strings *shown);
/* hiding.c: hides `hidden`, to which it adds all that is private. `states` are skep's state
 * directories as they are spelled, and `granted` has no links. */
int view_hide_private(struct view *view, const struct job *job, const struct strings *states,
                      const struct strings *granted, struct strings *hidden, struct error *err);
/* Fails if the job could reach a path where we cannot look. */
int view_check_searchable(const struct view *view, const char *path, struct error *err);
/* shields.c: comes last. `trees` are the granted directories. */
void view_add_shields(struct view *view, const struct strings *trees);
