#include "common/shape.h"

#include <string.h>

#include "common/contract/task.h"
#include "common/mask.h"

/* Any struct that array_add can grow. */
struct array {
    char *items;
    size_t count;
};

/* Through memcpy, since the members' own types are not these. */
static void *load_pointer(const void *place)
{
    void *pointer;
    memcpy(&pointer, place, sizeof(pointer));
    return pointer;
}

static struct array load_array(const void *place)
{
    struct array array;
    memcpy(&array, place, sizeof(array));
    return array;
}

static cJSON *write_opaque(const char *packed)
{
    auto_error struct error invalid = {0};
    cJSON *value = packed ? json_unpack(packed, &invalid) : NULL;
    return value ? value : json_string(NULL);
}

static cJSON *write_strings(const struct strings *strings)
{
    cJSON *list = json_list();
    strings_each (text, strings)
        json_append(list, json_string(text));
    return list;
}

static cJSON *write_array(const struct shape *shape, struct array array,
                          const struct strings *secrets)
{
    cJSON *list = json_list();
    for (size_t i = 0; i < array.count; i++)
        json_append(list, shape_write(shape, array.items + i * shape->size, secrets));
    return list;
}

static cJSON *write_member(const struct member *member, const void *place,
                           const struct strings *secrets)
{
    const struct figure *figure = place;
    switch (member->type) {
    case MEMBER_TEXT:
        return json_string(load_pointer(place));
    case MEMBER_OPAQUE:
        return write_opaque(load_pointer(place));
    case MEMBER_FLAG:
    case MEMBER_PRESENCE:
        return must(cJSON_CreateBool(*(const bool *)place));
    case MEMBER_INTEGER:
        return must(cJSON_CreateNumber((double)*(const int64_t *)place));
    case MEMBER_FIGURE:
        return figure->known ? must(cJSON_CreateNumber(figure->value)) : json_string(NULL);
    case MEMBER_CHOICE:
        return json_string(member->name_of(*(const int *)place));
    case MEMBER_STRINGS:
        return write_strings(place);
    case MEMBER_COMMANDS:
        return commands_to_json(place);
    case MEMBER_STRUCT:
        return shape_write(member->shape, place, secrets);
    case MEMBER_POINTER:
        return load_pointer(place) ? shape_write(member->shape, load_pointer(place), secrets)
                                   : json_string(NULL);
    case MEMBER_ARRAY:
        return write_array(member->shape, load_array(place), secrets);
    }
    return json_string(NULL);
}

cJSON *shape_write(const struct shape *shape, const void *object, const struct strings *secrets)
{
    cJSON *json = json_object();
    for (const struct member *member = shape->members; member->key; member++) {
        if (member->type == MEMBER_PRESENCE || (member->present && !member->present(object)))
            continue;
        auto_json cJSON *value =
            write_member(member, (const char *)object + member->offset, secrets);
        if (member->masked && secrets)
            mask_json(secrets, value);
        if (!member->optional || !(cJSON_IsNull(value) || cJSON_IsFalse(value)))
            json_set(json, member->key, take(value));
    }
    return json;
}

static int read_choice(const struct member *member, const char *name)
{
    for (int value = 1; member->name_of(value); value++) {
        if (text_is(name, member->name_of(value)))
            return value;
    }
    return 0;
}

static void read_array(const struct shape *shape, const cJSON *list, void *place)
{
    struct array array = {0};
    json_each (item, cJSON_IsArray(list) ? list : NULL) {
        array.items = grow(array.items, array.count, shape->size);
        shape_read(shape, item, array.items + array.count++ * shape->size);
    }
    memcpy(place, &array, sizeof(array));
}

static void read_member(const struct member *member, const cJSON *json, void *place)
{
    const cJSON *value = json_get(json, member->key);
    void *target;
    switch (member->type) {
    case MEMBER_TEXT:
        *(char **)place = json_copy_text(json, member->key);
        break;
    case MEMBER_OPAQUE:
        *(char **)place = value ? json_pack(value) : NULL;
        break;
    case MEMBER_FLAG:
        *(bool *)place = cJSON_IsTrue(value);
        break;
    case MEMBER_PRESENCE:
        *(bool *)place = cJSON_GetObjectItemCaseSensitive(json, member->key) != NULL;
        break;
    case MEMBER_INTEGER:
        *(int64_t *)place = json_integer(json, member->key, 0);
        break;
    case MEMBER_FIGURE:
        if (value && cJSON_IsNumber(value))
            *(struct figure *)place = (struct figure){true, value->valuedouble};
        break;
    case MEMBER_CHOICE:
        *(int *)place = read_choice(member, json_text(json, member->key, NULL));
        break;
    case MEMBER_STRINGS:
        json_strings(json, member->key, place);
        break;
    case MEMBER_COMMANDS:
        commands_from_json(value, place);
        break;
    case MEMBER_STRUCT:
        shape_read(member->shape, value, place);
        break;
    case MEMBER_POINTER:
        target = shape_read_new(member->shape, value);
        memcpy(place, &target, sizeof(target));
        break;
    case MEMBER_ARRAY:
        read_array(member->shape, value, place);
        break;
    }
}

void shape_read(const struct shape *shape, const cJSON *json, void *object)
{
    for (const struct member *member = shape->members; member->key; member++)
        read_member(member, json, (char *)object + member->offset);
}

void *shape_read_new(const struct shape *shape, const cJSON *json)
{
    if (!cJSON_IsObject(json))
        return NULL;
    void *object = allocate(1, shape->size);
    shape_read(shape, json, object);
    return object;
}

void shape_copy(const struct shape *shape, const void *from, void *to)
{
    auto_json cJSON *json = shape_write(shape, from, NULL);
    shape_read(shape, json, to);
}

void *shape_copy_new(const struct shape *shape, const void *from)
{
    auto_json cJSON *json = from ? shape_write(shape, from, NULL) : NULL;
    return shape_read_new(shape, json);
}

static void clear_array(const struct shape *shape, void *place)
{
    struct array array = load_array(place);
    for (size_t i = 0; i < array.count; i++)
        shape_clear(shape, array.items + i * shape->size);
    free_at(&array.items);
    memset(place, 0, sizeof(array));
}

void shape_clear(const struct shape *shape, void *object)
{
    for (const struct member *member = shape->members; member->key; member++) {
        void *place = (char *)object + member->offset;
        if (member->type == MEMBER_TEXT || member->type == MEMBER_OPAQUE)
            free_at(place);
        else if (member->type == MEMBER_STRINGS || member->type == MEMBER_COMMANDS)
            strings_free(place);
        else if (member->type == MEMBER_STRUCT)
            shape_clear(member->shape, place);
        else if (member->type == MEMBER_POINTER)
            shape_free(member->shape, place);
        else if (member->type == MEMBER_ARRAY)
            clear_array(member->shape, place);
    }
}

void shape_free(const struct shape *shape, void *pointer_address)
{
    if (load_pointer(pointer_address))
        shape_clear(shape, load_pointer(pointer_address));
    free_at(pointer_address);
}
