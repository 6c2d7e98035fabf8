/* Resuming a run whose worker had finished. The approval was for the set-up of one tree, so no
 * worker gets the chance to change that tree. */
#include <fcntl.h>

#include "common/id.h"
#include "common/path.h"
#include "runner/supervisor/evidence.h"

static int adopt_artifacts(struct run *run, const cJSON *earlier, struct error *err)
{
    json_each (artifact, json_get(earlier, "artifacts")) {
        const char *path = json_text(artifact, "path", "");
        const char *name = path_within(path, json_text(earlier, "evidence", ""));
        auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
        struct copied copied;
        if (fd < 0 || !name)
            return error_errno(err, "cannot read %s", path);
        if (evidence_copy(run, name, fd, &copied, err) < 0)
            return -1;
        auto_free char *copy = path_join(run->evidence_path, name);
        cJSON *own = json_append(json_get(run->record, "artifacts"), json_copy(artifact));
        json_set_text(own, "path", copy);
        json_set_text(own, "sha256", copied.kept.hex);
    }
    return 0;
}

void adopt_work(struct run *run, const cJSON *held)
{
    static const char *const findings[] = {"verification", "risk_flags", "risks", "connections"};
    const cJSON *earlier = run->request->earlier;
    auto_error struct error err = {0};
    if (run_enter_state(run, STATE_RUNNING, &err) < 0 ||
        (json_get(earlier, "tree") && change_adopt(run, &err) < 0) ||
        adopt_artifacts(run, earlier, &err) < 0) {
        run_fail(run, "supervisor_error", &err);
        return;
    }
    for (size_t i = 0; i < LENGTH(findings); i++)
        json_set(run->record, findings[i], json_copy(json_get(earlier, findings[i])));
    json_set(run->record, "denials", json_copy(json_get(held, "denials")));
    json_strings(held, "replay", &run->replay);
    run->result = allocate(1, sizeof(*run->result));
    run_note(run, "the worker did not run again: its change and its logs are those of run %s",
             id_short(json_text(earlier, "task_id", "")));
    run_end(run, STATE_COMPLETED, NULL, "%s", json_text(held, "summary", ""));
}
