/* Runs and decisions, newest first, a page at a time. */
#include "runner/record/export.h"
#include "runner/record/rank.h"
#include "runner/serve/routes.h"
#include "runner/store/groups.h"
#include "runner/store/ledger.h"
#include "runner/store/runs.h"
#include "runner/supervisor/movement.h"

#define USUAL_PAGE 50
#define LONGEST_PAGE 500

static const struct json_field filter_fields[] = {
    {.key = "caste", .optional = true, .choices = contract_worker_kinds},
    {.key = "state", .optional = true, .choices = state_names},
    {.key = "cancelled", .optional = true, .choices = VALUES("0", "1")},
    {0},
};

static int check_filter(const cJSON *query, struct error *err)
{
    if (json_check(query, filter_fields, err) == 0)
        return 0;
    err->usage = true;
    return -1;
}

struct page {
    const struct caller *caller;
    cJSON *json, *rows;
    int64_t room;
};

/* One run more than fits shows that there is a next page. For that one it gives NULL. */
static cJSON *add_row(struct page *page, const struct record *record)
{
    if (page->room-- > 0)
        return json_append(page->rows, caller_export(page->caller, record, AUDIENCE_LISTING));
    const cJSON *last = cJSON_GetArrayItem(page->rows, (int)json_count(page->rows) - 1);
    json_set_text(page->json, "next", json_text(last, "task_id", NULL));
    return NULL;
}

static int add_run(const struct record *record, void *page, struct error *err)
{
    (void)err;
    add_row(page, record);
    return 0;
}

/* Best first, as `skep compare` has them. */
static int add_group(const struct call *call, const char *group, struct page *page,
                     struct error *err)
{
    json_each (parameter, call->query) {
        if (!text_among(parameter->string, VALUES("group", "limit", "before")))
            return error_usage(err, "group does not go with %s", parameter->string);
    }
    auto_records struct records records = {0};
    if (groups_list(&call->caller.store, group, &records, err) < 0)
        return -1;
    records_rank(&records);
    const char *skipping = json_text(call->query, "before", NULL);
    for (size_t i = 0; i < records.count; i++) {
        const struct record *record = &records.items[i];
        if (skipping) {
            skipping = text_is(record->task_id, skipping) ? NULL : skipping;
            continue;
        }
        cJSON *row = add_row(page, record);
        if (!row)
            break;
        json_set_integer(row, "rank", (int64_t)i + 1);
        json_set_integer(row, "attempt", record->group->attempt);
        json_set_integer(row, "try", record->group->try_number);
    }
    return 0;
}

/* A filter that no index serves reads each run's record, and a search its task too. So it reads a
 * few at a time, and the server answers others in between. */
static int add_matches(struct call *call, struct run_filter filter, struct page *page,
                       struct error *err)
{
    const struct store *store = &call->caller.store;
    auto_free char *before = take(call->searched_to);
    auto_free char *since = NULL;
    if (before)
        filter.before = before;
    if ((filter.words || filter.caste || filter.repo || filter.cancelled) &&
        runs_step(store, filter.before, &since, err) < 0)
        return -1;
    filter.since = since;
    if (runs_each(store, filter, page->room + 1, add_run, page, err) < 0)
        return -1;
    if (!since || page->room < 0)
        return 0;
    call->searched_to = take(since);
    return CALL_AGAIN;
}

static int list_runs(struct call *call, const char *key, bool awaiting, struct error *err)
{
    const cJSON *query = call->query;
    int64_t limit = USUAL_PAGE;
    if (check_filter(query, err) < 0 ||
        call_number(call, "limit", 1, LONGEST_PAGE, &limit, err) < 0)
        return -1;
    const struct run_filter filter = {.state = json_text(query, "state", NULL),
                                      .cancelled = json_text(query, "cancelled", NULL),
                                      .caste = json_text(query, "caste", NULL),
                                      .repo = json_text(query, "repo", NULL),
                                      .words = json_text(query, "q", NULL),
                                      .before = json_text(query, "before", NULL),
                                      .awaiting = awaiting};
    auto_json cJSON *json = json_object();
    cJSON *rows = json_set(json, key, call->found ? take(call->found) : json_list());
    struct page page = {&call->caller, json, rows, limit - (int64_t)json_count(rows)};
    json_set_text(json, "next", NULL);
    const char *group = json_text(query, "group", NULL);
    int status = group ? add_group(call, group, &page, err) : add_matches(call, filter, &page, err);
    if (status == CALL_AGAIN)
        call->found = cJSON_DetachItemViaPointer(json, rows);
    return status ? status : reply_json(&call->reply, 200, json);
}

int api_list_runs(struct call *call, struct error *err)
{
    return list_runs(call, "runs", false, err);
}

int api_list_approvals(struct call *call, struct error *err)
{
    return list_runs(call, "approvals", true, err);
}

int api_list_ledger(struct call *call, struct error *err)
{
    int64_t limit = USUAL_PAGE, before = INT64_MAX;
    if (call_number(call, "limit", 1, LONGEST_PAGE, &limit, err) < 0 ||
        call_number(call, "before", 1, INT64_MAX, &before, err) < 0)
        return -1;
    cJSON *entries = ledger_page(&call->caller.store, json_text(call->query, "repo", NULL), before,
                                 limit + 1, err);
    if (!entries)
        return -1;
    auto_json cJSON *page = json_object();
    json_set(page, "entries", entries);
    json_set_text(page, "next", NULL);
    if (json_count(entries) > (size_t)limit) {
        cJSON_DeleteItemFromArray(entries, (int)limit);
        const cJSON *last = cJSON_GetArrayItem(entries, (int)limit - 1);
        json_set_integer(page, "next", json_integer(last, "position", 0));
    }
    return reply_json(&call->reply, 200, page);
}

int api_show_run(struct call *call, struct error *err)
{
    (void)err;
    movement_find(&call->server->store, call->run);
    return reply_record(call, 200, call->run);
}
