/* Settling a job's grants, limits and budgets between its order and the ceiling. */
#include <inttypes.h>
#include <string.h>
#include <sys/statvfs.h>

#include "policy/hosts.h"
#include "runner/order/ceiling.h"

#define LONGEST_NETWORK (16 * KIB)

const struct json_field terms_budget_fields[] = {
    {"wall_clock_seconds", JSON_INTEGER, .optional = true},
    {"max_iterations", JSON_INTEGER, .optional = true},
    {"max_actions", JSON_INTEGER, .optional = true},
    {"max_provider_calls", JSON_INTEGER, .optional = true},
    {0},
};

/* A host that is granted by name may resolve to a private address, and one under a wildcard may
 * not. So where only a wildcard covers it, the job gets that wildcard, on this port alone. */
static bool fit_port(const struct strings *grants, const char *host, int port,
                     struct strings *fitted)
{
    enum host_match match = hosts_match(grants, host, port);
    if (match == HOST_DENIED)
        return false;
    if (match == HOST_NAMED || *host == '*') {
        strings_adopt(fitted, host_with_port(host, port));
        return true;
    }
    strings_each (grant, grants) {
        const struct strings one = {(char *[]){grant, NULL}, 1};
        int granted;
        auto_free char *pattern = host_split(grant, &granted);
        if (hosts_match(&one, host, port) == HOST_WILDCARD) {
            strings_adopt(fitted, host_with_port(pattern, port));
            break;
        }
    }
    return true;
}

static bool fit_host(const struct strings *grants, const char *grant, struct strings *fitted)
{
    if (strings_has(grants, grant)) {
        strings_add(fitted, grant);
        return true;
    }
    int port;
    auto_free char *host = host_split(grant, &port);
    if (!host || text_is(grant, "*"))
        return false;
    return port ? fit_port(grants, host, port, fitted)
                : fit_port(grants, host, 80, fitted) && fit_port(grants, host, 443, fitted);
}

bool terms_cover_host(const struct strings *grants, const char *grant)
{
    auto_strings struct strings fitted = {0};
    return fit_host(grants, grant, &fitted);
}

static int settle_network(struct grants *grants, const struct grants *most, const cJSON *asked,
                          struct error *err)
{
    auto_strings struct strings wanted = {0};
    auto_strings struct strings fitted = {0};
    size_t length = 0;
    json_each (item, asked) {
        /* One entry may list any number of hosts. */
        if ((length += strlen(item->valuestring)) > LONGEST_NETWORK)
            return error_usage(err, "network is longer than %zu KiB", LONGEST_NETWORK / KIB);
        if (hosts_parse(item->valuestring, &wanted, err) < 0)
            return error_context(err, "network");
    }
    strings_each (grant, &wanted) {
        if (fit_host(&most->network, grant, &fitted))
            continue;
        error_forbidden(err, "the host %s is not among the operator's grants", grant);
        return error_fix(err, "the operator can add --network %s, here or to the project", grant);
    }
    strings_free(&grants->network);
    strings_merge(&grants->network, &fitted);
    return 0;
}

static int settle_variables(struct grants *grants, const struct grants *most,
                            const struct grants *project, const cJSON *asked, struct error *err)
{
    strings_free(&grants->env_allow);
    strings_free(&grants->secret_env);
    /* The job gets the project's whether it asks or not. */
    strings_each (name, &project->env_allow) {
        if (strings_has(&most->secret_env, name))
            strings_add(&grants->secret_env, name);
    }
    json_each (item, asked) {
        const char *name = item->valuestring;
        if (!strings_has(&most->env_allow, name)) {
            auto_free char *shown = text_headline(name, 100);
            error_forbidden(err, "the variable %s is not among the operator's grants", shown);
            return error_fix(err, "the operator can add --env-allow, here or to the project");
        }
        strings_add_once(&grants->env_allow, name);
        if (strings_has(&most->secret_env, name))
            strings_add_once(&grants->secret_env, name);
    }
    return 0;
}

/* Leaves `value` as it is if the order does not ask. */
static int settle_number(const cJSON *asked, const char *key, int64_t least, int64_t most,
                         int64_t *value, struct error *err)
{
    if (!json_get(asked, key))
        return 0;
    *value = json_integer(asked, key, 0);
    if (*value < least)
        return error_usage(err, "%s must be at least %" PRId64, key, least);
    if (*value > most)
        return error_forbidden(err, "%s is %" PRId64 ", above the operator's limit of %" PRId64,
                               key, *value, most);
    return 0;
}

static int settle_limit(const cJSON *order, const char *key, int64_t project, int64_t usual,
                        int64_t *limit, struct error *err)
{
    if (project && project < *limit)
        *limit = project;
    /* As on the command line. */
    int64_t least = text_is(key, "pids") ? 1 : (int64_t)MIB;
    return settle_number(order, key, least,
                         *limit    ? *limit
                         : project ? project
                                   : usual,
                         limit, err);
}

static int settle_limits(struct limits *limits, const struct store *store,
                         const struct limits *project, const cJSON *order, struct error *err)
{
    struct limits usual = {0};
    struct statvfs disk;
    if (json_get(order, "memory") || json_get(order, "pids") || json_get(order, "disk")) {
        if (statvfs(store->path, &disk) < 0)
            return error_errno(err, "cannot measure the free space in %s", store->path);
        usual = limits_default((int64_t)(disk.f_bavail * disk.f_frsize));
    }
    if (settle_limit(order, "memory", project->memory, usual.memory, &limits->memory, err) < 0 ||
        settle_limit(order, "pids", project->pids, usual.pids, &limits->pids, err) < 0)
        return -1;
    return settle_limit(order, "disk", project->disk, usual.disk, &limits->disk, err);
}

static int settle_budget(struct budget *budget, const cJSON *asked, struct error *err)
{
    int64_t *values[] = {&budget->wall_clock_seconds, &budget->max_iterations, &budget->max_actions,
                         &budget->max_provider_calls};
    for (size_t i = 0; i < LENGTH(values); i++) {
        int64_t least = values[i] != &budget->max_provider_calls;
        if (settle_number(asked, terms_budget_fields[i].key, least, *values[i], values[i], err) < 0)
            return error_context(err, "budget");
    }
    return 0;
}

int terms_settle(struct terms *terms, const struct ceiling *ceiling, const struct store *store,
                 const struct project *project, const cJSON *order, bool networked,
                 struct error *err)
{
    struct grants *grants = &terms->grants;
    cleanup(grants_free) struct grants most = {0};
    grants_merge(&most, &ceiling->grants);
    grants_merge(&most, &project->grants);
    grants_merge(grants, &ceiling->grants);
    terms->budget = ceiling->budget;
    if (!networked) {
        strings_free(&grants->network);
        strings_free(&grants->resolve);
    }
    grants->strict |= json_flag(order, "strict");
    if (json_get(order, "allow_nested"))
        grants->allow_nested = json_flag(order, "allow_nested");
    if (grants->allow_nested && !most.allow_nested)
        return error_forbidden(err, "allow_nested is not among the operator's grants");
    const cJSON *hosts = json_get(order, "network"), *names = json_get(order, "env_allow");
    if ((hosts && settle_network(grants, &most, hosts, err) < 0) ||
        (names && settle_variables(grants, &most, &project->grants, names, err) < 0) ||
        settle_limits(&grants->limits, store, &project->grants.limits, order, err) < 0)
        return -1;
    return settle_budget(&terms->budget, json_get(order, "budget"), err);
}

void terms_free(struct terms *terms)
{
    grants_free(&terms->grants);
}
