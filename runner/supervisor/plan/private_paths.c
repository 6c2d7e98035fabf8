/* Keeping the keys of receipts, and backups, from a job. */
#include "sandbox/job/private_paths.h"

#include "common/path.h"
#include "runner/signing/signer.h"
#include "runner/supervisor/plan/plan.h"

/* The project's key stays hidden from a run that is signed with another, or with none. */
static int settle_receipt_key(struct plan *plan, struct error *err)
{
    struct settings *settings = &plan->settings;
    if (text_is_blank(settings->receipt_key))
        free_at(&settings->receipt_key);
    else
        strings_add_once(&settings->grants.hide, settings->receipt_key);
    /* So too from the runs that go on from this one. */
    if (!text_is_blank(plan->given.receipt_key))
        strings_add_once(&plan->given.grants.hide, plan->given.receipt_key);
    if (!text_is_blank(plan->project.settings.receipt_key))
        strings_add_once(&settings->grants.hide, plan->project.settings.receipt_key);
    if (private_paths_list(PRIVATE_KEY, &settings->grants.hide, err) < 0)
        return -1;
    return settings->receipt_key && plan->request->source.kind != SOURCE_VISITED
               ? signer_check(settings->receipt_key, err)
               : 0;
}

/* The sandbox hides every backup where it is. These are the ones that a job could get a copy of:
 * with all of them among the settings, each new one would have every set-up run again. */
static int hide_backups(struct plan *plan, const struct strings *tops, struct error *err)
{
    auto_strings struct strings backups = {0}, copied = {0};
    strings_add_all(&copied, tops);
    strings_each (path, &plan->settings.agent_config)
        strings_adopt(&copied, path_resolve(path));
    if (private_paths_list(PRIVATE_BACKUP, &backups, err) < 0)
        return -1;
    strings_each (backup, &backups) {
        if (path_within_any(backup, &copied))
            strings_add_once(&plan->settings.grants.hide, backup);
    }
    return 0;
}

int plan_private_paths(struct plan *plan, const struct strings *tops, struct error *err)
{
    return settle_receipt_key(plan, err) < 0 ? -1 : hide_backups(plan, tops, err);
}
