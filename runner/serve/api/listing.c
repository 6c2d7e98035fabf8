/* Runs and decisions, newest first, a page at a time. */
#include "runner/serve/routes.h"
#include "runner/store/ledger.h"
#include "runner/store/queue.h"
#include "runner/store/runs.h"

#define USUAL_PAGE 50
#define LONGEST_PAGE 500
#define BRIEF_SUMMARY 300

static const struct json_field filter_fields[] = {
    {.key = "caste", .optional = true, .choices = contract_worker_kinds},
    {0},
};

static int check_filter(const cJSON *query, struct error *err)
{
    const char *state = json_text(query, "state", STATE_QUEUED_NAME);
    const struct json_field state_fields[] = {{.key = "state", .choices = state_names}, {0}};
    if (json_check(query, filter_fields, err) == 0 &&
        (text_is(state, STATE_QUEUED_NAME) || json_check(query, state_fields, err) == 0))
        return 0;
    err->usage = true;
    return -1;
}

/* A whole record can name thousands of files. */
static cJSON *brief(const cJSON *record)
{
    static const char *const kept[] = {"task_id", "state",      "reason",   "caste",   "worker",
                                       "repo",    "ref",        "title",    "created", "finished",
                                       "branch",  "risk_flags", "approval", "pending", "progress"};
    cJSON *row = json_object();
    for (size_t i = 0; i < LENGTH(kept); i++)
        json_set(row, kept[i], json_copy(json_get(record, kept[i])));
    auto_free char *summary = text_headline(json_text(record, "summary", ""), BRIEF_SUMMARY);
    json_set_text(row, "summary", summary);
    json_set_integer(row, "files", (int64_t)json_count(json_get(record, "changed_files")));
    json_set_flag(row, "confirmed", json_flag(json_get(record, "reverify"), "confirmed"));
    json_set_flag(row, "awaiting", record_awaits_decision(record));
    return row;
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
    auto_json cJSON *records = runs_search(&call->server->store, &filter, limit + 1, err);
    if (!records)
        return -1;
    auto_json cJSON *page = json_object();
    cJSON *rows = json_set(page, key, json_list());
    json_set_text(page, "next", NULL);
    json_each (record, records) {
        json_append(rows, brief(record));
        if (--limit == 0) {
            json_set_text(page, "next", record->next ? json_text(record, "task_id", "") : NULL);
            break;
        }
    }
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
    return reply_json(&call->reply, 200, call->run);
}
