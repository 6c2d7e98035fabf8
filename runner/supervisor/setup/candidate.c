/* A finished layer, and whether it fits a tree. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/file.h"
#include "common/formats/trace.h"
#include "common/id.h"
#include "common/path.h"
#include "runner/supervisor/setup/parts.h"
#include "runner/workspace/job/layer.h"

/* Its tree, when its command began, and an id: two builds may differ, even on one tree. */
#define ORIGIN "origin"

void candidate_free(struct candidate *candidate)
{
    site_layer_free(&candidate->layer);
    free_at(&candidate->fit.path);
    strings_free(&candidate->notes);
    *candidate = CANDIDATE_NONE;
}

void candidate_move(struct candidate *from, struct candidate *to)
{
    candidate_free(to);
    *to = *from;
    *from = CANDIDATE_NONE;
}

int candidate_save(const char *folder, const git_oid *tree, int64_t began, struct error *err)
{
    auto_free char *path = path_join(folder, ORIGIN);
    auto_free char *id = id_new();
    auto_free char *text = format("%s\n%" PRId64 "\n%s\n", git_id_text(tree).hex, began, id);
    return file_write_text(AT_FDCWD, path, text) < 0 ? error_errno(err, "cannot write %s", path)
                                                     : 0;
}

int candidate_open(struct candidate *candidate, const char *folder, const struct key *key,
                   struct error *err)
{
    struct site_layer *layer = &candidate->layer;
    auto_free char *path = path_join(folder, ORIGIN);
    auto_buffer struct buffer text = {0};
    auto_strings struct strings lines = {0};
    file_read(AT_FDCWD, path, KIB, &text);
    strings_split(&lines, buffer_text(&text), '\n');
    if (lines.count != 3 || git_oid_fromstr(&layer->tree, lines.items[0]) < 0) {
        error_set(err, "the set-up layer %s is damaged", folder);
        return error_fix(err, "remove it with skep gc");
    }
    layer->began = strtoll(lines.items[1], NULL, 10);
    layer->terms = key->terms;
    replace_text(&layer->identity, copy_text(lines.items[2]));
    replace_text(&layer->folder, copy_text(folder));
    return 0;
}

int candidate_compare(struct candidate *candidate, const struct site *site, const git_oid *tree,
                      const struct strings *excused, struct error *err)
{
    struct site_layer *layer = &candidate->layer;
    free_at(&candidate->fit.path);
    candidate->fit.until = TRACE_NEVER;
    if (git_oid_equal(&layer->tree, tree))
        return 1;
    auto_strings struct strings directories = {0};
    auto_buffer struct buffer trace = {0};
    strings_add_all(&directories, &site->snapshot.objects);
    if (layer->objects && !text_is(site->tree_objects, layer->objects))
        strings_add(&directories, layer->objects);
    const struct objects objects = {site->reading.inspector, &directories, site->tree_objects};
    if (layer_read_trace(layer->folder, &trace, err) < 0 ||
        trees_fit(objects, &layer->tree, tree, &trace, excused, &candidate->fit, err) < 0)
        return -1;
    if (candidate->fit.until != TRACE_NEVER)
        return 0;
    /* The command would have done just the same on this tree, so it can stand for the first. */
    layer->tree = *tree;
    replace_text(&layer->objects, copy_or_null(site->tree_objects));
    return 1;
}

void candidate_record(const struct candidate *candidate, struct site *site,
                      enum layer_purpose purpose)
{
    *array_add(&site->record->setup) = (struct layer_use){
        .purpose = purpose,
        .scope = candidate->shared ? LAYER_SHARED : LAYER_PRIVATE,
        .built = candidate->built,
        .network = candidate->network && site->plan->settings.setup.network.count,
        .key = copy_text(candidate->layer.terms.hex)};
}

void candidate_use(struct candidate *candidate, struct site *site, enum layer_purpose purpose)
{
    candidate->layer.shared = candidate->shared;
    candidate_record(candidate, site, purpose);
    strings_each (note, &candidate->notes)
        record_note(site->record, "%s", note);
    site_layer_free(&site->layer);
    site->layer = candidate->layer;
    candidate->layer = CANDIDATE_NONE.layer;
}
