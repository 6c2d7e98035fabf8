#include "runner/record/outcome.h"
#include "common/contract/provider.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(outcome);

static struct record *completed(void)
{
    struct record *record = record_new("id", "/evidence");
    outcome_find_reported(record, STATE_COMPLETED, "done");
    return record;
}

static void expect_end(const struct record *record, const struct settings *settings,
                       enum state state, enum reason reason)
{
    cleanup(outcome_free) struct run_outcome outcome = outcome_decide(record, settings);
    cr_assert_eq(outcome.reason, reason, "%s", outcome.summary);
    cr_assert_eq(outcome.state, state, "%s", outcome.summary);
}

static const struct settings usual;

Test(outcome, is_no_success_unless_a_step_found_one)
{
    auto_record struct record *silent = record_new("id", "/evidence");
    auto_record struct record *done = completed();
    expect_end(silent, &usual, STATE_FAILED, REASON_SUPERVISOR_ERROR);
    expect_end(done, &usual, STATE_COMPLETED, REASON_NONE);
}

Test(outcome, keeps_the_first_fault_and_notes_later_ones)
{
    auto_record struct record *record = completed();
    outcome_find(record, REASON_WALL_CLOCK_EXCEEDED, "too slow");
    outcome_find(record, REASON_CAPTURE_FAILED, "no capture");
    outcome_find(record, REASON_NONE, "all is well");
    outcome_conclude(record, &usual);
    cr_assert_eq(record->state, STATE_WORKER_TIMEOUT);
    expect_text(record->summary, "too slow");
    expect_text(record->notes.items[0], "no capture");
}

Test(outcome, is_never_completed_after_any_reason_was_found)
{
    for (int reason = REASON_NONE + 1; reason_name(reason); reason++) {
        auto_record struct record *record = completed();
        outcome_find(record, reason, "found");
        cr_assert_neq(reason_state(reason), STATE_COMPLETED);
        expect_end(record, &usual, reason_state(reason), reason);
    }
}

Test(outcome, puts_a_spent_budget_before_what_the_worker_made_of_it)
{
    auto_record struct record *record = record_new("id", "/evidence");
    outcome_find(record, REASON_NO_TERMINAL_EVENT, "it crashed");
    record_add_denial(record, "limit", PROVIDER_CALLS_LIMIT, 1, "a hint");
    expect_end(record, &usual, STATE_FAILED, REASON_PROVIDER_BUDGET);
    outcome_find_cancelled(record);
    expect_end(record, &usual, STATE_WORKER_CRASHED, REASON_NO_TERMINAL_EVENT);
}

Test(outcome, fails_for_a_check_that_failed_or_a_pin_that_could_not_run)
{
    auto_record struct record *record = completed();
    record->live.ruling = RULING_FAILED;
    expect_end(record, &usual, STATE_FAILED, REASON_REVERIFY_FAILED);
    record->live.ruling = RULING_UNAVAILABLE;
    expect_end(record, &usual, STATE_COMPLETED, REASON_NONE);
    record->reverify.pinned = true;
    expect_end(record, &usual, STATE_FAILED, REASON_PIN_UNAVAILABLE);
}

Test(outcome, offers_a_denied_host_only_where_it_could_be_the_cure)
{
    auto_record struct record *record = record_new("id", "/evidence");
    strings_add(&record->live.question.wanted.network, "a.test:443");
    record_add_denial(record, "network", "a.test:443", 1, "a hint");
    outcome_find_reported(record, STATE_FAILED, "no download");
    expect_end(record, &usual, STATE_PENDING_APPROVAL, REASON_NETWORK_DENIED);
    expect_end(record, &(struct settings){.no_ask = true}, STATE_FAILED, REASON_APPROVAL_NEEDED);
    expect_end(record, &(struct settings){.grants.strict = true}, STATE_FAILED,
               REASON_WORKER_REPORTED);
    outcome_find(record, REASON_GIT_REPLACED, "it replaced .git");
    expect_end(record, &usual, STATE_FAILED, REASON_WORKER_REPORTED);
}

Test(outcome, fails_for_a_denial_or_a_risk_only_if_asked_to)
{
    auto_record struct record *record = completed();
    record_add_denial(record, "syscall", "mount", 1, "a hint");
    record_add_leak(record, "a.txt");
    expect_end(record, &usual, STATE_COMPLETED, REASON_NONE);
    expect_end(record, &(struct settings){.grants.strict = true}, STATE_FAILED, REASON_STRICT);
    expect_end(record, &(struct settings){.fail_on_risk = true}, STATE_FAILED, REASON_RISK_FLAGGED);
}
