/* Who makes a request, and what its token allows. The struct owns its members. A zeroed one can do
 * nothing. */
#pragma once

#include "runner/record/export.h"
#include "runner/serve/server.h"
#include "runner/store/tokens.h"

struct caller {
    bool owner;         /* it has the server's own token */
    struct token token; /* the owner's has every right, and no limit */
    struct store store; /* the server's, as far as this caller may see it; it owns only `scope` */
};

/* Gives 1 if the Authorization header, which may be NULL, has a token that is good now; else 0, or
 * -1 if the store cannot be read. Whatever `caller` held is replaced. */
int caller_identify(const struct server *server, const char *authorization, struct caller *caller,
                    struct error *err);
void caller_free(struct caller *caller);

/* Whether it sees only some repositories. */
bool caller_is_limited(const struct caller *caller);
/* Whether it may read all of a run. Any other gets what runner/travel/outward.h lets leave. */
bool caller_sees_whole(const struct caller *caller, const struct record *run);
/* The JSON of as much of its record as it may read, for the caller to free. */
cJSON *caller_export(const struct caller *caller, const struct record *run, enum audience audience);
/* Refuses a caller that has none of the rights in `needs`. On a run, which may be NULL, a named
 * token's right to submit counts only if it submitted that, and its right to approve only if not.
 */
int caller_check(const struct caller *caller, unsigned needs, const struct record *run,
                 struct error *err);
