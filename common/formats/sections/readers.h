/* The reader of each format. Its text ends in a newline and has no NUL, and its root spans that. */
#pragma once

#include "common/formats/sections.h"

bool sections_read_json(struct section *root, const char *text);
bool sections_read_toml(struct section *root, const char *text);
bool sections_read_ini(struct section *root, const char *text);
bool sections_read_xml(struct section *root, const char *text);
bool sections_read_rust(struct section *root, const char *text);
bool sections_read_python(struct section *root, const char *text);

/* Adds a child that so far has none of its own. It takes over `key`. */
struct section *section_add(struct section *parent, char *key, size_t start, size_t end);
bool span_has(const char *start, const char *end, const char *part);

/* Appends JSON with a comma wherever one belongs, and nowhere else. */
void json_mend_commas(const char *text, struct buffer *out);
