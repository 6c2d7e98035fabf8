#include "runner/supervisor/plan/policy.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "castes/registry.h"
#include "common/display.h"
#include "common/file.h"
#include "common/path.h"
#include "runner/store/runs.h"
#include "runner/supervisor/plan/repository.h"
#include "runner/workspace/change/policy_file.h"
#include "runner/workspace/repository/mirror.h"
#include "sandbox/job/policies.h"

/* As many as the kernel follows. */
#define MOST_LINKS 40

static int open_subject(struct repository *repository, const struct store *store,
                        struct policy_subject subject, struct error *err)
{
    if (subject.repo)
        return (subject.any_url ? source_open_any : source_open)(repository, store, subject.repo,
                                                                 err);
    if (subject.earlier) {
        auto_record struct record *earlier = runs_find(store, subject.earlier, err);
        return earlier ? source_reopen(repository, store, earlier, err) : -1;
    }
    if (repository_open_here(repository, err) < 0)
        return -1;
    if (repository->git)
        return 0;
    error_usage(err, "there is no repository here to read it from");
    return error_fix(err,
                     "start in a checkout; or for a file with a colon in its name, write ./NAME");
}

/* As for --trusted-ref: no tag, and no local branch that a change was merged into to try it, can
 * stand in for the remote's branch. The caller frees the result. */
static char *find_trusted(const struct repository *repository, const char *ref, struct error *err)
{
    /* It is trusted no further than a file of the checkout is: see plan_check_policy. */
    if (text_is(ref, "HEAD") && !repository->url)
        return copy_text(ref);
    if (!*ref || *ref == '@' || text_starts(ref, "HEAD") || strstr(ref, "_HEAD")) {
        error_usage(err, "that would trust whatever is checked out or fetched");
        error_fix(err, "name a branch that only reviewed changes reach, as in main:PATH");
        return NULL;
    }
    const struct strings revisions = {(char *[]){(char *)ref, NULL}, 1};
    if (repository->url && !mirror_has_commit(repository, ref) &&
        mirror_fetch(repository, &revisions, err) < 0)
        return NULL;
    auto_free char *name = repository_trusted_name(repository, ref, err);
    char *whole = name ? repository_trusted_ref(repository, name) : NULL;
    if (name && !whole)
        error_usage(err, "%s is no branch, tag or commit", ref);
    return whole;
}

/* A partial clone has only the files that were checked out. */
static int read_or_fetch(struct objects objects, const struct repository *repository,
                         const git_oid *commit, const git_oid *tree, const char *path,
                         struct buffer *bytes, struct error *err)
{
    auto_free char *promisor = repository_promisor(repository);
    int status = policy_file_fetch(objects, tree, path, bytes, err);
    if (status == 0 || !promisor)
        return status;
    error_clear(err);
    auto_free char *pattern = path_join(setting_or("TMPDIR", "/var/tmp"), "skep-policy-XXXXXX");
    if (!mkdtemp(pattern)) {
        error_errno(err, "cannot create %s", pattern);
        return error_fix(err, "set TMPDIR to a directory that you can write in");
    }
    auto_free char *fetched = path_resolve(pattern);
    objects.more = fetched;
    status = repository_fetch_missing(repository, commit, fetched, err) < 0
                 ? -1
                 : policy_file_fetch(objects, tree, path, bytes, err);
    tree_remove(AT_FDCWD, fetched);
    return status;
}

static int read_commit(struct policy *policy, const struct repository *repository,
                       struct inspector *inspector, struct buffer *bytes, struct error *err)
{
    const char *colon = strchr(policy->name, ':');
    auto_free char *ref = copy_span(policy->name, (size_t)(colon - policy->name));
    auto_free char *path = path_tidy(colon + 1);
    if (!*path || *path == '/' || text_is(path, ".") || path_within(path, ".."))
        return error_usage(err,
                           "after the colon comes a file's path from the top of the repository");
    auto_free char *trusted = find_trusted(repository, ref, err);
    git_oid commit, tree;
    if (!trusted || repository_resolve(repository, trusted, &commit, &tree, err) < 0)
        return -1;
    policy->commit = copy_text(git_id_text(&commit).hex);
    *array_add(&policy->holders) = (struct policy_holder){
        copy_text(repository->path), copy_text(policy->commit), copy_text(path)};
    const struct objects objects = {inspector, &repository->objects, NULL};
    if (read_or_fetch(objects, repository, &commit, &tree, path, bytes, err) < 0)
        return error_context(err, "in %s", trusted);
    return 0;
}

/* Every checkout around it, as a change also decides what its submodules hold. */
static void note_checkouts(struct policy *policy, const char *file)
{
    auto_free char *top = copy_text(file);
    while (*top && !text_is(top, "/")) {
        replace_text(&top, path_parent(top));
        auto_free char *dot_git = path_join(top, ".git");
        auto_error struct error no_commit = {0};
        cleanup(repository_close) struct repository checkout = {0};
        git_oid commit, tree;
        if (!file_exists(AT_FDCWD, dot_git))
            continue;
        bool known = repository_open(&checkout, top, &no_commit) == 0 &&
                     repository_resolve(&checkout, NULL, &commit, &tree, &no_commit) == 0;
        *array_add(&policy->holders) = (struct policy_holder){
            copy_text(top), known ? copy_text(git_id_text(&commit).hex) : NULL,
            copy_text(path_within(file, top))};
    }
}

/* Whoever can aim any link on the way to a file chooses the file. Gives where the way ends, which
 * the caller frees. */
static char *note_links(struct policy *policy, const char *from, const char *path, int *left)
{
    auto_strings struct strings steps = {0};
    char *reached = path_resolve(*path == '/' ? "/" : from);
    strings_split(&steps, path, '/');
    strings_each (step, &steps) {
        auto_free char *spelled = path_join(reached, step);
        auto_free char *target = *left ? path_read_link(AT_FDCWD, spelled) : NULL;
        if (target) {
            --*left;
            note_checkouts(policy, spelled);
        }
        replace_text(&reached,
                     target ? note_links(policy, reached, target, left) : path_resolve(spelled));
    }
    return reached;
}

/* Gives the file's directory, which the caller frees. */
static char *read_file(struct policy *policy, struct buffer *bytes, struct error *err)
{
    char *directory = policy_file_read(policy->name, bytes, err);
    if (!directory)
        return NULL;
    auto_free char *file = note_links(policy, ".", policy->name, &(int){MOST_LINKS});
    note_checkouts(policy, file);
    replace_text(&policy->name, path_absolute(policy->name));
    return directory;
}

/* One file serves several commands, so what this one would refuse is left out. */
static void leave_out(struct settings *own, const struct settings *flags, bool goes_on)
{
    if (goes_on) {
        free_at(&own->caste);
        free_at(&own->template);
        own->minimal = false;
    }
    const char *name = flags->caste ? flags->caste : own->caste;
    const struct caste *caste = caste_named(name ? name : DEFAULT_CASTE);
    bool replaced = (flags->worker || flags->worker_command) &&
                    (own->worker || own->worker_command) &&
                    !(flags->worker && text_is(own->worker, flags->worker));
    if (!caste)
        return;
    settings_each (row, ANYWHERE) {
        if (row->castes && !text_among(caste->name, row->castes))
            setting_forget(row, own);
    }
    if (replaced || !caste->has_workers) {
        free_at(&own->worker);
        free_at(&own->worker_command);
        free_at(&own->planning_protocol);
    }
    /* A worker comes with its model. */
    if (replaced || !caste->calls_model) {
        free_at(&own->model);
        free_at(&own->broker);
    }
    if (!own->attempts && !flags->attempts)
        own->jobs = 0;
    if (flags->minimal || flags->no_template)
        free_at(&own->template);
    if (flags->template)
        own->minimal = own->no_template = false;
}

/* Otherwise `project setup` would seem to have saved a key such as fail-on-risk. */
static int name_keys_of_runs(const struct policy *policy, const struct policy_entries *entries,
                             const char *directory, struct error *err)
{
    cleanup(policy_values_free) struct policy_values all = {0};
    auto_strings struct strings others = {0};
    if (policy_interpret(entries, (struct policy_scope){~0U, 0, directory}, &all, err) < 0)
        return -1;
    strings_each (name, &all.named) {
        if (!strings_has(&policy->values.named, name))
            strings_add(&others, name);
    }
    auto_free char *names = strings_join(&others, ", ");
    if (others.count)
        display_line(stderr, COLOUR_NONE,
                     "skep: a project cannot hold %s; for that, give --policy to each run", names);
    return 0;
}

int policy_take(struct settings *settings, enum place place, const struct store *store,
                struct policy_subject subject, struct error *err)
{
    if (!settings->policy)
        return 0;
    cleanup(inspector_stop) struct inspector inspector = INSPECTOR_NONE;
    cleanup(repository_close) struct repository repository = {0};
    cleanup(policy_entries_free) struct policy_entries entries = {0};
    auto_policy struct policy policy = {.name = copy_text(settings->policy)};
    auto_settings struct settings own = settings_new();
    auto_buffer struct buffer bytes = {0};
    auto_free char *directory = NULL;
    bool committed = policy_names_commit(policy.name);
    if (!committed && !(directory = read_file(&policy, &bytes, err)))
        return -1;
    if ((committed && (open_subject(&repository, store, subject, err) < 0 ||
                       read_commit(&policy, &repository, &inspector, &bytes, err) < 0)) ||
        policy_file_parse(&inspector, &bytes, &entries, err) < 0 ||
        policy_adopt(&policy, &entries, directory, place, &own, err) < 0 ||
        (place == IN_PROJECT && name_keys_of_runs(&policy, &entries, directory, err) < 0))
        return error_context(err, "%s", settings->policy);
    policy.sha256 = copy_text(digest_bytes(buffer_text(&bytes), bytes.length).hex);
    leave_out(&own, settings, subject.earlier);
    settings_fill(settings, &own, place);
    policy_keep(&policy, settings);
    return 0;
}
