/* Strict JSON over cJSON, which nothing else calls to parse, print or look up a key.
 * Whoever holds a tree's root owns it; getters return pointers into the tree. */
#pragma once

#include <cjson/cJSON.h>
#include <stdint.h>
#include <stdio.h>

#include "common/buffer.h"
#include "common/error.h"
#include "common/text.h"

#define JSON_MAX_DEPTH 64
#define auto_json cleanup(json_free)
#define json_each(item, list) for (cJSON * (item) = json_first(list); (item); (item) = (item)->next)

enum json_text {
    JSON_EXACT, /* \u0000 or half a surrogate pair is an error: a C string cannot hold them */
    JSON_LOSSY, /* they become U+FFFD. For a program's output, quoted in an event or a result */
};

/* Refuses, with line and column, all that RFC 8259 does, and repeated keys. Skips a BOM. */
cJSON *json_parse(const char *text, size_t length, enum json_text mode, struct error *err);
/* The same, but an object may repeat a key. For a reader that looks at every member. */
cJSON *json_parse_with_repeats(const char *text, size_t length, enum json_text mode,
                               struct error *err);

/* Appends valid UTF-8 that is safe on a terminal and in a CI log, whatever the strings hold. */
void json_print(struct buffer *out, const cJSON *value, bool indented);
/* Writes an indented value and a newline. */
void json_show(FILE *stream, const cJSON *value);

/* Between our own programs and to the store: paths that are not UTF-8 come back byte for byte. */
char *json_pack(const cJSON *value);
cJSON *json_unpack(const char *text, struct error *err);

void json_free(cJSON **value);

/* Lookups take NULL for an object, and treat null like an absent key. */
cJSON *json_get(const cJSON *object, const char *key);
cJSON *json_first(const cJSON *list);
size_t json_count(const cJSON *list);
const char *json_text(const cJSON *object, const char *key, const char *fallback);
/* A copy of a string, or NULL. */
char *json_copy_text(const cJSON *object, const char *key);
int64_t json_integer(const cJSON *object, const char *key, int64_t fallback);
bool json_flag(const cJSON *object, const char *key);
/* Appends the strings in a list. */
void json_strings(const cJSON *object, const char *key, struct strings *out);

enum json_kind {
    JSON_STRING,
    JSON_INTEGER,
    JSON_NUMBER,
    JSON_BOOLEAN,
    JSON_OBJECT,
    JSON_LIST,
    JSON_STRING_LIST,
};

/* One row of a table that describes an object. The table ends with a zeroed row. */
struct json_field {
    const char *key;
    enum json_kind kind;
    bool optional;
    const char *const *choices;      /* for a string: the values allowed, NULL-terminated */
    const struct json_field *fields; /* for an object, or for each object in a list */
};

/* Checks an object against a table, naming the path of the first fault. Ignores other keys. */
int json_check(const cJSON *object, const struct json_field *fields, struct error *err);

/* Setters replace a key that exists. json_set and json_append take over `value` and return it. */
NEVER_NULL cJSON *json_object(void);
NEVER_NULL cJSON *json_list(void);
NEVER_NULL cJSON *json_string(const char *text); /* null for NULL */
NEVER_NULL cJSON *json_copy(const cJSON *value); /* null for NULL */
cJSON *json_set(cJSON *object, const char *key, cJSON *value);
cJSON *json_append(cJSON *list, cJSON *value);
void json_set_text(cJSON *object, const char *key, const char *text);
void json_set_integer(cJSON *object, const char *key, int64_t value);
void json_set_number(cJSON *object, const char *key, double value);
void json_set_flag(cJSON *object, const char *key, bool value);
void json_set_strings(cJSON *object, const char *key, const struct strings *list);
