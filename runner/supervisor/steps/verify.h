/* Re-verification: the pin, or else the worker's own commands, as a check of the captured tree. */
#pragma once

#include "runner/supervisor/steps/worker.h"

void verify(struct site *site, const struct work *work);
/* For a caste that has no such step: says in the record that there was nothing to verify. */
void verify_nothing(struct record *record, const struct work *work);
