/* Where in its text a JSON value stood, for an error message. */
#pragma once

#include "common/json.h"

/* The line, from 1, of a value within `root`, which json_parse made of `text`. */
size_t json_line(const char *text, size_t length, const cJSON *root, const cJSON *value);
