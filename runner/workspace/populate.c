#include "runner/workspace/populate.h"

#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>

#include "common/file.h"
#include "common/path.h"
#include "runner/workspace/checkout.h"
#include "runner/workspace/copy.h"
#include "runner/workspace/gitdir.h"
#include "runner/workspace/objects.h"

#define MOST_NAMED 10
#define SUBMODULE_FIX "git submodule update --init --recursive"

/* An object that is not in the job's store stays a pointer: the job has no remote to ask. */
static const char lfs_settings[] = "[filter \"lfs\"]\n"
                                   "\tprocess = %s filter-process\n"
                                   "[lfs]\n"
                                   "\tskipdownloaderrors = true\n";
static const char *const lfs_programs[] = {"/usr/local/bin/git-lfs", "/usr/bin/git-lfs"};

struct population {
    struct snapshot *snapshot;
    int files, lfs;
    struct watch *watch;
    struct buffer *notes;
    struct filling *filling;
    size_t entries, empty;
    int64_t bytes, most_bytes;
};

/* One repository, once its own files are written. Owns its members. */
struct written {
    git_repository *objects;
    git_tree *tree;
    git_tree *leftover; /* that its directory showed before, or NULL */
    struct gitlinks gitlinks;
};

static void written_free(struct written *written)
{
    tree_release(&written->tree);
    tree_release(&written->leftover);
    repository_release(&written->objects);
    gitlinks_free(&written->gitlinks);
}

/* A path in a note must not start another. */
PRINTF(2, 3) static void note(const struct population *population, const char *pattern, ...)
{
    auto_free char *text = FORMAT_ARGUMENTS(pattern);
    for (char *at = text; (at = strchr(at, '\n'));)
        *at = '?';
    buffer_format(population->notes, "%s\n", text);
}

/* Nobody works in the mirror of a URL. */
static const char *fix_verb(const struct population *population)
{
    return population->snapshot->repository->url ? "use a clone as REPO, and there run" : "run";
}

struct survey {
    size_t *entries;
    struct error *err;
};

/* Checks entries without keeping them: a small commit can expand to billions. */
static int survey_entry(const char *directory, const git_tree_entry *entry, void *context)
{
    struct survey *survey = context;
    const char *name = git_tree_entry_name(entry);
    int depth = 0;
    for (const char *at = directory; *at; at++)
        depth += *at == '/';
    if (++*survey->entries > TREE_MOST_ENTRIES || depth > TREE_DEEPEST)
        error_set(survey->err, "the tree has more than %d entries or %d levels", TREE_MOST_ENTRIES,
                  TREE_DEEPEST);
    else if (!git_name_is_valid(name, git_mode(entry)))
        error_set(survey->err, "the tree holds a path that git forbids: %s%s", directory, name);
    else
        return 0;
    return GIT_EUSER;
}

static int open_tree(struct population *population, const struct origin *origin,
                     struct written *written, struct error *err)
{
    if (objects_open(&written->objects, &origin->objects, err) < 0)
        return -1;
    int walked = git_tree_lookup(&written->tree, written->objects, &origin->tree);
    /* What it shares with the leftover was surveyed then, and the rest is known to be small. */
    const struct leftover *leftover = &population->filling->leftover;
    if (walked == 0 && !*origin->path && leftover->index.length)
        walked = git_tree_lookup(&written->leftover, written->objects, &leftover->tree);
    else if (walked == 0)
        walked = git_tree_walk(written->tree, GIT_TREEWALK_PRE, survey_entry,
                               &(struct survey){&population->entries, err});
    if (walked == GIT_EUSER)
        return -1;
    return walked < 0 ? error_git(err, "cannot read its tree") : 0;
}

static void record_lfs(struct population *population, const struct origin *origin,
                       const char *store, const struct lfs_tally *tally, struct buffer *settings)
{
    struct snapshot *snapshot = population->snapshot;
    if (!*origin->path)
        replace_text(&snapshot->lfs_store, copy_text(store));
    if (tally->largest > snapshot->lfs_largest)
        snapshot->lfs_largest = tally->largest;
    for (size_t i = 0; tally->present && i < LENGTH(lfs_programs); i++) {
        if (*watch_ask(population->watch, ASK_EXISTS, lfs_programs[i])) {
            buffer_format(settings, lfs_settings, lfs_programs[i]);
            break;
        }
    }
    if (tally->missing)
        note(population,
             "the job sees pointers in place of %zu Git LFS file%s with no intact local copy; "
             "%s git lfs pull%s%.300s",
             tally->missing, plural(tally->missing), fix_verb(population),
             *origin->path ? " in " : "", origin->path);
}

static int write_index(struct population *population, const struct checkout *checkout,
                       const struct written *written, size_t number, int directory,
                       struct error *err)
{
    struct filling *filling = population->filling;
    const struct buffer *earlier = &filling->leftover.index;
    struct index_plan plan = {checkout,
                              .earlier = {earlier->data, written->leftover ? earlier->length : 0}};
    auto_free char *git = gitdir_path(number);
    auto_free char *path = path_join(git, "index");
    auto_buffer struct buffer index = {0};
    if (index_build(&plan, written->tree, &index, err) < 0)
        return -1;
    index_refresh(&index, checkout->owner, directory, false);
    /* An index has only the low 32 bits of a size. */
    if (!number && !plan.disorderly && !written->gitlinks.count && !checkout->lfs->present &&
        !checkout->lfs->missing && checkout->bytes <= UINT32_MAX)
        filling->plain = index_tally(&index);
    if (index_save(checkout->owner, population->files, path, &index, NULL) < 0)
        return error_errno(err, "cannot write the job's index");
    return 0;
}

static int write_repository(struct population *population, const struct origin *origin,
                            size_t number, struct written *written, struct error *err)
{
    const struct snapshot *snapshot = population->snapshot;
    auto_strings struct strings hidden = {0};
    strings_each (path, &snapshot->hidden) {
        const char *rest = number ? path_within(path, origin->path) : path;
        if (rest)
            strings_add(&hidden, rest);
    }
    auto_close int directory = make_for_job(&snapshot->owner, population->files, origin->path);
    if (directory < 0)
        return error_errno(err, "cannot open %s/%s", snapshot->files, origin->path);

    size_t watched = population->watch->items.count;
    struct lfs_tally tally = {.watch = population->watch, .shared = population->lfs};
    /* Older than the index and than any edit, so git trusts the one and notices the other. */
    const struct timespec mtime = {.tv_sec = time(NULL) - 2};
    if (open_tree(population, origin, written, err) < 0)
        return -1;
    struct checkout checkout = {
        .objects = written->objects,
        .owner = &snapshot->owner,
        .hidden = &hidden,
        .submodule = number > 0,
        .mtime = &mtime,
        .lfs_stores = {watch_ask(population->watch, ASK_LFS_STORE, origin->common)},
        .most_bytes = population->most_bytes,
        .lfs = &tally,
        .bytes = population->bytes,
        .gitlinks = &written->gitlinks,
    };
    int status = checkout_write(&checkout, directory, written->leftover, written->tree, err);
    population->bytes = checkout.bytes;
    if (status < 0)
        return -1;
    population->snapshot->lfs_total += checkout.lfs_bytes;
    auto_buffer struct buffer settings = {0};
    if (tally.present || tally.missing)
        record_lfs(population, origin, checkout.lfs_stores[0], &tally, &settings);
    else
        watch_truncate(population->watch, watched);
    if (written->gitlinks.count)
        buffer_add_text(&settings, "[submodule]\n\tactive = .\n");
    if (gitdir_write(&snapshot->owner, population->files, origin, number, buffer_text(&settings)) <
        0)
        return error_errno(err, "cannot write %s", snapshot->files);
    return write_index(population, &checkout, written, number, directory, err);
}

static int leave_empty(struct population *population, const char *path, const char *why,
                       struct error *err)
{
    if (++population->empty <= MOST_NAMED)
        note(population, "the job sees the submodule %.300s as empty, as %.500s; %s " SUBMODULE_FIX,
             path, why, fix_verb(population));
    auto_close int made = tree_remove(population->files, path) < 0
                              ? -1
                              : make_for_job(&population->snapshot->owner, population->files, path);
    return made < 0 ? error_errno(err, "cannot empty the submodule %s", path) : 0;
}

static int write_submodules(struct population *population, const struct origin *parent,
                            const struct written *written, struct error *err);

static int write_submodule(struct population *population, const struct origin *parent,
                           const struct submodule_names *names, const struct gitlink *gitlink,
                           struct error *err)
{
    struct snapshot *snapshot = population->snapshot;
    struct watch *watch = population->watch;
    cleanup(origin_free) struct origin origin = {.path = path_join(parent->path, gitlink->path),
                                                 .commit = gitlink->commit};
    cleanup(watch_free) struct watch while_lacking = {.repository = watch->repository};
    cleanup(written_free) struct written written = {0};
    auto_error struct error fault = {0};
    const char *why = submodule_find(&origin, parent, names, &while_lacking);
    /* A partial clone may have the commit and lack its files. */
    if (!why &&
        write_repository(population, &origin, snapshot->submodules.count + 1, &written, &fault) < 0)
        why = fault.cause;
    if (fault.number || population->entries > TREE_MOST_ENTRIES ||
        population->bytes > population->most_bytes)
        return error_set(err, "in the submodule %s: %s", origin.path, why);
    if (why) {
        strings_add_all(&watch->items, &while_lacking.items);
        return leave_empty(population, origin.path, why, err);
    }
    struct submodule *submodule = array_add(&snapshot->submodules);
    *submodule = (struct submodule){.path = copy_text(origin.path), .tree = origin.tree};
    strings_add_all(&submodule->objects, &origin.objects);
    /* The job borrows the commit from here, so a copy that is cloned anew must be looked at anew.
     */
    watch_stamp(watch, origin.common, "objects/pack");
    watch_stamp(watch, origin.common, "shallow");
    strings_each (directory, &origin.objects)
        watch_ask(watch, ASK_EXISTS, directory);
    return write_submodules(population, &origin, &written, err);
}

static int write_submodules(struct population *population, const struct origin *parent,
                            const struct written *written, struct error *err)
{
    cleanup(submodule_names_free) struct submodule_names names = {0};
    if (written->gitlinks.count)
        submodule_names_read(&names, population->watch, parent, written->objects, written->tree);
    array_each (gitlink, &written->gitlinks) {
        if (write_submodule(population, parent, &names, gitlink, err) < 0)
            return -1;
    }
    return 0;
}

/* As much as a job may write by default. Some filesystems report no size. */
static int64_t room_in(int directory)
{
    struct statvfs disk;
    if (fstatvfs(directory, &disk) < 0 || !disk.f_blocks)
        return INT64_MAX;
    return (int64_t)(disk.f_bavail * disk.f_frsize / 10 * 9) + 1;
}

void filling_free(struct filling *filling)
{
    leftover_free(&filling->leftover);
    watch_free(&filling->watch);
    buffer_free(&filling->notes);
}

int populate(struct snapshot *snapshot, int files, int lfs, struct filling *filling,
             struct error *err)
{
    struct population population = {snapshot,
                                    files,
                                    lfs,
                                    &filling->watch,
                                    &filling->notes,
                                    filling,
                                    .most_bytes = room_in(files)};
    cleanup(written_free) struct written written = {0};
    cleanup(origin_free) struct origin top = {
        .path = copy_text(""),
        .common = copy_text(snapshot->repository->common),
        .worktree = path_resolve(git_repository_path(snapshot->repository->git)),
        .commit = snapshot->commit,
        .tree = snapshot->tree,
    };
    strings_add_all(&top.objects, &snapshot->objects);
    if (write_repository(&population, &top, 0, &written, err) < 0 ||
        write_submodules(&population, &top, &written, err) < 0)
        return -1;
    if (population.empty > MOST_NAMED)
        note(&population, "submodules that are also empty: %zu", population.empty - MOST_NAMED);
    return 0;
}
