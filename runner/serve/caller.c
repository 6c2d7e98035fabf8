#include "runner/serve/caller.h"

#include <string.h>

#include "runner/serve/guard.h"
#include "runner/travel/outward.h"

int caller_identify(const struct server *server, const char *authorization, struct caller *caller,
                    struct error *err)
{
    caller_free(caller);
    struct digest hash;
    if ((caller->owner = guard_token(authorization, &server->token))) {
        caller->token = (struct token){.name = copy_text(TOKEN_OWNER), .can = EVERY_RIGHT};
    } else {
        int found = guard_hash(authorization, &hash)
                        ? tokens_find(&server->store, &hash, &caller->token, err)
                        : 0;
        if (found <= 0)
            return found;
    }
    caller->store = server->store;
    if (caller_is_limited(caller))
        caller->store.scope = store_scope_of(&caller->token.repos);
    return 1;
}

void caller_free(struct caller *caller)
{
    token_free(&caller->token);
    free_at(&caller->store.scope);
    *caller = (struct caller){0};
}

bool caller_is_limited(const struct caller *caller)
{
    return caller->token.repos.count;
}

bool caller_sees_whole(const struct caller *caller, const struct record *run)
{
    auto_error struct error refusal = {0};
    return caller_check(caller, RIGHT_APPROVE, run, &refusal) == 0;
}

cJSON *caller_export(const struct caller *caller, const struct record *run, enum audience audience)
{
    auto_record struct record *outward =
        caller_sees_whole(caller, run) ? NULL : outward_record(run);
    return record_export(outward ? outward : run, audience).json;
}

int caller_check(const struct caller *caller, unsigned needs, const struct record *run,
                 struct error *err)
{
    const char *name = caller->token.name;
    unsigned held = needs & caller->token.can;
    if (!held) {
        auto_strings struct strings rights = {0};
        rights_list(needs, &rights);
        auto_free char *wanted = strings_join(&rights, " or ");
        error_forbidden(err, "the token %s may not %s", name, *wanted ? wanted : "use this path");
        return error_fix(err, "the operator can make one that may, with skep token add");
    }
    if (!run || caller->owner)
        return 0;
    /* By name, so that a token which is made again is still the submitter. */
    bool own = run->submitter && strcasecmp(run->submitter, name) == 0;
    if (held & ~(unsigned)(own ? RIGHT_APPROVE : RIGHT_SUBMIT))
        return 0;
    if (own)
        error_forbidden(err, "the token %s submitted this work, so it cannot approve it", name);
    else
        error_forbidden(err, "the token %s did not submit this run, and may not approve", name);
    return error_fix(err, "ask someone else, whose token may approve");
}
