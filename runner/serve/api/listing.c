/* Runs and decisions, newest first, a page at a time. */
#include "runner/record/export.h"
#include "runner/serve/routes.h"
#include "runner/store/ledger.h"
#include "runner/store/runs.h"
#include "runner/supervisor/movement.h"

#define USUAL_PAGE 50
#define LONGEST_PAGE 500

static const struct json_field filter_fields[] = {
    {.key = "caste", .optional = true, .choices = contract_worker_kinds},
    {.key = "state", .optional = true, .choices = state_names},
    {0},
};

static int check_filter(const cJSON *query, struct error *err)
{
    if (json_check(query, filter_fields, err) == 0)
        return 0;
    err->usage = true;
    return -1;
}

static int list_runs(struct call *call, const char *key, bool awaiting, struct error *err)
{
    const cJSON *query = call->query;
    int64_t limit = USUAL_PAGE;
    if (check_filter(query, err) < 0 ||
        call_number(call, "limit", 1, LONGEST_PAGE, &limit, err) < 0)
        return -1;
    const struct run_filter filter = {.state = json_text(query, "state", NULL),
                                      .caste = json_text(query, "caste", NULL),
                                      .repo = json_text(query, "repo", NULL),
                                      .words = json_text(query, "q", NULL),
                                      .before = json_text(query, "before", NULL),
                                      .awaiting = awaiting};
    auto_records struct records records = {0};
    if (runs_search(&call->server->store, &filter, limit + 1, &records, err) < 0)
        return -1;
    auto_json cJSON *page = json_object();
    cJSON *rows = json_set(page, key, json_list());
    bool more = records.count > (size_t)limit;
    json_set_text(page, "next", more ? records.items[limit - 1].task_id : NULL);
    for (size_t i = 0; i < records.count - more; i++)
        json_append(rows, record_export(&records.items[i], AUDIENCE_LISTING).json);
    return reply_json(&call->reply, 200, page);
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
    cJSON *entries = ledger_page(&call->server->store, json_text(call->query, "repo", NULL), before,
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
    return reply_record(&call->reply, 200, call->run);
}
