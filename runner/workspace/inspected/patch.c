/* Comparing two trees, as change/patch.h describes it. */
#include <sys/param.h>

#include "common/path.h"
#include "policy/landing.h"
#include "policy/risk/context.h"
#include "runner/workspace/change/patch.h"
#include "runner/workspace/git/fields.h"
#include "runner/workspace/git/objects.h"
#include "runner/workspace/inspected/comparison.h"
#include "runner/workspace/inspected/filtered.h"
#include "runner/workspace/inspected/operations.h"
#include "runner/workspace/inspected/patch_text.h"
#include "runner/workspace/storage/lfs.h"

#define PART_SIZE (256 * KIB)

struct differ {
    struct operation_call *call;
    git_repository *objects;
    struct comparison comparison;
    struct risk_context *contexts; /* one for each path that differs */
    struct strings hidden;
    bool judges_versions, sends_content;
    char *lfs_store;     /* of the new content; may be NULL */
    struct message part; /* not yet sent */
    struct patch_plan plan;
    struct patch_text text;
};

static void differ_free(struct differ *differ)
{
    patch_plan_free(&differ->plan);
    patch_text_free(&differ->text);
    comparison_free(&differ->comparison);
    free_at(&differ->contexts);
    repository_release(&differ->objects);
    strings_free(&differ->hidden);
    free_at(&differ->lfs_store);
    message_free(&differ->part);
}

/* Starts an item, whose fields are to follow. */
static int begin_item(struct differ *differ, enum patch_item item, struct error *err)
{
    if (differ->part.bytes.length >= PART_SIZE &&
        operation_send_part(differ->call, &differ->part, err) < 0)
        return -1;
    message_put_number(&differ->part, item);
    return 0;
}

static int send_bytes(struct differ *differ, enum patch_item item, const char *bytes, size_t length,
                      struct error *err)
{
    for (size_t at = 0; at < length; at += PART_SIZE) {
        if (begin_item(differ, item, err) < 0)
            return -1;
        message_put_bytes(&differ->part, bytes + at, MIN(length - at, PART_SIZE));
    }
    return 0;
}

static int send_text(void *differ, const char *bytes, size_t length, struct error *err)
{
    return send_bytes(differ, PATCH_TEXT, bytes, length, err);
}

static int send_block(void *differ, const char *bytes, size_t length, struct error *err)
{
    return send_bytes(differ, PATCH_CONTENT, bytes, length, err);
}

/* The supervisor searches it for secrets, which it does not tell us. */
static int send_content(struct differ *differ, const struct patch_side *side, struct error *err)
{
    int whole = patch_side_read_all(side, differ->lfs_store, send_block, differ, err);
    return whole ? MIN(whole, 0) : begin_item(differ, PATCH_UNREADABLE, err);
}

static int send_change(struct differ *differ, const struct change *change, bool partial,
                       struct error *err)
{
    cleanup(risks_free) struct risks risks = {0};
    struct risk_context *context =
        &differ->contexts[strings_place(&differ->comparison.changed, change->path)];
    find_conflict_markers(&differ->comparison.question, change, context);
    find_policy_file(change, context);
    risks_assess(&risks, change, *context);
    array_each (risk, &risks) {
        if (begin_item(differ, PATCH_RISK, err) < 0)
            return -1;
        message_put_text(&differ->part, risk->kind->name);
        message_put_text(&differ->part, risk->path);
    }
    if (begin_item(differ, PATCH_FILE, err) < 0)
        return -1;
    message_put_text(&differ->part, change->path);
    message_put_flag(&differ->part,
                     differ->judges_versions && !partial && change_only_bumps_versions(change));
    return 0;
}

static int send_skipped(struct differ *differ, const char *path, struct error *err)
{
    if (begin_item(differ, PATCH_SKIPPED, err) < 0)
        return -1;
    message_put_text(&differ->part, path);
    return 0;
}

static int send_path(struct differ *differ, const struct planned_path *item, struct error *err)
{
    auto_patch_side struct patch_side old = {0};
    auto_patch_side struct patch_side new = {0};
    if (patch_side_load(&old, differ->objects, item->path, &item->old, err) < 0 ||
        patch_side_load(&new, differ->objects, item->path, &item->new, err) < 0)
        return -1;
    if (patch_text_compares(item, &old, &new) &&
        (patch_side_hold(&old, err) < 0 || patch_side_hold(&new, err) < 0))
        return -1;
    const struct change change = {item->path,         old.mode,
                                  new.mode,           old.mode ? buffer_text(&old.content) : NULL,
                                  old.content.length, new.mode ? buffer_text(&new.content) : NULL,
                                  new.content.length};
    if (send_change(differ, &change, old.partial || new.partial, err) < 0 ||
        (differ->sends_content && send_content(differ, &new, err) < 0))
        return -1;
    return patch_text_add(&differ->text, item, &old, &new, err);
}

static int send_paths(struct differ *differ, struct error *err)
{
    struct patch_plan *plan = &differ->plan;
    plan->base = (struct tree_files){differ->objects, differ->comparison.base.top,
                                     .hidden = &differ->hidden};
    differ->text = (struct patch_text){send_text, .context = differ};
    if (patch_plan_make(plan, differ->comparison.change.top, err) < 0)
        return -1;
    array_each (item, plan) {
        if ((item->hidden ? send_skipped(differ, item->path, err) : send_path(differ, item, err)) <
            0)
            return -1;
    }
    return operation_send_part(differ->call, &differ->part, err);
}

int operation_patch(struct operation_call *call, struct error *err)
{
    struct message *request = &call->request;
    cleanup(differ_free) struct differ differ = {.call = call};
    struct comparison *comparison = &differ.comparison;
    auto_strings struct strings directories = {0}, hooks = {0};
    message_take_strings(request, SIZE_MAX, &directories);
    const git_oid old_id = message_take_id(request);
    const git_oid new_id = message_take_id(request);
    comparison->question.pin.command = message_take_text_or_null(request);
    comparison->question.pin.directory = message_take_text_or_null(request);
    message_take_strings(request, SIZE_MAX, &comparison->patterns);
    message_take_strings(request, SIZE_MAX, &hooks);
    message_take_strings(request, SIZE_MAX, &differ.hidden);
    differ.plan.spells_out_moves = message_take_flag(request);
    differ.judges_versions = message_take_flag(request);
    differ.sends_content = message_take_flag(request);
    const char *own_objects = message_take_text_or_null(request);
    differ.lfs_store = own_objects ? path_join(own_objects, LFS_STORE) : NULL;
    auto_filter_rules struct filter_rules filters = {0};
    bool checks_filters = filter_rules_take(request, &filters);
    if (message_finish(request, err) < 0 || objects_open(&differ.objects, &directories, err) < 0)
        return -1;
    if (comparison_open(comparison, differ.objects, &old_id, &new_id, err) < 0)
        return -1;
    if (checks_filters && filtered_check(&filters, differ.objects, comparison->base.top,
                                         comparison->change.top, err) < 0)
        return -1;
    differ.contexts = risk_contexts(&comparison->question, &hooks);
    if (send_paths(&differ, err) < 0)
        return -1;
    message_put_number(&call->answer, (int64_t)differ.text.added);
    message_put_number(&call->answer, (int64_t)differ.text.removed);
    return 0;
}
