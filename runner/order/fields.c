/* The shape of an order. */
#include <string.h>

#include "common/options.h"
#include "runner/order/order.h"

#define LONGEST_REVISION 1024
/* Entries are compared in pairs, and a server has one thread. */
#define MOST_ENTRIES 1000

const struct json_field order_fields[] = {
    {.key = "repo"},
    {.key = "instructions", .optional = true},
    {.key = "caste", .optional = true, .choices = contract_worker_kinds},
    {.key = "ref", .optional = true},
    {.key = "diff_base", .optional = true},
    {.key = "review_of", .optional = true},
    {.key = "template", .optional = true},
    {"params", JSON_OBJECT, .optional = true},
    {.key = "worker", .optional = true},
    {.key = "model", .optional = true},
    {.key = "execution_mode",
     .optional = true,
     .choices = (const char *const[]){"sandbox", "workspace", NULL}},
    {"artifacts", JSON_STRING_LIST, .optional = true},
    {"shell_allow", JSON_STRING_LIST, .optional = true},
    {"fail_on_risk", JSON_BOOLEAN, .optional = true},
    {"no_ask", JSON_BOOLEAN, .optional = true},
    {"auto_approve", JSON_BOOLEAN, .optional = true},
    TERMS_FIELDS,
    {0},
};

static const struct {
    const char *why;
    const char *const *keys;
} reserved[] = {
    {"only the operator chooses the program that does a job",
     VALUES("worker_cmd", "worker_command", "broker", "continue")},
    {"only the operator decides what verified means",
     VALUES("verify", "verify_command", "verify_timeout", "setup_command")},
    {"only the operator names the host's paths",
     VALUES("ro", "rw", "cow", "hide", "carry", "advisories", "inbox", "home")},
    {"only the operator decides where names lead and what is secret",
     VALUES("resolve", "secret_env")},
    {"only the operator's own skep review does that",
     VALUES("push", "force", "remember", "allow_command", "branch", "author")},
};

static int refuse_member(const char *key, const struct json_field *fields, struct error *err)
{
    for (size_t i = 0; i < LENGTH(reserved); i++) {
        if (text_among(key, reserved[i].keys))
            return error_forbidden(err, "a request cannot have %s: %s", key, reserved[i].why);
    }
    auto_strings struct strings known = {0};
    for (const struct json_field *field = fields; field->key; field++)
        strings_add(&known, field->key);
    auto_free char *shown = text_headline(key, 60);
    auto_free char *list = strings_join(&known, ", ");
    const char *closest = closest_word(shown, &known);
    error_usage(err, "there is no field \"%s\"", shown);
    if (closest)
        return error_fix(err, "did you mean: %s", closest);
    return known.count ? error_fix(err, "the fields are: %s", list) : -1;
}

static int check_known(const cJSON *object, const struct json_field *fields, struct error *err)
{
    json_each (member, cJSON_IsObject(object) ? object : NULL) {
        const struct json_field *field = fields;
        while (field->key && !text_is(field->key, member->string))
            field++;
        if (!field->key)
            return refuse_member(member->string, fields, err);
        if (json_count(member) > MOST_ENTRIES)
            return error_usage(err, "%s has more than %d entries", field->key, MOST_ENTRIES);
        if (field->fields && check_known(member, field->fields, err) < 0)
            return error_context(err, "%s", field->key);
    }
    return 0;
}

int order_check_fields(const cJSON *order, const struct json_field *fields, struct error *err)
{
    if (check_known(order, fields, err) < 0)
        return -1;
    if (json_check(order, fields, err) == 0)
        return 0;
    err->usage = true;
    return -1;
}

int order_check_revision(const char *key, const char *revision, struct error *err)
{
    if (!revision)
        return 0;
    bool plain = *revision && !strchr("-+", *revision) && strlen(revision) <= LONGEST_REVISION;
    for (const char *at = revision; *at; at++)
        plain &= (unsigned char)*at > ' ' && !strchr(":{*\x7f", *at);
    return plain ? 0 : error_usage(err, "%s must be a branch, a tag or a commit's id", key);
}
