#include "runner/supervisor/source.h"

#include <fcntl.h>

#include "common/file.h"
#include "common/path.h"
#include "common/places.h"
#include "common/words.h"
#include "runner/supervisor/plan.h"
#include "runner/workspace/repository/mirror.h"
#include "runner/workspace/repository/url.h"

static int check_registered(const struct store *store, const char *url, struct error *err)
{
    cleanup(project_free) struct project project = {0};
    auto_free char *identity = mirror_path(store->path, url, err);
    if (!identity || projects_load(store, identity, &project, err) < 0)
        return -1;
    if (project.path)
        return 0;
    auto_free char *skep = places_invocation();
    auto_free char *quoted = words_quote(url);
    error_usage(err, "%s is a URL that is not registered", url);
    return error_fix(err, "register it: %s project setup %s", skep, quoted);
}

int source_open(struct repository *repository, const struct store *store, const char *repo,
                struct error *err)
{
    if (url_recognise(repo) && check_registered(store, repo, err) < 0)
        return -1;
    return source_open_any(repository, store, repo, err);
}

int source_open_any(struct repository *repository, const struct store *store, const char *repo,
                    struct error *err)
{
    if (!url_recognise(repo))
        return repository_open(repository, repo, err);
    return mirror_open(repository, store->path, repo, err);
}

int source_reopen(struct repository *repository, const struct store *store, const cJSON *record,
                  struct error *err)
{
    const char *url = json_text(record, "url", NULL);
    if (url)
        return mirror_open(repository, store->path, url, err);
    /* The checkout, if it is still there: a remote's path may be relative to that. */
    const char *subdirectory = json_text(record, "subdirectory", "");
    auto_free char *top = repository_top_of(json_text(record, "repo", ""), subdirectory);
    const char *path = file_exists(AT_FDCWD, top) ? top : json_text(record, "repository", "");
    return repository_open_at(repository, path, subdirectory, err);
}

static int refresh(struct plan *plan, const struct request *request, struct error *err)
{
    const struct repository *repository = &plan->repository;
    auto_strings struct strings revisions = {0};
    strings_add(&revisions, request->ref ? request->ref : "HEAD");
    if (request->diff_base)
        strings_add(&revisions, request->diff_base);
    if (mirror_fetch(repository, &revisions, err) == 0)
        return 0;
    strings_each (revision, &revisions) {
        if (!mirror_has_commit(repository, revision))
            return -1;
    }
    strings_adopt(
        &plan->notes,
        format("the mirror has the commit, so the run goes on, though it %s", err->cause));
    error_clear(err);
    return 0;
}

int plan_open_source(struct plan *plan, const struct store *store, const struct request *request,
                     struct error *err)
{
    if (request->earlier)
        return source_reopen(&plan->repository, store, request->earlier, err);
    if ((request->extension.any_url ? source_open_any : source_open)(&plan->repository, store,
                                                                     request->repo, err) < 0)
        return -1;
    return plan->repository.url ? refresh(plan, request, err) : 0;
}

static void note_checkout(struct plan *plan, const struct project *project, const char *directory)
{
    if (project->path)
        strings_adopt(&plan->checkouts, repository_top_of(project->path, directory));
}

int plan_inherit_restrictions(struct plan *plan, const struct store *store, struct error *err)
{
    struct grants *own = &plan->project.grants;
    auto_free char *directory = copy_text(plan->repository.subdirectory);
    strings_add(&plan->checkouts, plan->repository.path);
    note_checkout(plan, &plan->project, directory);
    while (*directory) {
        replace_text(&directory, path_parent(directory));
        auto_free char *identity = repository_identity_of(&plan->repository, directory);
        cleanup(project_free) struct project above = {0};
        if (projects_load(store, identity, &above, err) < 0)
            return -1;
        note_checkout(plan, &above, directory);
        if (above.setup.command && !plan->project.setup.command && !own->carry.count)
            strings_adopt(
                &plan->notes,
                format("%s is a project of its own, so it lacks the set-up of %s; give it "
                       "one: project setup --setup-command CMD",
                       plan->repository.subdirectory, above.path));
        strings_merge(&own->hide, &above.grants.hide);
        own->strict |= above.grants.strict;
        limits_override(&above.grants.limits, &own->limits);
        own->limits = above.grants.limits;
    }
    return 0;
}
