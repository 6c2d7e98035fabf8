#include "runner/phase/identity.h"

#include "common/digest.h"
#include "runner/supervisor/source.h"
#include "runner/workspace/delivery/upstream.h"

cJSON *identity_make(const struct store *store, const struct phase *phase, bool fetch,
                     struct error *err)
{
    const struct request *request = phase->request;
    cleanup(repository_close) struct repository repository = {0};
    if (source_open_any(&repository, store, request->repo, err) < 0 ||
        (fetch && !repository.url && upstream_fetch(&repository, request->ref, err) < 0))
        return NULL;
    cJSON *identity = json_object();
    json_set_text(identity, "run_id", phase->run_id);
    json_set_text(identity, "skill", phase->skill);
    json_set_text(identity, "repo", repository.name);
    json_set_text(identity, "start-sha", request->ref);
    json_set_text(identity, "branch", phase->branch);
    json_set_text(identity, "input",
                  digest_bytes(buffer_text(phase->input), phase->input->length).hex);
    return identity;
}

int identity_check(const cJSON *identity, const cJSON *record, struct error *err)
{
    const cJSON *earlier = json_get(json_get(record, "phase"), "identity");
    json_each (part, identity) {
        if (text_is(json_text(earlier, part->string, NULL), part->valuestring))
            continue;
        error_usage(err, "the id %s belongs to %s%s", json_text(identity, "run_id", ""),
                    earlier ? "a phase with another " : "a run that is no phase",
                    earlier ? part->string : "");
        return error_fix(err, "to finish that one, repeat its command; else use a new --run-id");
    }
    return 0;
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
    if (source_open_any(&repository, store, phase->request->repo, err) < 0)
        return -1;
    return upstream_find(&repository, phase->branch, phase->request->ref, trailer, commit, err);
}
