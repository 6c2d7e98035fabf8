/* Re-verification: judging the captured tree in new sandboxes. */
#pragma once

#include "runner/supervisor/steps/worker.h"
#include "runner/supervisor/verdict/base.h"

/* Before the worker: starts on the base's tests, if the verdict may come to need them. */
void verify_begin(struct site *site, struct base_check *base);
void verify(struct site *site, struct base_check *base, struct work *work);
/* In place of that, for a caste that gives no patch. */
void verify_nothing(struct record *record, const struct work *work);
