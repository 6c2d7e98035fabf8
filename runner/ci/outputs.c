#include "runner/ci/outputs.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/display.h"
#include "common/file.h"
#include "runner/ci/reports.h"
#include "runner/cli/markdown.h"
#include "runner/record/export.h"
#include "runner/store/seal.h"
#include "runner/supervisor/stage/evidence.h"
#include "runner/travel/export.h"
#include "runner/travel/outward.h"

/* GitHub drops the whole of a step's summary if it is longer. */
#define LONGEST_STEP_SUMMARY MIB

static void summary_write(struct gate_end end, struct buffer *out)
{
    auto_error struct error unread = {0};
    if (end.error)
        markdown_add_error(out, end.error);
    if (end.record && markdown_add(out, end.record, &unread) < 0)
        markdown_add_error(out, &unread);
}

static void record_write(struct gate_end end, struct buffer *out)
{
    auto_export struct exported shown = record_export(end.record, AUDIENCE_OUTPUT);
    json_print(out, shown.json, true);
    buffer_add_byte(out, '\n');
}

/* The last two come last so that they can tell of a failure to write the others. */
static const struct report {
    const char *name;
    void (*write)(struct gate_end end, struct buffer *out);
    bool needs_run;
} reports[] = {
    {"run.json", record_write, true},
    {"risks.sarif", sarif_write, false},
    {"summary.md", summary_write, false},
    {"junit.xml", junit_write, false},
};

/* To a file that the CI system reads after this step. The verdict does not depend on it. */
static void append_for_system(const char *variable, const struct buffer *text, size_t limit)
{
    const char *path = setting_or(variable, NULL);
    auto_error struct error err = {0};
    struct stat status;
    if (!path)
        return;
    auto_close int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
    if (fd >= 0 && fstat(fd, &status) == 0 && (size_t)status.st_size + text->length > limit)
        error_set(&err, "%s has no room left, so nothing is added to it", variable);
    else if (fd < 0 || write_all(fd, text->data, text->length) < 0)
        error_errno(&err, "cannot add to %s, which %s names", path, variable);
    if (err.cause)
        error_print(&err);
}

int outputs_begin(struct out_folder *folder, const struct ci_system *system, const char *typed,
                  const char *top, struct error *err)
{
    const char *temporary = setting_or("TMPDIR", "/tmp");
    if (system->runs_actions)
        temporary = setting_or("RUNNER_TEMP", temporary);
    if (out_folder_open(folder, typed, temporary, top, err) < 0)
        return -1;
    /* From the last, as junit.xml must go even if another will not. */
    for (size_t i = LENGTH(reports); i > 0; i--) {
        if (out_folder_clear(folder, reports[i - 1].name, err) < 0)
            return -1;
    }
    if (out_folder_clear(folder, EXPORT_FILE, err) < 0)
        return -1;
    auto_buffer struct buffer output = {0};
    buffer_format(&output, "out=%s\n", folder->path);
    if (system->runs_actions && !strpbrk(folder->path, "\r\n"))
        append_for_system("GITHUB_OUTPUT", &output, SIZE_MAX);
    return 0;
}

static int fill_with_text(int fd, const void *context, struct error *err)
{
    const struct buffer *text = context;
    return write_all(fd, text->data, text->length) < 0 ? error_errno(err, "it is cut short") : 0;
}

/* It borrows its pointers. */
struct export_order {
    const struct record *record;
    const char *key;
};

static int fill_with_export(int fd, const void *context, struct error *err)
{
    const struct export_order *order = context;
    return export_write(order->record, order->key, fd, err);
}

/* A run that must not travel has a verdict all the same. */
static int put_export(const struct out_folder *folder, const struct record *record,
                      struct error *err)
{
    auto_error struct error refusal = {0};
    if (export_check(record, &refusal) < 0) {
        display_line(stderr, COLOUR_YELLOW, "skep: there is no " EXPORT_FILE ": %s", refusal.cause);
        return 0;
    }
    auto_json cJSON *request = evidence_read_json(record, EVIDENCE_REQUEST, err);
    if (!request)
        return -1;
    /* The settings that the run had, from a flag, its policy or its project. */
    const cJSON *in_force = json_get(request, "in_force");
    const struct export_order order = {record, json_text(in_force, "receipt_key", NULL)};
    return out_folder_put(folder, EXPORT_FILE, fill_with_export, &order, err);
}

static void tell_system(struct gate_end end)
{
    auto_buffer struct buffer summary = {0};
    auto_buffer struct buffer commands = {0};
    summary_write(end, &summary);
    append_for_system("GITHUB_STEP_SUMMARY", &summary, LONGEST_STEP_SUMMARY);
    annotations_write(end, &commands);
    fputs(buffer_text(&commands), stdout);
}

int outputs_finish(const struct out_folder *folder, const struct ci_system *system,
                   const struct record *record, struct error *err)
{
    auto_record struct record *shown = record ? outward_record(record) : NULL;
    struct gate_end end = {shown, !record || put_export(folder, record, err) < 0 ? err : NULL};
    for (const struct report *report = reports; report < reports + LENGTH(reports); report++) {
        auto_buffer struct buffer text = {0};
        auto_error struct error later = {0};
        if (report->needs_run && !record)
            continue;
        report->write(end, &text);
        if (out_folder_put(folder, report->name, fill_with_text, &text, end.error ? &later : err) <
            0)
            end.error = err;
        if (later.cause)
            error_print(&later);
    }
    if (system->runs_actions)
        tell_system(end);
    display_line(stdout, COLOUR_NONE, "The reports are in %s", folder->path);
    fflush(stdout);
    return end.error ? -1 : 0;
}
