/* An imported change. The export gives two ids and some objects; all that a reviewer is shown of
 * the change is worked out here, so it is what would land. */
#include <fcntl.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/path.h"
#include "policy/dependencies.h"
#include "policy/given_variables.h"
#include "runner/store/inventory.h"
#include "runner/supervisor/plan/carry.h"
#include "runner/supervisor/plan/plan.h"
#include "runner/supervisor/plan/project.h"
#include "runner/travel/format.h"
#include "runner/travel/parts.h"
#include "runner/workspace/change/patch.h"
#include "runner/workspace/delivery/integrity.h"
#include "runner/workspace/git/fields.h"

#define FETCHED "fetched"

/* It owns its lists and its project. */
struct ends {
    git_oid commit, old, new;
    struct strings directories; /* of the base's objects */
    struct project project;
    struct strings hidden;
};

static void ends_free(struct ends *ends)
{
    strings_free(&ends->directories);
    project_free(&ends->project);
    strings_free(&ends->hidden);
}

/* The export chose its base, and may have chosen a stranger's commit that was only fetched. */
static void describe_base(const struct arrival *arrival, const struct ends *ends, bool has_change)
{
    struct record *record = arrival->record;
    record->base = copy_text(git_id_text(&ends->commit).hex);
    record->ref = copy_text(record->base);
    record->base_branch = repository_branch_named(&arrival->repository, NULL);
    if (has_change && !arrival_has_in(arrival, NULL, record->base))
        record_note(record,
                    "its base is not in %s, so its branch would also bring commits that the diff "
                    "does not show: git log HEAD..%.12s",
                    record->base_branch ? revision_short_name(record->base_branch) : "HEAD",
                    record->base);
}

static int prepare(const struct arrival *arrival, struct ends *ends, struct error *err)
{
    const struct repository *repository = &arrival->repository;
    auto_strings struct strings tops = {0};
    auto_free char *fetched = path_join(arrival->work, FETCHED);
    if (project_load_whole(arrival->store, repository, &ends->project, &tops,
                           &arrival->record->notes, err) < 0 ||
        repository_fetch_missing(repository, &ends->commit, fetched, err) < 0)
        return -1;
    project_list_hidden(&ends->project.settings.grants.hide, &tops, &ends->hidden);
    strings_add_all(&ends->directories, &repository->objects);
    if (file_exists(AT_FDCWD, fetched))
        strings_add(&ends->directories, fetched);
    return 0;
}

/* The inspector may have been subverted, and git would obey a file such as info/alternates. */
static int check_objects(const struct arrival *arrival, const char *directory, struct error *err)
{
    cleanup(inventory_free) struct inventory inventory = {0};
    size_t count;
    if (inventory_take(arrival->evidence.folder, &inventory, err) < 0)
        return -1;
    strings_each (path, &inventory.objects) {
        if (integrity_of(directory, path_within(path, EVIDENCE_OBJECTS), &count) != INTEGRITY_WHOLE)
            return error_set(err, "%s is no sound object", path);
    }
    return 0;
}

static int take_objects(const struct arrival *arrival, struct objects objects, const char *own,
                        const struct ends *ends, struct error *err)
{
    auto_inspection struct inspection inspection = {.operation = "take_export_objects"};
    auto_message struct message request = {0}, answer = {0};
    auto_free char *given = path_join(arrival->unpacked, TRAVEL_CHANGE);
    if (mkdir(own, 0755) < 0)
        return error_errno(err, "cannot create %s", own);
    objects_describe(objects, &inspection, &request);
    strings_add(&inspection.reads, arrival->unpacked);
    strings_add(&inspection.writes, own);
    message_put_text(&request, given);
    message_put_text(&request, own);
    message_put_id(&request, &ends->old);
    message_put_id(&request, &ends->new);
    message_put_strings(&request, &ends->hidden);
    if (inspect(&inspection, &request, &answer, err) < 0 || message_finish(&answer, err) < 0)
        return -1;
    return check_objects(arrival, own, err);
}

/* No set-up has been traced here, so these are the files that its command names. */
static void flag_setup_scripts(struct record *record, const char *command, const char *directory)
{
    auto_strings struct strings paths = {0}, programs = {0};
    if (command)
        dependencies_named_by(command, directory, &paths, &programs);
    strings_each (path, &record->changed_files) {
        if (strings_has(&paths, path) && !dependencies_depend_on(path))
            record_add_risk(record, RISK_SETUP_SCRIPT, path, SETUP_SCRIPT_MEANING);
    }
}

/* With this operator's pin, tests, hooks, set-up and secrets, as for a run that was made here. */
static int describe(struct arrival *arrival, struct objects objects, const struct ends *ends,
                    struct error *err)
{
    const struct repository *repository = &arrival->repository;
    const struct settings *settings = &ends->project.settings;
    struct record *record = arrival->record;
    cleanup(patch_summary_free) struct patch_summary summary = {0};
    auto_filter_rules struct filter_rules filters = {0};
    auto_strings struct strings hooks = {0}, secrets = {0};
    plan_recall_secrets(arrival->store, settings, &ends->project, &secrets);
    carry_add_secrets(&settings->grants.carry, repository, &secrets);
    repository_hook_paths(repository, &hooks);
    auto_free char *pin = given_variables_spell(&settings->grants.env, settings->verify);
    auto_close int fd = evidence_create(&arrival->evidence, EVIDENCE_PATCH, err);
    const struct patch_request request = {&ends->old,
                                          &ends->new,
                                          fd,
                                          .pin = {pin, repository->subdirectory},
                                          .secrets = &secrets,
                                          .test_paths = &settings->test_paths,
                                          .hooks = &hooks,
                                          .filters = record->diff_base ? NULL : &filters};
    if (fd < 0 || filter_rules_read(&filters, repository, &settings->unfiltered, err) < 0 ||
        patch_write(objects, &request, &summary, err) < 0)
        return -1;
    record->patch = path_join(record->evidence, EVIDENCE_PATCH);
    patch_summary_record(&summary, record);
    flag_setup_scripts(record, settings->setup.command, repository->subdirectory);
    return 0;
}

/* The run made nothing, so it has no tree to land. Its change is the commit's own. */
static int describe_compared(struct arrival *arrival, const struct record *claim, struct ends *ends,
                             struct error *err)
{
    struct fork fork;
    if (arrival_take_target(arrival, claim, &ends->commit, &fork, err) < 0)
        return -1;
    ends->new = ends->old;
    ends->old = fork.base_tree;
    if (git_oid_equal(&ends->old, &ends->new))
        return 0;
    auto_free char *fetched = path_join(arrival->work, FETCHED);
    if (repository_fetch_missing(&arrival->repository, &fork.base, fetched, err) < 0 ||
        prepare(arrival, ends, err) < 0)
        return -1;
    return describe(arrival, (struct objects){&arrival->inspector, &ends->directories, NULL}, ends,
                    err);
}

int arrival_take_change(struct arrival *arrival, const struct record *claim, struct error *err)
{
    cleanup(ends_free) struct ends ends = {0};
    if (arrival_find_commit(arrival, claim->base, "started from", &ends.commit, &ends.old, err) < 0)
        return -1;
    if (claim->tree && git_oid_fromstr(&ends.new, claim->tree) < 0)
        return error_git(err, "its tree is no object id");
    const bool has_change = claim->tree && !git_oid_equal(&ends.old, &ends.new);
    describe_base(arrival, &ends, has_change);
    if (claim->diff_base)
        return describe_compared(arrival, claim, &ends, err);
    if (!has_change)
        return 0;
    auto_free char *own = path_join(arrival->evidence.path, EVIDENCE_OBJECTS);
    struct objects objects = {&arrival->inspector, &ends.directories, NULL};
    if (prepare(arrival, &ends, err) < 0 || take_objects(arrival, objects, own, &ends, err) < 0)
        return -1;
    objects.more = own;
    arrival->record->tree = copy_text(git_id_text(&ends.new).hex);
    return describe(arrival, objects, &ends, err);
}
