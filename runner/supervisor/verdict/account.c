#include <string.h>

#include "runner/supervisor/verdict/account.h"

#include "runner/supervisor/verdict/results.h"
#include "runner/supervisor/verdict/trial.h"

/* The evidence has them all. */
#define MOST_NAMES 500
#define MOST_OUTPUTS 10
#define MOST_NAMES_IN_DETAILS 3

static const struct {
    const char *name, *whose, *file;
} kinds[] = {
    [CHECK_CHANGE] = {"change", "the change", EVIDENCE_TESTS},
    [CHECK_BASE] = {"base", "the base", "base-tests.json"},
    [CHECK_OLD_TESTS] = {"old-tests", "the base's tests on the change", "old-tests.json"},
    [CHECK_NEW_TESTS] = {"new-tests", "the change's tests on the base", "new-tests.json"},
};

char *account_check_name(enum check_kind kind, size_t index)
{
    return index ? format("%s-%zu", kinds[kind].name, index + 1) : copy_text(kinds[kind].name);
}

static int64_t list_names(struct strings *list, const struct strings *names)
{
    for (size_t i = 0; i < names->count && i < MOST_NAMES; i++)
        strings_add(list, names->items[i]);
    return (int64_t)names->count;
}

/* Those that count against the change come first. A held-out test's output stays in the logs. */
static void list_failures(struct test_summary *summary, const struct checks *checks,
                          enum check_kind kind, bool held_out)
{
    const struct check_result *base = checks_last(checks, CHECK_BASE);
    for (int known = 0; known <= 1; known++) {
        array_each (test, &checks_last(checks, kind)->tests) {
            const struct test *before = base ? tests_find(&base->tests, test->name) : NULL;
            size_t count = summary->failures.count;
            if (test->status != TEST_FAILED || count == MOST_NAMES ||
                (before && before->status == TEST_FAILED) != known)
                continue;
            *array_add(&summary->failures) = (struct test_failure){
                copy_text(test->name), copy_text(kinds[kind].name),
                held_out || count >= MOST_OUTPUTS ? NULL : copy_or_null(test->output), known};
        }
    }
}

static struct test_summary *summarise(const struct checks *checks,
                                      const struct judgement *judgement, bool held_out)
{
    const struct tests *tests = &checks_last(checks, CHECK_CHANGE)->tests;
    struct test_summary *summary = allocate(1, sizeof(*summary));
    summary->passed = (int64_t)tests_count(tests, TEST_PASSED);
    summary->failed = (int64_t)tests_count(tests, TEST_FAILED);
    summary->skipped = (int64_t)tests_count(tests, TEST_SKIPPED);
    summary->totals = (struct test_totals){list_names(&summary->fixed, &judgement->fixed),
                                           list_names(&summary->broken, &judgement->broken),
                                           list_names(&summary->lost, &judgement->lost),
                                           list_names(&summary->rewritten, &judgement->rewritten),
                                           list_names(&summary->added, &judgement->added),
                                           list_names(&summary->flaky, &judgement->flaky)};
    list_failures(summary, checks,
                  judgement->decided_by == CHECK_OLD_TESTS ? CHECK_OLD_TESTS : CHECK_CHANGE,
                  held_out);
    return summary;
}

/* The details reach whoever continues the run, so they name no test if some are held out. */
static char *count_and_name(const struct strings *names, bool held_out)
{
    struct buffer text = {0};
    buffer_format(&text, "%zu test%s", names->count, plural(names->count));
    for (size_t i = 0; !held_out && i < names->count && i < MOST_NAMES_IN_DETAILS; i++) {
        auto_free char *name = text_headline(names->items[i], 200);
        buffer_format(&text, "%s%s", i ? ", " : " (", name);
    }
    if (!held_out)
        buffer_add_text(&text, names->count > MOST_NAMES_IN_DETAILS ? ", ...)" : ")");
    return buffer_take(&text);
}

static char *explain_failure(const struct checks *checks, bool held_out)
{
    const struct check_result *change = checks_last(checks, CHECK_CHANGE);
    auto_strings struct strings failing = {0};
    array_each (test, &change->tests) {
        if (test->status == TEST_FAILED)
            strings_add(&failing, test->name);
    }
    if (!failing.count || change->cut_short)
        return copy_text(change->details);
    auto_free char *tests = count_and_name(&failing, held_out);
    if (checks->allow_known_failures && change->tests.stopped)
        return format("%s failed, and the runner stopped there; a known failure is allowed only if "
                      "the rest run",
                      tests);
    return change->outcome == OUTCOME_PASSED
               ? format("%s failed, although the exit status is 0", tests)
               : format("%s failed; %s", tests, change->details);
}

static char *explain_pass(const struct checks *checks, const struct judgement *judgement)
{
    size_t known = tests_count(&checks_last(checks, CHECK_CHANGE)->tests, TEST_FAILED);
    auto_strings struct strings remarks = {0};
    if (known)
        strings_adopt(&remarks, format("%zu known failure%s allowed", known, plural(known)));
    if (checks->compares && checks_last(checks, CHECK_BASE)->cut_short)
        strings_add(&remarks, "a limit ended the base's tests, so a lost one may be missed");
    if (!judgement->named)
        strings_add(&remarks, "it reports no tests by name, so its exit status decides");
    if (checks->compares && !judgement->tells)
        strings_add(&remarks, "no test tells the change from the base");
    return strings_join(&remarks, "; ");
}

static char *explain(const struct checks *checks, const struct judgement *judgement, bool held_out)
{
    enum check_kind kind = judgement->decided_by;
    const struct check_result *first = &checks->of[kind].items[0];
    const struct check_result *result = first->inconclusive ? first : checks_last(checks, kind);
    auto_free char *name = account_check_name(kind, checks->of[kind].count - 1);
    auto_free char *log = trial_log(name);
    auto_free char *lost = count_and_name(&judgement->lost, held_out);
    auto_free char *rewritten = count_and_name(&judgement->rewritten, held_out);
    switch (judgement->ruling) {
    case RULING_UNAVAILABLE:
        return kind == CHECK_CHANGE ? copy_text(result->details)
                                    : format("checking %s: %s", kinds[kind].whose, result->details);
    case RULING_FAILED:
        return explain_failure(checks, held_out);
    case RULING_TESTS_LOST:
        return judgement->lost.count ? format("the change's source keeps %s from running", lost)
                                     : copy_text("the change's source ends a test runner early");
    case RULING_NO_PROOF:
        return copy_text("no test fails on the base's source and passes on the change");
    case RULING_TESTS_REWRITTEN:
        return judgement->rewritten.count
                   ? format("the change passes its own tests, but not the base's: %s", rewritten)
                   : format("the change passes with its own tests and harness, but not with the "
                            "base's: %s; see %s in the evidence",
                            result->details, log);
    case RULING_PASSED:
        break;
    }
    return explain_pass(checks, judgement);
}

/* Whether the flagged files hold no test that the pin leaves out. */
static bool names_account_for(const struct flagged_risk *risk, const struct checks *checks)
{
    static const char *const data[] = {".json", ".txt",  ".csv",    ".xml", ".html",
                                       ".png",  ".snap", ".golden", NULL};
    auto_strings struct strings files = {0};
    bool all_placed =
        tests_list_files(&checks_last(checks, checks_with_old_tests(checks))->tests, &files);
    strings_each (path, risk && all_placed ? &risk->paths : &(struct strings){0}) {
        if (!strings_has_sorted(&files, path) && !text_among(strrchr(path, '.'), data))
            return false;
    }
    return true;
}

/* Flags that were raised from the diff alone give way to what the checks showed. */
static void settle_flags(struct record *record, const struct checks *checks,
                         const struct judgement *judgement)
{
    if (!checks->compares)
        return;
    /* With neither names nor source, the old tests only repeated the base's check. */
    if (judgement->ruling == RULING_PASSED && (judgement->named || checks->source->count)) {
        record_drop_risk(record, RISK_TEST_CHANGED);
        record_drop_risk(record, RISK_PIN_FILE);
    }
    if (judgement->removal == REMOVAL_SEEN ||
        (judgement->removal == REMOVAL_NONE && judgement->ruling == RULING_PASSED &&
         names_account_for(record_risk(record, RISK_TEST_DELETED), checks)))
        record_drop_risk(record, RISK_TEST_DELETED);
    auto_strings struct strings places = {0};
    strings_each (name, &judgement->removed) {
        const struct test *test = tests_find(&checks->of[CHECK_BASE].items[0].tests, name);
        strings_add(&places, test->file ? test->file : name);
    }
    strings_sort(&places);
    strings_each (place, &places)
        record_add_risk(record, RISK_TEST_DELETED, place, "removes a test, or switches one off");
}

/* The names of every check, for a person who wants more than the record's lists. */
static void keep_tests(struct site *site, const struct checks *checks)
{
    for (enum check_kind kind = 0; kind < CHECK_KINDS; kind++) {
        const struct check_result *result = checks_last(checks, kind);
        if (!result || !result->tests.count)
            continue;
        auto_error struct error err = {0};
        auto_json cJSON *json = result_to_json(result, true);
        if (evidence_put_json(&site->evidence, kinds[kind].file, json, &err) < 0)
            site_fail(site, REASON_SUPERVISOR_ERROR, &err);
    }
}

void account_write(struct site *site, const struct checks *checks, const struct strings *commands)
{
    const struct plan *plan = site->plan;
    struct record *record = site->record;
    struct reverification *ours = &record->reverify;
    cleanup(judgement_free) struct judgement judgement = verdict_judge(checks);
    enum ruling ruling = judgement.ruling;
    bool held_out = plan->settings.held_out;
    record->live.ruling = ruling;
    record->live.excused = judgement.excused;
    ours->outcome = ruling == RULING_UNAVAILABLE                             ? OUTCOME_UNAVAILABLE
                    : ruling == RULING_FAILED || ruling == RULING_TESTS_LOST ? OUTCOME_FAILED
                                                                             : OUTCOME_PASSED;
    ours->pinned = plan->settings.verify;
    ours->confirmed = ours->pinned && ruling == RULING_PASSED;
    ours->held_out = held_out ? copy_text(plan->held_out.hex) : NULL;
    strings_add_all(&ours->commands, commands);
    replace_text(&ours->details, explain(checks, &judgement, held_out));
    ours->tests = judgement.named ? summarise(checks, &judgement, held_out) : NULL;
    settle_flags(record, checks, &judgement);
    keep_tests(site, checks);
}
