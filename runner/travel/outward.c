#include "runner/travel/outward.h"

#include <errno.h>
#include <fcntl.h>

#include "castes/registry.h"
#include "common/file.h"
#include "common/mask.h"
#include "policy/typed_secrets.h"
#include "runner/record/shapes.h"
#include "runner/store/inventory.h"
#include "runner/supervisor/stage/evidence.h"
#include "runner/travel/format.h"

/* The record says so only if the checks came to a verdict. A run with no request has run nothing.
 */
bool outward_had_held_out(const struct record *record)
{
    if (record->imported || !record->evidence)
        return false;
    if (record->reverify.held_out)
        return true;
    auto_error struct error unread = {0};
    auto_json cJSON *request = evidence_read_json(record, EVIDENCE_REQUEST, &unread);
    return request ? !text_is_blank(json_text(json_get(request, "in_force"), "held_out", NULL))
                   : unread.number != ENOENT;
}

static bool job_is_pin(const struct record *record)
{
    const struct caste *caste = caste_named(record->caste);
    return !caste || caste->runs_pin;
}

/* Other texts quote the pin. */
static void mask_typed(cJSON *json, const struct strings *commands)
{
    static const char *const texts[] = {"summary",  "title",  "earlier_tasks", "verification",
                                        "reverify", "risks",  "denials",       "connections",
                                        "notes",    "pending"};
    auto_strings struct strings secrets = {0};
    strings_each (command, commands)
        typed_secrets_add(&secrets, command, false);
    for (size_t i = 0; i < LENGTH(texts); i++)
        mask_json(&secrets, json_get(json, texts[i]));
}

static void empty_lists(cJSON *object, const char *const *keys)
{
    for (; object && *keys; keys++)
        json_set(object, *keys, json_list());
}

static void forget_lists(cJSON *json)
{
    empty_lists(json, (const char *const[]){"denials", "connections", "grantable", "notes", NULL});
    empty_lists(json_get(json_get(json, "reverify"), "tests"),
                (const char *const[]){"fixed", "broken", "lost", "rewritten", "added", "flaky",
                                      "failures", NULL});
}

/* A check can raise a flag for a file that only it has. */
static void forget_paths(struct record *record)
{
    array_each (risk, &record->risks) {
        auto_strings struct strings paths = risk->paths;
        risk->paths = (struct strings){0};
        strings_each (path, &paths) {
            if (strings_has(&record->changed_files, path))
                strings_add(&risk->paths, path);
        }
    }
}

/* Such a summary quotes a denial, or what a verifier's job wrote. */
static bool summary_may_quote(const struct record *record)
{
    const enum reason reason = record->reason;
    return reason == REASON_STRICT || (job_is_pin(record) && (reason == REASON_INVALID_EVENTS ||
                                                              reason == REASON_INVALID_RESULT ||
                                                              reason == REASON_INVALID_ARTIFACT));
}

static void forget_texts(struct record *record)
{
    struct pending *pending = record->pending;
    if (summary_may_quote(record))
        replace_text(&record->summary, format("the run ended as %s", reason_name(record->reason)));
    if (pending && !pending->setup && (job_is_pin(record) || pending->wanted.network.count)) {
        replace_text(&pending->reason, copy_text("skep review tells, where it ran"));
        free_at(&pending->decision);
        allowance_free(&pending->wanted);
    }
    if (record->progress && job_is_pin(record))
        replace_text(&record->progress->step, copy_text("the pin"));
}

struct record *outward_record(const struct record *record)
{
    const bool held_out = outward_had_held_out(record);
    auto_json cJSON *json = shape_write(&record_shape, record, record->live.secrets);
    mask_typed(json, &record->reverify.commands);
    if (held_out)
        forget_lists(json);
    struct record *copy = shape_read_new(&record_shape, json);
    if (held_out) {
        forget_paths(copy);
        forget_texts(copy);
        record_note(copy, "it had held-out tests, so its checks' logs, its tests' names, its "
                          "denials, its connections and its notes stayed where it ran");
    }
    return copy;
}

bool outward_withholds(const struct record *record, const char *name)
{
    return travel_tells_of_checks(name, job_is_pin(record)) && outward_had_held_out(record);
}

int outward_list_files(const struct record *record, struct strings *files, struct strings *objects,
                       struct error *err)
{
    cleanup(inventory_free) struct inventory inventory = {0};
    auto_close int folder = directory_open(AT_FDCWD, record->evidence);
    if (folder < 0)
        return error_errno(err, "cannot open %s", record->evidence);
    if (inventory_take(folder, &inventory, err) < 0)
        return -1;
    if (file_exists(folder, EVIDENCE_RECEIPT))
        strings_add(&inventory.files, EVIDENCE_RECEIPT);
    strings_sort(&inventory.files);
    if (objects)
        strings_add_all(objects, &inventory.objects);
    strings_each (path, &inventory.files) {
        if (travel_passage(path) != PASSAGE_NONE && !outward_withholds(record, path))
            strings_add(files, path);
    }
    return 0;
}
