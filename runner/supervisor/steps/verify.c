#include "runner/supervisor/steps/verify.h"

#include "runner/record/outcome.h"
#include "runner/supervisor/setup/setup.h"
#include "runner/supervisor/verdict/examine.h"

/* `commands` are those that were to decide; NULL if it never came to them. */
static void record_unavailable(struct site *site, const struct strings *commands,
                               const char *details)
{
    struct reverification *ours = &site->record->reverify;
    replace_text(&ours->details, copy_text(details));
    if (!commands)
        return;
    ours->pinned = site->plan->settings.verify;
    strings_add_all(&ours->commands, commands);
    site->record->live.ruling = RULING_UNAVAILABLE;
}

/* Through a link, the pin would pass or fail on some other part of the repository. */
static int check_directory(const struct site *site, struct error *why)
{
    const struct plan *plan = site->plan;
    if (!site_has_change(site) || tree_check_subdirectory(site_objects(site), &plan->repository,
                                                          &plan->commit, &site->tree, why) == 0)
        return 0;
    if (!why->usage)
        return -1;
    error_set(why, "the change leaves no directory %s to verify in", plan->repository.subdirectory);
    return error_fix(why, "to move or remove it, run on the directory above it");
}

static void run_checks(struct site *site, struct base_check *base, const struct strings *commands)
{
    auto_free char *shown = strings_join(commands, "; ");
    auto_free char *brief = record_brief_command(shown);
    auto_error struct error why = {0};
    record_say(site->record, "skep: re-verifying on a clean tree: %s", brief);
    if (check_directory(site, &why) == 0) {
        examine(site, base, commands, NULL);
        return;
    }
    auto_free char *details = error_text(&why);
    record_unavailable(site, commands, details);
    if (inspector_failed(&why))
        site_fail(site, REASON_INSPECTOR_FAILED, &why);
}

/* Our own verifier has just run the pin on a clean tree, so that was the change's check. */
static void go_on_from_job(struct site *site, struct base_check *base, const struct strings *pin,
                           struct work *work)
{
    const struct claim *claim = &site->record->verification;
    struct check_result first = {claim->outcome ? claim->outcome : OUTCOME_UNAVAILABLE,
                                 .details = copy_text("the pin ran once, as the job itself"),
                                 .tests = work->tests};
    work->tests = (struct tests){0};
    examine(site, base, pin, &first);
}

/* A worker that gave up is not overruled, unless only the pin stopped it, and the checks excuse
 * that. */
static void weigh_claim(struct record *record, const struct work *work, const char *pin)
{
    bool claims_failure = record->verification.outcome == OUTCOME_FAILED && !work->adopted;
    record->live.excused &=
        claims_failure && work->replay.count == 1 && text_is(pin, work->replay.items[0]);
    record->reverify.confirmed &=
        record->live.excused || (outcome_so_far(record) == STATE_COMPLETED && !claims_failure);
}

/* Work that was cut short, or waits for an approval, is not judged. */
static bool is_finished(const struct record *record, const struct work *work)
{
    enum state state = outcome_so_far(record);
    return (work->result || work->adopted || work->attended) &&
           (state == STATE_COMPLETED || state == STATE_FAILED);
}

void verify_begin(struct site *site, struct base_check *base)
{
    const struct plan *plan = site->plan;
    if (plan->settings.verify &&
        (!plan->caste->runs_pin || !git_oid_equal(&site->base_tree, &site->tree)))
        base_check_begin(base, site);
}

void verify_nothing(struct record *record, const struct work *work)
{
    if (is_finished(record, work))
        replace_text(&record->reverify.details, copy_text("there is no patch to verify"));
}

void verify(struct site *site, struct base_check *base, struct work *work)
{
    const struct plan *plan = site->plan;
    struct record *record = site->record;
    const struct strings pin = {(char *[]){plan->settings.verify, NULL}, 1};
    const struct strings *commands = plan->settings.verify ? &pin : &work->replay;
    if (!is_finished(record, work) || !(site_has_change(site) || plan->caste->runs_pin)) {
        verify_nothing(record, work);
        return;
    }
    if (plan_job_is_pin(plan) && !work->adopted)
        go_on_from_job(site, base, commands, work);
    else if (commands->count == 0)
        record_unavailable(site, NULL, "there is no pin, and the worker recorded no command");
    else if (!setup_for_tree(site, &work->replay))
        record_unavailable(site, NULL, "the patch's dependencies are not set up");
    else
        run_checks(site, base, commands);
    weigh_claim(record, work, plan->settings.verify);
    if (plan->caste->reads == READS_ADVISORIES && !plan->settings.setup.command)
        record_note(record, "the suite did not run against the new versions, as nothing installs "
                            "them: project setup --setup-command CMD");
    if (record->reverify.commands.count && record->reverify.outcome != OUTCOME_PASSED)
        setup_advise(site);
}
