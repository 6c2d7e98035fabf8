/* Dividing a file by its chosen sections. */
#pragma once

#include "common/formats/sections.h"
#include "policy/harness.h"

/* Sets `source`, `only_adds` and both versions. Gives whether the chosen sections differ. */
bool divide_sections(const struct change *change, const struct sections *old,
                     const struct sections *new, struct division *division);

/* Whether two texts have the same bytes, but for those in `ignored`. */
bool texts_agree(const char *one, const char *other, const char *ignored);
