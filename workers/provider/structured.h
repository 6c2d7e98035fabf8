/* Replies in JSON. They need no tool calling, so small local models can give them too. */
#pragma once

#include "workers/provider/provider.h"

/* Judges a reply, an object. The model is shown the error, so it should say what to change. */
typedef int reply_check(cJSON *reply, struct error *err);

/* Gives an object that `check` accepts, for the caller to free. A model whose reply is not one
 * is told why, and is asked once more. */
cJSON *provider_ask_json(struct provider *provider, const struct prompt *prompt, reply_check *check,
                         struct error *err);

/* The object in a reply, for the caller to free. Where no schema is enforced, models think aloud
 * first, and add prose or a code fence. */
cJSON *provider_find_object(const char *text, struct error *err);

/* A new JSON Schema for an object with just these fields. */
cJSON *schema_of(const struct json_field *fields);
/* The part of such a schema for one of its fields. */
cJSON *schema_field(const cJSON *schema, const char *key);
