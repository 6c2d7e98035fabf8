#include "runner/cli/check.h"

#include "common/display.h"
#include "common/id.h"
#include "runner/store/seal.h"

static void show_report(const struct record *record, const cJSON *report)
{
    const char *id = id_short(record->task_id);
    size_t files = (size_t)json_integer(report, "files", 0);
    size_t objects = (size_t)json_integer(report, "objects", 0);
    if (json_flag(report, "intact"))
        display_line(stdout, COLOUR_GREEN, "intact: run %s has %zu file%s and %zu object%s", id,
                     files, plural(files), objects, plural(objects));
    else if (json_flag(report, "sealed"))
        display_line(stdout, COLOUR_RED,
                     "changed: the evidence of run %s is not as it was left, in %s", id,
                     record->evidence);
    else
        display_line(
            stdout, COLOUR_YELLOW,
            "unsealed: run %s ended before its files were hashed, so they cannot be checked", id);
    json_each (finding, json_get(report, "findings")) {
        const char *path = json_text(finding, "path", "");
        display_line(stdout, COLOUR_NONE, "  %-9s %s%s", json_text(finding, "kind", ""), path,
                     text_is(path, EVIDENCE_SUMS) ? ", so nothing vouches for the other files"
                                                  : "");
    }
}

int check_show(const struct record *record, bool json, struct error *err)
{
    if (!state_is_final(record->state)) {
        error_set(err, "run %s is still going", id_short(record->task_id));
        return error_fix(err, "its evidence is sealed when it ends");
    }
    auto_json cJSON *report = seal_check(record, err);
    if (!report)
        return -1;
    if (json)
        json_show(stdout, report);
    else
        show_report(record, report);
    return json_flag(report, "intact") ? 0 : state_exit_code(STATE_FAILED);
}
