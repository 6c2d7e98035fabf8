/* Whatever order passes, its settings are within the ceiling. */
#include "runner/order/order.h"

#include "tests/fuzz/fuzz.h"

#define LIST(...)                                                                                  \
    {                                                                                              \
        (char *[]){__VA_ARGS__, NULL}, LENGTH(((char *[]){__VA_ARGS__}))                           \
    }

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct settings ceiling = {.grants = {.network = LIST("a.test", "*.b.test:22"),
                                          .env_allow = LIST("ONE"),
                                          .limits = {.memory = GIB}},
                               .budget = {.max_provider_calls = 64}};
    settings_complete(&ceiling);
    const struct project project = {.settings = {.grants = {.limits = {.pids = 100}}}};
    auto_error struct error err = {0};
    auto_json cJSON *order = json_parse((const char *)bytes, length, JSON_EXACT, &err);
    auto_settings struct settings job = settings_new();
    if (!order)
        return 0;
    if (request_check(order, order_fields, IN_RUN_REQUEST, &err) < 0 ||
        ceiling_admit(&job, &ceiling, &(struct store){.path = "."}, &project, order, IN_RUN_REQUEST,
                      &err) < 0) {
        assert(refusal_of(&err) != REFUSAL_NONE);
        return 0;
    }
    const struct grants *grants = &job.grants;
    assert(!grants->ro.count && !grants->resolve.count && !grants->allow_nested);
    assert(grants->limits.memory > 0 && grants->limits.memory <= ceiling.grants.limits.memory);
    assert(grants->limits.pids <= project.settings.grants.limits.pids);
    assert(job.budget.wall_clock_seconds > 0 &&
           job.budget.wall_clock_seconds <= ceiling.budget.wall_clock_seconds);
    strings_each (name, &grants->env_allow)
        assert(text_is(name, "ONE"));
    strings_each (grant, &grants->network)
        assert(text_among(grant, VALUES("a.test", "a.test:80", "a.test:443")) ||
               (text_starts(grant, "*.") && text_ends(grant, ".b.test:22")));
    return 0;
}
