#include "runner/workspace/change/patch.h"

#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/mask.h"
#include "runner/workspace/git/fields.h"

/* A path may be in either tree. */
#define MOST_FILES (2 * (size_t)TREE_MOST_ENTRIES)
#define MOST_RISKS (4 * MOST_FILES)

struct receiver {
    const struct patch_request *request;
    struct patch_summary *patch;
    struct mask search; /* of the last file */
};

static void receiver_free(struct receiver *receiver)
{
    mask_reset(&receiver->search);
}

static void take_file(struct receiver *receiver, struct message *part)
{
    const char *path = message_take_path(part);
    struct patched_file *file = array_add(&receiver->patch->files);
    file->path = copy_text(path);
    file->only_bumps_versions = message_take_flag(part);
    file->holds_secret = mask_finds(receiver->search.secrets, path, strlen(path));
    strings_add(&receiver->patch->changed, path);
    mask_reset(&receiver->search);
    message_require(part, receiver->patch->files.count <= MOST_FILES);
}

static bool completes_secret(struct receiver *receiver, struct message *part)
{
    size_t length;
    const char *bytes = message_take_bytes(part, &length);
    return mask_search(&receiver->search, bytes, length);
}

/* Content that cannot be read is not known to be clean. */
static void take_content(struct receiver *receiver, struct message *part, bool readable)
{
    struct patch_summary *patch = receiver->patch;
    message_require(part, patch->files.count > 0);
    if (patch->files.count > 0 && (!readable || completes_secret(receiver, part)))
        patch->files.items[patch->files.count - 1].holds_secret = true;
}

static void take_skipped(struct receiver *receiver, struct message *part)
{
    const struct strings *hidden = receiver->request->hidden;
    const char *path = message_take_text(part);
    strings_add(&receiver->patch->skipped, path);
    message_require(part, hidden && strings_has_sorted(hidden, path) &&
                              receiver->patch->skipped.count <= MOST_FILES);
}

static void take_risk(struct risks *risks, struct message *part)
{
    const char *name = message_take_text(part);
    const struct risk_kind *kind = risk_kinds;
    while (kind->name && !text_is(kind->name, name))
        kind++;
    const char *path = message_take_text(part);
    message_require(part, kind->name && risks->count < MOST_RISKS);
    if (kind->name)
        *array_add(risks) = (struct risk){kind, copy_text(path)};
}

static int take_part(void *context, struct message *part, struct error *err)
{
    struct receiver *receiver = context;
    while (message_has_more(part)) {
        enum patch_item item = (enum patch_item)message_take_number(part, PATCH_TEXT, PATCH_RISK);
        size_t length = 0;
        const char *text = item == PATCH_TEXT ? message_take_bytes(part, &length) : "";
        if (write_all(receiver->request->fd, text, length) < 0)
            return error_errno(err, "cannot write the patch");
        if (item == PATCH_FILE)
            take_file(receiver, part);
        else if (item == PATCH_CONTENT || item == PATCH_UNREADABLE)
            take_content(receiver, part, item == PATCH_CONTENT);
        else if (item == PATCH_SKIPPED)
            take_skipped(receiver, part);
        else if (item == PATCH_RISK)
            take_risk(&receiver->patch->risks, part);
    }
    return message_finish(part, err);
}

int patch_write(struct objects objects, const struct patch_request *request,
                struct patch_summary *patch, struct error *err)
{
    const struct strings none = {0};
    cleanup(receiver_free) struct receiver receiver = {
        request, patch, {.secrets = request->secrets ? request->secrets : &none}};
    auto_inspection struct inspection inspection = {
        .operation = "patch", .take_part = take_part, .context = &receiver};
    auto_message struct message question = {0};
    auto_message struct message answer = {0};
    objects_describe(objects, &inspection, &question);
    message_put_id(&question, request->old);
    message_put_id(&question, request->new);
    message_put_text(&question, request->pin.command);
    message_put_text(&question, request->pin.directory);
    message_put_strings(&question, request->test_paths);
    message_put_strings(&question, request->hooks);
    message_put_strings(&question, request->hidden);
    message_put_flag(&question, request->spells_out_moves);
    message_put_flag(&question, request->judges_versions);
    message_put_flag(&question, receiver.search.secrets->count > 0);
    message_put_text(&question, objects.more);
    filter_rules_put(&question, request->filters);
    if (inspect(&inspection, &question, &answer, err) < 0)
        return -1;
    patch->added = message_take_number(&answer, 0, INT64_MAX);
    patch->removed = message_take_number(&answer, 0, INT64_MAX);
    strings_sort(&patch->changed);
    return message_finish(&answer, err);
}

void patch_summary_record(const struct patch_summary *patch, struct record *record)
{
    strings_add_all(&record->changed_files, &patch->changed);
    record->lines_added = patch->added;
    record->lines_removed = patch->removed;
    array_each (file, &patch->files) {
        if (file->holds_secret)
            record_add_leak(record, file->path);
    }
    array_each (risk, &patch->risks)
        record_add_risk(record, risk->kind->name, risk->path, risk->kind->meaning);
}

void patch_summary_free(struct patch_summary *patch)
{
    array_each (file, &patch->files)
        free(file->path);
    free(patch->files.items);
    strings_free(&patch->changed);
    strings_free(&patch->skipped);
    risks_free(&patch->risks);
    *patch = (struct patch_summary){0};
}
