/* The code behind each caste. work.h says what such a function returns. */
#pragma once

#include "workers/kit/work.h"

int coding_perform(struct work *work, struct error *err);
int coding_web_perform(struct work *work, struct error *err);
int researcher_perform(struct work *work, struct error *err);
int script_perform(struct work *work, struct error *err);
int verifier_perform(struct work *work, struct error *err);
