#include "runner/record/outcome.h"

#include <inttypes.h>
#include <string.h>

#include "common/clock.h"
#include "common/contract/inputs.h"
#include "common/contract/provider.h"
#include "policy/risk.h"
#include "policy/unverified.h"
#include "runner/record/shapes.h"

#define LONGEST_SUMMARY (16 * KIB)

static void add_finding(struct record *record, enum state state, enum reason reason,
                        const char *text)
{
    char *summary = record_mask(record, text);
    if (strlen(summary) > LONGEST_SUMMARY)
        replace_text(&summary, format("%.*s...", (int)LONGEST_SUMMARY, summary));
    *array_add(&record->live.findings) = (struct finding){state, reason, summary};
}

void outcome_find(struct record *record, enum reason reason, const char *pattern, ...)
{
    auto_free char *summary = FORMAT_ARGUMENTS(pattern);
    add_finding(record, reason_state(reason), reason, summary);
}

void outcome_find_error(struct record *record, enum reason reason, struct error *err)
{
    auto_free char *text = error_text(err);
    add_finding(record, reason_state(reason), reason, text);
    error_clear(err);
}

static bool was_cancelled(const struct record *record)
{
    array_each (finding, &record->live.findings) {
        if (finding->reason == REASON_CANCELLED)
            return true;
    }
    return false;
}

void outcome_find_cancelled(struct record *record)
{
    if (!was_cancelled(record))
        outcome_find(record, REASON_CANCELLED, "the run was cancelled");
}

void outcome_find_reported(struct record *record, enum state state, const char *summary)
{
    enum reason reason = state == STATE_COMPLETED          ? REASON_NONE
                         : state == STATE_PENDING_APPROVAL ? REASON_WORKER_ASKED
                                                           : REASON_WORKER_REPORTED;
    add_finding(record, state, reason, summary);
}

/* A request for approval is no fault, so it gives way to one. */
static bool is_fault(enum state state)
{
    return state != STATE_COMPLETED && state != STATE_PENDING_APPROVAL;
}

const struct finding *outcome_standing(const struct record *record)
{
    const struct finding *standing = NULL;
    array_each (finding, &record->live.findings) {
        if (!standing || !is_fault(standing->state))
            standing = finding;
    }
    return standing;
}

static bool spent_its_budget(const struct record *record)
{
    return (record_denial(record, "limit", PROVIDER_CALLS_LIMIT) ||
            record_denial(record, "limit", PROVIDER_TOKENS_LIMIT)) &&
           !was_cancelled(record);
}

enum state outcome_so_far(const struct record *record)
{
    const struct finding *standing = outcome_standing(record);
    return spent_its_budget(record) ? STATE_FAILED : standing ? standing->state : STATE_RUNNING;
}

/* Takes over `summary`. */
static void rule(struct run_outcome *outcome, enum reason reason, char *summary)
{
    outcome->state = reason_state(reason);
    outcome->reason = reason;
    if (summary)
        replace_text(&outcome->summary, summary);
}

static struct run_outcome weigh_findings(const struct record *record)
{
    const struct finding *standing = outcome_standing(record);
    struct run_outcome outcome = {0};
    if (!standing) {
        rule(&outcome, REASON_SUPERVISOR_ERROR, copy_text("no step said how the run went"));
        return outcome;
    }
    outcome.state = standing->state;
    outcome.reason = standing->reason;
    outcome.summary = copy_text(standing->summary);
    array_each (finding, &record->live.findings) {
        if (finding > standing)
            strings_add(&outcome.notes, finding->summary);
    }
    return outcome;
}

/* Whatever the worker made of the refusal, this is why the run ended. */
static void weigh_budget(struct run_outcome *outcome, const struct record *record,
                         const struct settings *settings)
{
    int64_t most = settings->budget.max_provider_calls;
    if (!spent_its_budget(record))
        return;
    if (outcome->state != STATE_COMPLETED)
        strings_add(&outcome->notes, outcome->summary);
    rule(outcome, REASON_PROVIDER_BUDGET,
         record_denial(record, "limit", PROVIDER_TOKENS_LIMIT)
             ? format("the budget of %" PRId64 " tokens has run out; --budget-tokens sets it",
                      settings->most_tokens)
             : format("the budget of %" PRId64
                      " provider call%s is spent; --budget-max-provider-calls sets it",
                      most, plural((size_t)most)));
}

static void weigh_excuse(struct run_outcome *outcome, const struct record *record)
{
    if (record->live.excused && outcome->reason == REASON_WORKER_REPORTED && !outcome->notes.count)
        rule(outcome, REASON_NONE,
             copy_text("the pin failed for the worker, but only in tests that are flaky or are "
                       "allowed to fail"));
}

static void weigh_verification(struct run_outcome *outcome, const struct record *record,
                               const struct settings *settings)
{
    const struct reverification *ours = &record->reverify;
    if (outcome->state != STATE_COMPLETED)
        return;
    if (record->phase && record->tree && !ours->pinned &&
        strings_has(&settings->accept, ACCEPT_UNVERIFIED))
        strings_add(&outcome->accepted, ACCEPT_UNVERIFIED);
    auto_free char *commands = strings_join(&ours->commands, "; ");
    auto_free char *brief = record_brief_command(commands);
    switch (record->live.ruling) {
    case RULING_PASSED:
        if (settings->require_proof && record->tree && !ours->pinned)
            rule(outcome, REASON_NO_PROOF,
                 copy_text("--require-proof fails the run, as there is no pin to prove it with"));
        break;
    case RULING_UNAVAILABLE:
        /* Without a pin, commands that could not run say nothing against the change. */
        if (ours->pinned)
            rule(outcome, REASON_PIN_UNAVAILABLE,
                 format("the pin could not run: %s: %s", brief, ours->details));
        break;
    case RULING_FAILED:
    case RULING_TESTS_LOST:
        rule(outcome,
             record->live.ruling == RULING_FAILED ? REASON_REVERIFY_FAILED : REASON_TESTS_LOST,
             format("re-verification failed: %s: %s", brief, ours->details));
        break;
    case RULING_NO_PROOF:
        rule(outcome, REASON_NO_PROOF,
             format("--require-proof fails the run, as %s", ours->details));
        break;
    case RULING_TESTS_REWRITTEN:
        if (strings_has(&settings->accept, TESTS_REWRITTEN))
            strings_add(&outcome->accepted, TESTS_REWRITTEN);
        else
            rule(outcome, REASON_TESTS_REWRITTEN, NULL);
        break;
    }
}

static void weigh_denials(struct run_outcome *outcome, const struct denials *denials, bool strict)
{
    if (strict && denials->count && !is_fault(outcome->state))
        rule(outcome, REASON_STRICT,
             format("--strict fails the run, as the %s %s was denied", denials->items[0].kind,
                    denials->items[0].target));
}

/* A worker that broke the contract, or a run that was stopped, is not cured by a grant. */
static bool host_might_cure(const struct run_outcome *outcome, const struct record *record)
{
    return outcome->state == STATE_FAILED && reason_is(outcome->reason, CURABLE) &&
           outcome->notes.count == 0 && record->live.question.wanted.network.count;
}

/* Commands are offered only if the worker stopped for them. */
static struct allowance offered(const struct record *record, enum reason reason)
{
    struct allowance wanted = record->live.question.wanted;
    if (reason == REASON_TESTS_REWRITTEN)
        return (struct allowance){0};
    if (reason == REASON_NETWORK_DENIED)
        wanted.shell_commands = (struct strings){0};
    return wanted;
}

static void weigh_questions(struct run_outcome *outcome, const struct record *record,
                            const struct settings *settings)
{
    if (!settings->grants.strict && host_might_cure(outcome, record))
        rule(outcome, REASON_NETWORK_DENIED, NULL);
    if (outcome->state != STATE_PENDING_APPROVAL || !settings->no_ask)
        return;
    const struct allowance wanted = offered(record, outcome->reason);
    auto_strings struct strings lines = {0};
    allowance_describe(&wanted, &lines);
    if (outcome->reason == REASON_TESTS_REWRITTEN) {
        strings_add(&lines, "--accept " TESTS_REWRITTEN);
        replace_text(&outcome->summary, copy_text(record->reverify.details));
    }
    auto_free char *list = strings_join(&lines, "; ");
    strings_adopt(&outcome->notes, format("--no-ask fails a run that needs approval%s%.2000s",
                                          *list ? "; it needs: " : "", list));
    rule(outcome, REASON_APPROVAL_NEEDED, NULL);
}

/* These two say no more than that the tests were rewritten, which is weighed by itself. */
static bool follows_from_rewriting(const struct record *record, const char *flag)
{
    return record->live.ruling == RULING_TESTS_REWRITTEN &&
           (text_is(flag, RISK_TEST_CHANGED) || text_is(flag, RISK_PIN_FILE));
}

static void weigh_risks(struct run_outcome *outcome, const struct record *record,
                        const struct settings *settings)
{
    auto_strings struct strings flags = {0};
    array_each (risk, &record->risks) {
        if (strings_has(&settings->accept, risk->flag))
            strings_add(&outcome->accepted, risk->flag);
        else if (!follows_from_rewriting(record, risk->flag))
            strings_add(&flags, risk->flag);
    }
    if (!settings->fail_on_risk || !flags.count ||
        (outcome->state != STATE_COMPLETED && outcome->reason != REASON_TESTS_REWRITTEN))
        return;
    auto_free char *names = strings_join(&flags, ", ");
    rule(outcome, REASON_RISK_FLAGGED,
         strings_has(&flags, RISK_DO_NOT_SHIP)
             ? format("--fail-on-risk fails the run for its verdict: %s", outcome->summary)
             : format("--fail-on-risk fails the run for its flag%s: %s", plural(flags.count),
                      names));
}

struct run_outcome outcome_decide(const struct record *record, const struct settings *settings)
{
    struct run_outcome outcome = weigh_findings(record);
    weigh_budget(&outcome, record, settings);
    weigh_excuse(&outcome, record);
    weigh_verification(&outcome, record, settings);
    weigh_denials(&outcome, &record->denials, settings->grants.strict);
    weigh_questions(&outcome, record, settings);
    weigh_risks(&outcome, record, settings);
    return outcome;
}

void outcome_free(struct run_outcome *outcome)
{
    free_at(&outcome->summary);
    strings_free(&outcome->notes);
    strings_free(&outcome->accepted);
}

static struct pending *describe_wait(const struct record *record, enum reason reason)
{
    if (reason == REASON_TESTS_REWRITTEN)
        return shape_copy_new(
            &pending_shape,
            &(struct pending){.action = TESTS_REWRITTEN, .reason = record->reverify.details});
    struct pending pending = record->live.question;
    bool asked = reason != REASON_NETWORK_DENIED;
    pending.wanted = offered(record, reason);
    pending.action = !asked ? "network" : pending.action ? pending.action : "";
    pending.reason = asked && pending.reason ? pending.reason : "";
    pending.decision = asked ? pending.decision : NULL;
    return shape_copy_new(&pending_shape, &pending);
}

void outcome_conclude(struct record *record, const struct settings *settings)
{
    cleanup(outcome_free) struct run_outcome outcome = outcome_decide(record, settings);
    strings_each (note, &outcome.notes)
        record_note(record, "%s", note);
    strings_merge(&record->accepted, &outcome.accepted);
    record->state = outcome.state;
    record->reason = outcome.reason;
    replace_text(&record->summary, record_mask(record, outcome.summary));
    replace_text(&record->finished, clock_text(clock_wall_ms()));
    shape_free(&pending_shape, &record->pending);
    if (outcome.state == STATE_PENDING_APPROVAL)
        record->pending = describe_wait(record, outcome.reason);
}

void outcome_overrule(struct record *record, enum reason reason, const char *summary)
{
    record->state = reason_state(reason);
    record->reason = reason;
    if (summary)
        replace_text(&record->summary, copy_text(summary));
    if (!record->finished)
        record->finished = clock_text(clock_wall_ms());
}

void outcome_accept(struct record *record)
{
    record->state = STATE_COMPLETED;
    record->reason = REASON_NONE;
}

void outcome_supersede(struct record *record, const char *resumed_as)
{
    record->state = STATE_SUPERSEDED;
    replace_text(&record->superseded_by, copy_text(resumed_as));
}
