#include "runner/supervisor/stage/site.h"

#include <fcntl.h>

#include "runner/record/outcome.h"

struct objects site_objects(const struct site *site)
{
    return objects_of(&site->snapshot, site->tree_objects);
}

bool site_has_change(const struct site *site)
{
    return !git_oid_equal(&site->tree, &site->snapshot.tree);
}

bool site_layer_fits(const struct site *site)
{
    return site->layer.folder && git_oid_equal(&site->layer.tree, &site->tree);
}

bool site_is_cancelled(struct site *site)
{
    if (cancellation_came(&site->cancellation))
        outcome_find_cancelled(site->record);
    return site->cancellation.seen;
}

void site_fail(struct site *site, enum reason reason, struct error *err)
{
    if (site_is_cancelled(site))
        error_clear(err);
    else
        outcome_find_error(site->record, inspector_failed(err) ? REASON_INSPECTOR_FAILED : reason,
                           err);
}

void site_layer_copy(const struct site_layer *from, struct site_layer *to)
{
    site_layer_free(to);
    *to = *from;
    to->folder = copy_or_null(from->folder);
    to->identity = copy_or_null(from->identity);
    to->objects = copy_or_null(from->objects);
    to->lock = from->lock < 0 ? -1 : fcntl(from->lock, F_DUPFD_CLOEXEC, 0);
}

void site_layer_free(struct site_layer *layer)
{
    free_at(&layer->folder);
    free_at(&layer->identity);
    free_at(&layer->objects);
    close_at(&layer->lock);
}

void site_close(struct site *site)
{
    snapshot_release(&site->snapshot);
    cancellation_close(&site->cancellation);
    evidence_close(&site->evidence);
    record_free(&site->record);
    free_at(&site->work);
    free_at(&site->tree_objects);
    site_layer_free(&site->layer);
}
