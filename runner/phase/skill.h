/* Naming a skill. */
#pragma once

#include "common/error.h"

/* The skill's folder below SPEC_FOLDER, from any usual way to type it. The caller frees it. */
char *skill_name(const char *typed, struct error *err);
