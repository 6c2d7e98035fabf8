/* Grants apart from the other settings, as a sandbox gets them. */
#include "policy/settings.h"

#define GROUP "grants"

void grants_merge(struct grants *grants, const struct grants *more)
{
    struct settings own = {.grants = *grants};
    settings_update(&own, &(struct settings){.grants = *more}, IN_GRANTS);
    *grants = own.grants;
}

cJSON *grants_to_json(const struct grants *grants)
{
    auto_json cJSON *json = json_object();
    settings_to_json(&(struct settings){.grants = *grants}, IN_GRANTS, json);
    return json_copy(json_get(json, GROUP));
}

void grants_from_json(const cJSON *json, struct grants *grants)
{
    struct settings own = {.grants = *grants};
    auto_json cJSON *whole = json_object();
    json_set(whole, GROUP, json_copy(json));
    settings_from_json(&own, IN_GRANTS, whole);
    *grants = own.grants;
}

void grants_free(struct grants *grants)
{
    struct settings own = {.grants = *grants};
    settings_free(&own);
    *grants = own.grants;
}
