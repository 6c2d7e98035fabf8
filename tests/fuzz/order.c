/* Whatever order passes, its terms are within the ceiling. */
#include "runner/order/order.h"

#include "tests/fuzz/fuzz.h"

#define LIST(...)                                                                                  \
    {                                                                                              \
        (char *[]){__VA_ARGS__, NULL}, LENGTH(((char *[]){__VA_ARGS__}))                           \
    }

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const struct ceiling ceiling = {.grants = {.network = LIST("a.test", "*.b.test:22"),
                                               .env_allow = LIST("ONE"),
                                               .limits = {.memory = GIB}},
                                    .budget = BUDGET_DEFAULT};
    const struct project project = {.grants = {.limits = {.pids = 100}}};
    auto_error struct error err = {0};
    auto_json cJSON *order = json_parse((const char *)bytes, length, JSON_EXACT, &err);
    cleanup(terms_free) struct terms terms = {0};
    if (!order)
        return 0;
    if (order_check_fields(order, order_fields, &err) < 0 ||
        order_check_revision("ref", json_text(order, "ref", NULL), &err) < 0 ||
        terms_settle(&terms, &ceiling, &(struct store){.path = "."}, &project, order, true, &err) <
            0) {
        assert(refusal_of(&err) != REFUSAL_NONE);
        return 0;
    }
    const struct grants *grants = &terms.grants;
    assert(!grants->ro.count && !grants->resolve.count && !grants->allow_nested);
    assert(grants->limits.memory > 0 && grants->limits.memory <= ceiling.grants.limits.memory);
    assert(grants->limits.pids <= project.grants.limits.pids);
    assert(terms.budget.wall_clock_seconds > 0 &&
           terms.budget.wall_clock_seconds <= ceiling.budget.wall_clock_seconds);
    strings_each (name, &grants->env_allow)
        assert(text_is(name, "ONE"));
    strings_each (grant, &grants->network)
        assert(text_among(grant, VALUES("a.test", "a.test:80", "a.test:443")) ||
               (text_starts(grant, "*.") && text_ends(grant, ".b.test:22")));
    return 0;
}
