#include "runner/supervisor/steps/verify.h"

#include "runner/record/outcome.h"
#include "runner/supervisor/setup/setup.h"
#include "runner/supervisor/stage/check.h"

/* `commands` are those that were to decide; NULL if it never came to them. */
static void record_outcome(struct record *record, const struct strings *commands, bool pin,
                           enum outcome outcome, const char *details)
{
    struct reverification *ours = &record->reverify;
    ours->outcome = outcome;
    ours->pinned = pin && commands;
    ours->confirmed = outcome == OUTCOME_PASSED && record->verification.outcome == OUTCOME_PASSED;
    if (commands)
        strings_add_all(&ours->commands, commands);
    replace_text(&ours->details, copy_text(details));
}

static void record_unavailable(struct record *record, const char *details)
{
    record_outcome(record, NULL, false, OUTCOME_UNAVAILABLE, details);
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

static void run_commands(struct site *site, const struct strings *commands)
{
    auto_free char *shown = strings_join(commands, "; ");
    auto_free char *brief = text_headline(shown, BRIEF_COMMAND);
    record_say(site->record, "skep: re-verifying on a clean tree: %s", brief);

    const struct check check = {"verify", EVIDENCE_VERIFY, commands};
    auto_error struct error why = {0};
    enum outcome outcome =
        check_directory(site, &why) < 0 ? OUTCOME_UNAVAILABLE : check_run(site, &check, &why);
    auto_free char *details = why.cause ? error_text(&why) : copy_text("");
    record_outcome(site->record, commands, site->plan->settings.verify, outcome, details);
    if (inspector_failed(&why))
        site_fail(site, REASON_INSPECTOR_FAILED, &why);
}

/* Work that was cut short, or waits for an approval, is not judged. */
static bool is_finished(const struct record *record, const struct work *work)
{
    enum state state = outcome_so_far(record);
    return (work->result || work->adopted) && (state == STATE_COMPLETED || state == STATE_FAILED);
}

void verify_nothing(struct record *record, const struct work *work)
{
    if (is_finished(record, work))
        record_unavailable(record, "there is no patch to verify");
}

void verify(struct site *site, const struct work *work)
{
    const struct plan *plan = site->plan;
    struct record *record = site->record;
    const struct strings pin = {(char *[]){plan->settings.verify, NULL}, 1};
    const struct strings *commands = plan->settings.verify ? &pin : &work->replay;
    enum outcome claim = record->verification.outcome;
    if (!is_finished(record, work) || !(site_has_change(site) || plan->caste->runs_pin)) {
        verify_nothing(record, work);
        return;
    }
    /* Our own verifier has just run the pin on a clean tree. Once is what was asked for. */
    if (plan->caste->runs_pin && plan->route.own_program)
        record_outcome(record, commands, true, claim ? claim : OUTCOME_UNAVAILABLE,
                       "the pin ran once, as the job itself");
    else if (commands->count == 0)
        record_unavailable(record, "there is no pin, and the worker recorded no command");
    else if (!setup_for_tree(site, &work->replay))
        record_unavailable(record, "the patch's dependencies are not set up");
    else
        run_commands(site, commands);
    if (plan->caste->reads == READS_ADVISORIES && !plan->settings.setup.command)
        record_note(record, "the suite did not run against the new versions, as nothing installs "
                            "them: project setup --setup-command CMD");
    if (record->reverify.commands.count && record->reverify.outcome != OUTCOME_PASSED)
        setup_advise(site);
}
