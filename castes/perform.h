/* The code behind each caste. work.h says what such a function returns. */
#pragma once

#include "workers/kit/work.h"

int audit_perform(struct work *work, struct error *err);
int coding_perform(struct work *work, struct error *err);
int coding_web_perform(struct work *work, struct error *err);
int curator_perform(struct work *work, struct error *err);
int document_perform(struct work *work, struct error *err);
int researcher_perform(struct work *work, struct error *err);
int reviewer_perform(struct work *work, struct error *err);
int script_perform(struct work *work, struct error *err);
int verifier_perform(struct work *work, struct error *err);

/* What AUDIT_BUMP_OPTION starts. Gives the exit status. */
int audit_bump_main(const char *out);
