#include "runner/travel/format.h"

#include <fnmatch.h>

#include "runner/receipt/format.h"
#include "runner/record/shapes.h"
#include "runner/supervisor/stage/evidence.h"

/* Not that of a receipt, so that neither passes for the other under one key. */
#define EXPORT_PREDICATE "urn:skep:export:v1"

enum author {
    BY_OTHERS,
    BY_JOB,
    BY_CHECK,
};

/* What is not listed does not leave, whatever a later skep adds to the evidence. */
static const struct traveller {
    const char *pattern;
    enum passage passage;
    enum author author;
} travellers[] = {
    {EVIDENCE_TASK, PASSAGE_ASIDE, BY_OTHERS},
    {EVIDENCE_RECEIPT, PASSAGE_ASIDE, BY_CHECK},
    {EVIDENCE_SETUP, PASSAGE_LOG, BY_OTHERS},
    {EVIDENCE_PATCH_SETUP, PASSAGE_LOG, BY_OTHERS},
    {EVIDENCE_BUMP, PASSAGE_LOG, BY_OTHERS},
    {EVIDENCE_LOCK, PASSAGE_LOG, BY_OTHERS},
    {EVIDENCE_DECISION, PASSAGE_LOG, BY_OTHERS},
    {EVIDENCE_OUTPUT, PASSAGE_LOG, BY_JOB},
    {EVIDENCE_EVENTS, PASSAGE_ASIDE, BY_JOB},
    {EVIDENCE_RESULT, PASSAGE_ASIDE, BY_JOB},
    {"artifacts/*", PASSAGE_ARTIFACT, BY_JOB},
    {"files/*", PASSAGE_ARTIFACT, BY_JOB},
    {EVIDENCE_VERIFY, PASSAGE_LOG, BY_CHECK},
    {EVIDENCE_TESTS, PASSAGE_ASIDE, BY_CHECK},
    {"old-" EVIDENCE_TESTS, PASSAGE_ASIDE, BY_CHECK},
    {"new-" EVIDENCE_TESTS, PASSAGE_ASIDE, BY_CHECK},
    {"base-" EVIDENCE_TESTS, PASSAGE_ASIDE, BY_CHECK},
    {"checks/*.log", PASSAGE_ASIDE, BY_CHECK},
    {"*", PASSAGE_NONE, BY_OTHERS},
};

static const struct traveller *find_traveller(const char *name)
{
    const struct traveller *row = travellers;
    while (row->passage != PASSAGE_NONE && fnmatch(row->pattern, name, 0) != 0)
        row++;
    return row;
}

enum passage travel_passage(const char *name)
{
    return find_traveller(name)->passage;
}

bool travel_tells_of_checks(const char *name, bool job_is_pin)
{
    enum author author = find_traveller(name)->author;
    return author == BY_CHECK || (author == BY_JOB && job_is_pin);
}

/* clang-format off */
static const struct shape target_shape = SHAPE(diff_base,
    {MEMBER(diff_base, commit, TEXT)},
    {MEMBER(diff_base, tip, TEXT)},
    {MEMBER(diff_base, merge_tree, TEXT)});

const struct shape travelling_shape = SHAPE(record,
    {MEMBER(record, task_id, TEXT)},
    {MEMBER(record, caste, TEXT)},
    {MEMBER(record, worker, TEXT)},
    {MEMBER(record, state, CHOICE), .name_of = state_name},
    {MEMBER(record, reason, CHOICE), .name_of = reason_name},
    {MEMBER(record, summary, TEXT)},
    {MEMBER(record, title, TEXT)},
    {MEMBER(record, submitter, TEXT), .optional = true},
    {MEMBER(record, earlier_tasks, STRINGS)},
    {MEMBER(record, subdirectory, TEXT)},
    {MEMBER(record, base, TEXT)},
    {MEMBER(record, tree, TEXT)},
    {MEMBER(record, diff_base, POINTER), &target_shape, .optional = true},
    {MEMBER(record, base_branch, TEXT), .optional = true},
    {MEMBER(record, verification, STRUCT), &claim_shape},
    {MEMBER(record, reverify, STRUCT), &reverification_shape},
    {MEMBER(record, risks, ARRAY), &risk_shape},
    {MEMBER(record, denials, ARRAY), &denial_shape},
    {MEMBER(record, connections, ARRAY), &connection_shape},
    {MEMBER(record, notes, STRINGS)},
    {MEMBER(record, usage, STRUCT), &usage_shape});
/* clang-format on */

void travel_statement(const struct digest *sums, struct buffer *statement)
{
    buffer_format(statement,
                  "{\"_type\":\"" STATEMENT_TYPE "\",\"subject\":[{\"name\":\"" EVIDENCE_SUMS
                  "\",\"digest\":{\"sha256\":\"%s\"}}],\"predicateType\":\"" EXPORT_PREDICATE
                  "\",\"predicate\":{}}",
                  sums->hex);
}
