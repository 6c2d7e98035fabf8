#include "runner/phase/identity.h"

#include "common/digest.h"
#include "runner/record/shapes.h"
#include "runner/supervisor/plan/repository.h"
#include "runner/workspace/delivery/upstream.h"

int identity_make(struct phase_identity *identity, const struct store *store,
                  const struct phase *phase, bool fetch, struct error *err)
{
    cleanup(repository_close) struct repository repository = {0};
    if (source_open_any(&repository, store, phase->repo, err) < 0 ||
        (fetch && !repository.url && upstream_fetch(&repository, phase->start, err) < 0))
        return -1;
    *identity = (struct phase_identity){
        .run_id = copy_text(phase->run_id),
        .skill = copy_text(phase->skill),
        .repo = copy_text(repository.name),
        .start_sha = copy_text(phase->start),
        .branch = copy_text(phase->branch),
        .input = copy_text(digest_bytes(buffer_text(phase->input), phase->input->length).hex)};
    return 0;
}

void identity_free(struct phase_identity *identity)
{
    shape_clear(&phase_identity_shape, identity);
}

/* The name of the first part that differs, or NULL. */
static const char *difference(const struct phase_identity *one, const struct phase_identity *other)
{
    const char *const parts[][3] = {
        {one->run_id, other->run_id, "run_id"}, {one->skill, other->skill, "skill"},
        {one->repo, other->repo, "repo"},       {one->start_sha, other->start_sha, "start-sha"},
        {one->branch, other->branch, "branch"}, {one->input, other->input, "input"}};
    for (size_t i = 0; i < LENGTH(parts); i++) {
        if (!text_is(parts[i][1], parts[i][0]))
            return parts[i][2];
    }
    return NULL;
}

int identity_check(const struct phase_identity *identity, const struct record *record,
                   struct error *err)
{
    const char *part = record->phase ? difference(identity, &record->phase->identity) : "";
    if (!part)
        return 0;
    error_usage(err, "the id %s belongs to %s%s", identity->run_id,
                record->phase ? "a phase with another " : "a run that is no phase", part);
    return error_fix(err, "to finish that one, repeat its command; else use a new --run-id");
}

char *identity_trailer(const struct phase *phase)
{
    return format("Skep-Phase: %s", phase->run_id);
}

int identity_find_commit(const struct store *store, const struct phase *phase, char **commit,
                         struct error *err)
{
    cleanup(repository_close) struct repository repository = {0};
    auto_free char *trailer = identity_trailer(phase);
    if (source_open_any(&repository, store, phase->repo, err) < 0)
        return -1;
    return upstream_find(&repository, phase->branch, phase->start, trailer, commit, err);
}
