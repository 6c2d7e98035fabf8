#include "policy/roles.h"

#include <string.h>

#define LONGEST_NAME 64

int roles_check_name(const char *name, const char *what, struct error *err)
{
    size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.");
    if (length && !name[length] && length <= LONGEST_NAME)
        return 0;
    error_usage(err, "cannot use \"%s\" as the name of %s", name, what);
    return error_fix(err, "use up to %d letters, digits and _-.", LONGEST_NAME);
}

cJSON *roles_default(void)
{
    static const char *const leaders[] = {"chief_of_staff", "team_lead", "workflow_coordinator"};
    cJSON *rules = json_list();
    for (size_t i = 0; i < LENGTH(leaders); i++)
        roles_set(rules, leaders[i], ANY_ROLE, true);
    return rules;
}

static bool covers(const char *pattern, const char *role)
{
    return text_is(pattern, ANY_ROLE) || text_is(pattern, role);
}

void roles_set(cJSON *rules, const char *caller, const char *target, bool allow)
{
    for (cJSON *rule = json_first(rules), *next; rule; rule = next) {
        next = rule->next;
        if (covers(caller, json_text(rule, "caller", "")) &&
            covers(target, json_text(rule, "target", "")))
            cJSON_Delete(cJSON_DetachItemViaPointer(rules, rule));
    }
    cJSON *rule = json_append(rules, json_object());
    json_set_text(rule, "caller", caller);
    json_set_text(rule, "target", target);
    json_set_flag(rule, "allow", allow);
}

bool roles_allow(const cJSON *rules, const char *caller, const char *target)
{
    bool allowed = false;
    json_each (rule, rules) {
        if (covers(json_text(rule, "caller", ""), caller) &&
            covers(json_text(rule, "target", ""), target))
            allowed = json_flag(rule, "allow");
    }
    return allowed;
}
