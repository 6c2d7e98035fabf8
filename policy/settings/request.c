/* The shape of a request. */
#include "policy/settings/request.h"

#include <string.h>

#define LONGEST_REVISION 1024
/* Entries are compared in pairs, and a server has one thread. */
#define MOST_ENTRIES 1000

enum refusal refusal_of(const struct error *err)
{
    return !err->usage            ? REFUSAL_NONE
           : err->number == EPERM ? REFUSAL_FORBIDDEN
                                  : REFUSAL_MALFORMED;
}

const char *setting_request_key(const struct setting *row)
{
    return text_starts(row->key, "grants.") ? row->key + strlen("grants.") : row->key;
}

static struct json_field field_for(const struct setting *row, const char *key)
{
    enum json_kind kind = row->type == SETTING_FLAG   ? JSON_BOOLEAN
                          : row->type == SETTING_TEXT ? JSON_STRING
                          : row->type == SETTING_LIST ? JSON_STRING_LIST
                                                      : JSON_INTEGER;
    return (struct json_field){copy_text(key), kind, .optional = true, .choices = row->choices};
}

/* The rows of a group stand together in the table, so the group's field is the last if it exists.
 */
static void add_to_group(struct request_fields *fields, const struct setting *row, const char *key)
{
    auto_free char *name = copy_span(key, strcspn(key, "."));
    if (!fields->count || !text_is(fields->items[fields->count - 1].key, name))
        *array_add(fields) = (struct json_field){copy_text(name), JSON_OBJECT, .optional = true};
    struct json_field *group = &fields->items[fields->count - 1];
    struct request_fields inner = {.items = (struct json_field *)group->fields};
    while (inner.items && inner.items[inner.count].key)
        inner.count++;
    *array_add(&inner) = field_for(row, key + strlen(name) + 1);
    group->fields = inner.items;
}

struct request_fields request_fields_of(const struct json_field *own, enum place place)
{
    struct request_fields fields = {.items = allocate(2, sizeof(struct json_field))};
    for (; own->key; own++, fields.own++)
        *array_add(&fields) = *own;
    settings_each (row, place) {
        const char *key = setting_request_key(row);
        if (strchr(key, '.'))
            add_to_group(&fields, row, key);
        else
            *array_add(&fields) = field_for(row, key);
    }
    return fields;
}

static void free_rows(struct json_field *rows)
{
    for (struct json_field *row = rows; row && row->key; row++) {
        free_rows((struct json_field *)row->fields);
        free_at(&row->fields);
        free_at(&row->key);
    }
}

void request_fields_free(struct request_fields *fields)
{
    free_rows(fields->items + fields->own);
    free_at(&fields->items);
}

/* Why only the operator may give this field, or NULL. */
static const char *reservation(const char *key)
{
    const struct {
        const char *why;
        const char *const *keys;
    } no_settings[] = {
        {"only the operator chooses the program that does a job", CHOICES("continue")},
        {"only the operator names the host's paths", CHOICES("rw", "cow", "home")},
        {"only the operator's own skep review does that",
         CHOICES("push", "force", "remember", "allow_command", "branch", "author")},
    };
    for (size_t i = 0; i < LENGTH(no_settings); i++) {
        if (text_among(key, no_settings[i].keys))
            return no_settings[i].why;
    }
    auto_free char *flag = copy_text(key);
    for (char *at = flag; (at = strchr(at, '_'));)
        *at = '-';
    settings_each (row, ANYWHERE) {
        if (row->reserved && (text_is(flag, row->name) || text_is(key, setting_request_key(row))))
            return row->reserved;
    }
    return NULL;
}

static int refuse_member(const char *key, const struct json_field *fields, struct error *err)
{
    const char *why = reservation(key);
    if (why)
        return error_forbidden(err, "a request cannot have %s: %s", key, why);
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

/* git could take any other for an option, a refspec, a search or the reflog. */
static bool is_plain_revision(const char *revision)
{
    bool plain = *revision && !strchr("-+", *revision) && strlen(revision) <= LONGEST_REVISION;
    for (const char *at = revision; *at; at++)
        plain &= (unsigned char)*at > ' ' && !strchr(":{*\x7f", *at);
    return plain;
}

int request_check(const cJSON *request, const struct json_field *own, enum place place,
                  struct error *err)
{
    cleanup(request_fields_free) struct request_fields fields = request_fields_of(own, place);
    if (check_known(request, fields.items, err) < 0)
        return -1;
    if (json_check(request, fields.items, err) < 0) {
        err->usage = true;
        return -1;
    }
    settings_each (row, place) {
        const cJSON *value = setting_find(request, setting_request_key(row));
        if (row->revision && value && !is_plain_revision(value->valuestring))
            return error_usage(err, "%s must be a branch, a tag or a commit's id", value->string);
    }
    return 0;
}
