/* `skep ci` */
#include <signal.h>

#include "common/path.h"
#include "common/places.h"
#include "runner/ci/outputs.h"
#include "runner/ci/subject.h"
#include "runner/cli/show.h"
#include "runner/command/commands.h"
#include "runner/command/context.h"
#include "runner/supervisor/pipeline.h"
#include "runner/supervisor/plan/policy.h"
#include "runner/travel/outward.h"

/* The settings that are flags here. A policy may have all that `skep run` takes. */
static struct option_row *choose_flags(struct settings *settings)
{
    static const struct {
        const char *name, *help;
    } chosen[] = {
        {"policy", "take settings from a TOML file; one in the checkout is read from the target"},
        {"ref", "the commit to check; by default the CI system's, or else HEAD"},
        {"diff-base", "its target; by default the CI system's, or else the default branch"},
        {"verify", NULL},
        {"accept", NULL},
        {"receipt-key", NULL},
        {"fail-on-risk", NULL},
    };
    auto_free struct option_row *all = settings_options(settings, IN_RUN);
    struct option_row *rows = allocate(LENGTH(chosen) + 1, sizeof(*rows));
    for (size_t i = 0; i < LENGTH(chosen); i++) {
        const struct option_row *row = all;
        while (!text_is(row->name, chosen[i].name))
            row++;
        rows[i] = *row;
        rows[i].help = chosen[i].help ? chosen[i].help : row->help;
    }
    return rows;
}

static int open_checkout(struct repository *repository, struct error *err)
{
    if (repository_open_here(repository, err) < 0)
        return -1;
    if (repository->git)
        return 0;
    error_usage(err, "this directory is in no git checkout");
    return error_fix(err, "check the repository out first, with git installed, and start there");
}

/* A commit could supply the store, and with it the pin and the grants. */
static int check_state(const struct repository *repository, struct error *err)
{
    auto_strings struct strings spellings = {0};
    places_state_spellings(&spellings);
    auto_free char *inside =
        spellings.count ? repository_path_from_top(spellings.items[0], repository->path) : NULL;
    if (!inside)
        return 0;
    error_usage(err, "the state directory %s is in the checkout, which the change controls",
                spellings.items[0]);
    return error_fix(err, "set SKEP_HOME to a directory outside %s", repository->path);
}

/* By making `api` a link to `web`, a change would get the pin and the policy of `web`. */
static int check_directory(const struct repository *repository, struct error *err)
{
    const char *entered = setting_or("PWD", ".");
    auto_free char *here = path_resolve("."), *reached = path_resolve(entered);
    auto_free char *meant = repository_path_from_top(entered, repository->path);
    auto_free char *real = repository_path_from_top(here, repository->path);
    if (!text_is(here, reached) || text_is(meant, real))
        return 0;
    error_usage(err, "%s leads through a link in the checkout, which the change controls", entered);
    return error_fix(err, "if you mean %s, start there", here);
}

static int take_policy(struct settings *settings, bool of_target, const struct store *store,
                       const struct repository *repository, struct error *err)
{
    const struct policy_subject subject = {.repo = repository->name};
    if (policy_take(settings, IN_RUN, store, subject, err) < 0)
        return of_target && !err->fix
                   ? error_fix(err,
                               "the target's copy counts, so merge the policy there first; until "
                               "then, name a copy of your own outside the checkout")
                   : -1;
    /* The policy may also serve `skep run`. A gate lands nothing. */
    settings->auto_approve = false;
    return 0;
}

static struct record *run_gate(const struct ci_system *system, const struct repository *repository,
                               struct request *request, struct error *err)
{
    struct settings *settings = &request->settings;
    auto_context struct command_context context = {0};
    bool names_file = settings->policy && !policy_names_commit(settings->policy);
    settings->caste = copy_text("verifier");
    request->source.repo = repository->name;
    request->instructions = "";
    if (check_state(repository, err) < 0 || check_directory(repository, err) < 0 ||
        subject_find(system, repository, settings, err) < 0 ||
        command_context_recover(&context, err) < 0 ||
        take_policy(settings, names_file && policy_names_commit(settings->policy), &context.store,
                    repository, err) < 0)
        return NULL;
    return pipeline_run(&context.store, request, err);
}

int command_ci(char *const *argv, struct error *err)
{
    auto_request struct request request = request_new(NULL);
    auto_free struct option_row *shared = choose_flags(&request.settings);
    auto_strings struct strings operands = {0};
    const char *out = NULL;
    bool quiet = false;
    const struct option_row options[] = {
        {"out", "DIR", "where the reports go, outside the checkout; by default a new directory",
         .text = &out, .completes = VALUE_DIRECTORY},
        {"quiet", NULL, "show no progress", .flag = &quiet},
        {0},
    };
    const struct command_line command = {
        "ci", "",
        "In a checkout, verifies a pull request as merged into its target, and writes reports.",
        options, .more_options = shared};
    int parsed = options_parse(&command, argv, &operands, err);
    if (parsed != 0)
        return parsed < 0 ? -1 : 0;

    const struct ci_system *system = ci_system_here();
    cleanup(repository_close) struct repository repository = {0};
    cleanup(out_folder_close) struct out_folder folder = OUT_FOLDER_NONE;
    bool found = open_checkout(&repository, err) == 0;
    /* Whatever happens from here on, the folder tells of this run and of no other. */
    if (outputs_begin(&folder, system, out, repository.path, err) < 0)
        return -1;
    request.progress = quiet ? NULL : stderr;
    request.progress_leaves = true;
    /* A reader that leaves must not take the run with it. */
    signal(SIGPIPE, SIG_IGN);
    auto_record struct record *record = found ? run_gate(system, &repository, &request, err) : NULL;
    auto_record struct record *shown = record ? outward_record(record) : NULL;
    if (shown)
        show_verdict(shown, false);
    return outputs_finish(&folder, system, record, err) == 0 && record
               ? state_exit_code(record->state)
               : -1;
}
