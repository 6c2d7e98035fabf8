/* Settings as JSON: in the store, in request.json, and between our own programs. */
#include <string.h>

#include "policy/settings.h"

/* The object that holds a key, and in `name` the key's last part. */
static cJSON *find_holder(const cJSON *object, const char *key, const char **name)
{
    const char *dot = strchr(key, '.');
    auto_free char *group = dot ? copy_span(key, (size_t)(dot - key)) : NULL;
    *name = dot ? dot + 1 : key;
    return dot ? json_get(object, group) : (cJSON *)object;
}

static cJSON *make_holder(cJSON *object, const char *key, const char **name)
{
    cJSON *holder = find_holder(object, key, name);
    auto_free char *group = copy_span(key, strcspn(key, "."));
    return holder ? holder : json_set(object, group, json_object());
}

void settings_to_json(const struct settings *settings, unsigned places, cJSON *object)
{
    settings_each (row, places) {
        const void *member = setting_member(row, settings);
        const char *name;
        if (row->omitted && !setting_is_given(row, settings))
            continue;
        cJSON *holder = make_holder(object, row->key, &name);
        if (row->type == SETTING_FLAG)
            json_set_flag(holder, name, *(const bool *)member);
        else if (row->type == SETTING_TEXT)
            json_set_text(holder, name, *(char *const *)member);
        else if (row->type == SETTING_LIST)
            json_set_strings(holder, name, member);
        else
            json_set_integer(holder, name, *(const int64_t *)member);
    }
}

const cJSON *setting_find(const cJSON *object, const char *key)
{
    const char *name;
    const cJSON *holder = find_holder(object, key, &name);
    return json_get(holder, name);
}

void setting_read(const struct setting *row, struct settings *settings, const cJSON *object,
                  const char *key)
{
    void *member = setting_member(row, settings);
    const char *name;
    const cJSON *holder = find_holder(object, key, &name);
    if (!json_get(holder, name))
        return;
    if (row->type == SETTING_FLAG) {
        *(bool *)member = json_flag(holder, name);
    } else if (row->type == SETTING_TEXT) {
        replace_text(member, json_copy_text(holder, name));
    } else if (row->type == SETTING_LIST) {
        strings_free(member);
        json_strings(holder, name, member);
    } else {
        *(int64_t *)member = json_integer(holder, name, *(int64_t *)member);
    }
}

void settings_from_json(struct settings *settings, unsigned places, const cJSON *object)
{
    settings_each (row, places)
        setting_read(row, settings, object, row->key);
}
