/* What checking a schema and applying it share. Each `char *` is the caller's to free. */
#pragma once

#include "common/formats/schema.h"

/* Unlike json_get, this tells null from an absent key. */
const cJSON *schema_member(const cJSON *object, const char *key);
/* The path of an object's member. */
char *schema_path(const char *path, const char *key);
/* What a local reference such as "#/$defs/item" points to, or NULL. */
const cJSON *schema_resolve(const cJSON *root, const char *reference);

/* Gives 1 if the value has the type, 0 if not, and -1 if there is no such type. */
int schema_has_type(const cJSON *value, const char *type);

/* Gives 1 if the pattern is found in the text, 0 if not, and -1 if it is invalid or too costly.
 * `deadline_ms` is on the steady clock. */
int schema_search(const char *pattern, const char *text, int64_t deadline_ms, struct error *err);
/* The pattern that stands for a `format`, or NULL. */
const char *schema_format_pattern(const char *name);
