/* `skep status` */
#include "common/id.h"
#include "common/path.h"
#include "runner/cli/show.h"
#include "runner/command/commands.h"
#include "runner/command/context.h"
#include "runner/record/export.h"
#include "runner/record/shapes.h"

#define USUAL_LIMIT 20
#define COLUMNS "%-8s  %-16s  %-8s  %-9s  %-17s  %-14s  %s"

static char *describe_step(const struct step_report *report)
{
    return report->percent.known ? format("%.0f%% %s", report->percent.value, report->step)
                                 : copy_text(report->step);
}

static char *describe(const struct record *record)
{
    bool over = state_is_final(record->state);
    auto_free char *step = over || !record->progress ? NULL : describe_step(record->progress);
    const char *mark = record->canned ? "canned" : step;
    auto_free char *text = text_headline(over ? record->summary : record->title, 60);
    return mark ? format("[%s] %s", mark, text) : take(text);
}

static void show_row(const struct record *record)
{
    const char *created = record->created, *verdict = verdict_name(record_verdict(record));
    auto_free char *date = copy_span(created, sizeof("2000-01-01T00:00") - 1);
    auto_free char *started = format("%sZ", date);
    auto_free char *repo = text_headline(path_name(record->repo), 11);
    auto_free char *about = describe(record);
    bool waiting = record->state == STATE_COMPLETED && record->tree;
    display_line(stdout, record->state == STATE_COMPLETED ? COLOUR_NONE : state_colour(record),
                 COLUMNS, id_short(record->task_id), state_names[record->state], record->caste,
                 verdict   ? verdict
                 : waiting ? "to review"
                           : "-",
                 started, repo, about);
}

static void show_json(const struct records *records)
{
    auto_json cJSON *list = json_list();
    array_each (record, records)
        json_append(list, record_export(record, AUDIENCE_OUTPUT).json);
    json_show(stdout, list);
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
    auto_records struct records records = {0};
    if (runs_list(&context.store, limit, &records, err) < 0)
        return -1;
    if (json) {
        show_json(&records);
    } else if (records.count == 0) {
        puts("No runs yet. Start one: skep run REPO INSTRUCTIONS");
    } else {
        display_line(stdout, COLOUR_BOLD, COLUMNS, "ID", "STATE", "CASTE", "REVIEW", "STARTED",
                     "REPOSITORY", "SUMMARY");
        array_each (record, &records)
            show_row(record);
        if (records.count == (size_t)limit)
            puts("For any older runs, add --limit 0");
    }
    return 0;
}
