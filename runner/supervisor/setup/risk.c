/* Flagging a change to what the set-up runs. Once it has landed, that has the tokens. */
#include "policy/risk.h"
#include "policy/dependencies.h"
#include "runner/supervisor/setup/setup.h"
#include "runner/workspace/job/layer.h"

void setup_flag_scripts(struct site *site)
{
    struct record *record = site->record;
    auto_error struct error err = {0};
    auto_buffer struct buffer trace = {0};
    auto_strings struct strings run = {0};
    if (!site->layer.folder || !record->changed_files.count ||
        record_risk(record, RISK_SETUP_SCRIPT))
        return;
    int complete =
        layer_read_trace(site->layer.folder, &trace, &err) < 0
            ? -1
            : trace_find_run(site->reading.inspector, &trace, &record->changed_files, &run, &err);
    if (complete < 0) {
        site_fail(site, REASON_SUPERVISOR_ERROR, &err);
        return;
    }
    strings_each (path, &record->changed_files) {
        bool named = strings_has(&site->plan->setup_paths, path) && !dependencies_depend_on(path);
        if ((strings_has(&run, path) || (!complete && named)) &&
            !strings_has(&record->live.version_bumps, path))
            record_add_risk(record, RISK_SETUP_SCRIPT, path, SETUP_SCRIPT_MEANING);
    }
}
