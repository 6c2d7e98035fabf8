/* A check's result as JSON, for the evidence and the cache. */
#pragma once

#include "common/json.h"
#include "policy/verdict.h"

/* The caller frees it. */
cJSON *result_to_json(const struct check_result *result, bool with_output);
/* Fills a zeroed struct; or leaves it so, and gives false. */
bool result_from_json(const cJSON *json, struct check_result *result);
