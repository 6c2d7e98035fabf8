/* `skep status` */
#include "common/id.h"
#include "common/path.h"
#include "runner/cli/show.h"
#include "runner/command/commands.h"
#include "runner/command/context.h"
#include "runner/supervisor/approval.h"
#include "runner/supervisor/events.h"

#define USUAL_LIMIT 20
#define COLUMNS "%-8s  %-16s  %-8s  %-9s  %-17s  %-14s  %s"

static char *describe(const cJSON *record)
{
    bool over = state_is_final(record_state(record));
    auto_free char *step = over ? NULL : progress_describe(json_get(record, "progress"));
    const char *mark = json_flag(record, "canned") ? "canned" : step;
    auto_free char *text = text_headline(json_text(record, over ? "summary" : "title", ""), 60);
    return mark ? format("[%s] %s", mark, text) : take(text);
}

static void show_row(const cJSON *record)
{
    const char *created = json_text(record, "created", ""), *verdict = approval_verdict(record);
    auto_free char *date = copy_span(created, sizeof("2000-01-01T00:00") - 1);
    auto_free char *started = format("%sZ", date);
    auto_free char *repo = text_headline(path_name(json_text(record, "repo", "")), 11);
    auto_free char *about = describe(record);
    bool waiting = record_state(record) == STATE_COMPLETED && json_get(record, "tree");
    display_line(stdout,
                 record_state(record) == STATE_COMPLETED ? COLOUR_NONE : state_colour(record),
                 COLUMNS, id_short(json_text(record, "task_id", "")),
                 json_text(record, "state", ""), json_text(record, "caste", ""),
                 verdict   ? verdict
                 : waiting ? "to review"
                           : "-",
                 started, repo, about);
}

int command_status(char *const *argv, struct error *err)
{
    int64_t limit = -1;
    bool json = false;
    const struct option_row options[] = {
        {"limit", "N", "how many to list; 0 for all (20, or all with --json)", .zero_allowed = true,
         .count = &limit},
        JSON_OPTION(json),
        {0},
    };
    const struct command_line command = {"status", "", "Lists runs, newest first.",
                                         .options = options};
    auto_context struct command_context context = {0};
    int status = command_context_open(&context, &command, argv, err);
    if (status <= 0)
        return status;
    if (limit < 0)
        limit = json ? 0 : USUAL_LIMIT;
    auto_json cJSON *records = runs_list(&context.store, limit, err);
    if (!records)
        return -1;
    if (json) {
        json_show(stdout, records);
    } else if (json_count(records) == 0) {
        puts("No runs yet. Start one: skep run REPO INSTRUCTIONS");
    } else {
        display_line(stdout, COLOUR_BOLD, COLUMNS, "ID", "STATE", "CASTE", "REVIEW", "STARTED",
                     "REPOSITORY", "SUMMARY");
        json_each (record, records)
            show_row(record);
        if (json_count(records) == (size_t)limit)
            puts("For any older runs, add --limit 0");
    }
    return 0;
}
