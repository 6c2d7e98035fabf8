/* Giving some of a new workspace's tracked files another time. */
#include <fcntl.h>

#include "common/beneath.h"
#include "common/clock.h"
#include "common/path.h"
#include "runner/workspace/git/fields.h"
#include "runner/workspace/inspected/given.h"
#include "runner/workspace/inspected/operations.h"
#include "runner/workspace/storage/copy.h"

struct dating {
    const struct workspace *workspace;
    int64_t least, most, date;
    const char *top; /* of the repository that is being walked */
    bool dated;
    struct error *err;
};

/* An overlay can change a time only in its own copy of the file. */
static int copy_up(const struct workspace *workspace, const char *path)
{
    const struct identity *owner = &workspace->snapshot->owner;
    auto_free char *above = path_parent(path);
    auto_close int from =
        open_beneath(workspace->snapshot_files, *above ? above : ".", O_RDONLY | O_DIRECTORY);
    auto_close int to = from < 0 ? -1 : make_for_job(owner, workspace->files, above);
    if (to < 0 || copy_entry(owner, from, to, path_name(path)) < 0)
        return -1;
    return open_beneath(to, path_name(path), O_RDONLY);
}

static int date_file(struct dating *dating, const char *path)
{
    const struct workspace *workspace = dating->workspace;
    auto_error struct error absent = {0};
    struct stat status;
    auto_close int shown = workspace_open(workspace, path, INT64_MAX, &status, &absent);
    if (shown < 0 || clock_ns(status.st_mtim) < dating->least ||
        clock_ns(status.st_mtim) > dating->most)
        return 0;
    const struct timespec date = {dating->date / NS_PER_SECOND, dating->date % NS_PER_SECOND};
    auto_close int own = open_beneath(workspace->files, path, O_RDONLY);
    if ((own < 0 && (own = copy_up(workspace, path)) < 0) ||
        futimens(own, (struct timespec[]){date, date}) < 0)
        return error_errno(dating->err, "cannot set the time of %s", path);
    dating->dated = true;
    return 0;
}

static int visit(const char *directory, const git_tree_entry *entry, void *context)
{
    struct dating *dating = context;
    auto_free char *within = format("%s%s", directory, git_tree_entry_name(entry));
    auto_free char *path = path_join(dating->top, within);
    return git_is_file(entry) ? date_file(dating, path) : 0;
}

static int date_tree(struct dating *dating, const git_tree *tree, const char *top)
{
    dating->top = top;
    if (git_tree_walk(tree, GIT_TREEWALK_PRE, visit, dating) == 0)
        return 0;
    return dating->err->cause ? -1 : error_git(dating->err, "cannot read the tree");
}

static int date_everything(struct dating *dating, const struct given *given, const char *more,
                           const git_oid *id)
{
    auto_git(repository) *objects = NULL;
    auto_git(tree) *tree = NULL;
    if (given_open_tree(given, more, id, &objects, &tree, dating->err) < 0 ||
        date_tree(dating, tree, "") < 0)
        return -1;
    array_each (submodule, &given->snapshot.submodules) {
        auto_git(repository) *its_objects = NULL;
        auto_git(tree) *its_tree = NULL;
        if (submodule_open(submodule, &its_objects, &its_tree, dating->err) < 0 ||
            date_tree(dating, its_tree, submodule->path) < 0)
            return -1;
    }
    return 0;
}

static int date_observed(struct dating *dating, const struct trace *trace)
{
    const char *last = NULL;
    array_each (record, trace) {
        if (!text_is(last, record->path) && date_file(dating, record->path) < 0)
            return -1;
        last = record->path;
    }
    return 0;
}

int operation_date_files(struct operation_call *call, struct error *err)
{
    struct given given;
    struct dating dating = {&given.workspace, .err = err};
    cleanup(trace_free) struct trace trace = {0};
    const char *more_objects = message_take_text_or_null(&call->request);
    const git_oid tree = message_take_id(&call->request);
    given_take_trace(&trace, &call->request);
    dating.least = message_take_number(&call->request, 0, INT64_MAX);
    dating.most = message_take_number(&call->request, 0, INT64_MAX);
    dating.date = message_take_number(&call->request, 0, INT64_MAX);
    if (given_take(&given, &call->request, err) < 0)
        return -1;
    bool everything = trace_first(&trace, "", TRACE_USES(TRACE_TOOK)) != TRACE_NEVER;
    if ((everything ? date_everything(&dating, &given, more_objects, &tree)
                    : date_observed(&dating, &trace)) < 0 ||
        (dating.dated && workspace_reindex(&given.workspace, err) < 0))
        return -1;
    message_put_flag(&call->answer, dating.dated);
    return 0;
}
