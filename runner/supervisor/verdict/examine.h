/* Running the checks that the verdict on the site's tree needs. */
#pragma once

#include "runner/supervisor/verdict/base.h"

/* Judges the tree, and writes what was found in the record. `commands` are the pin, unless there is
 * none. If the job itself was the first check of the change, `first` is its result, and is taken.
 */
void examine(struct site *site, struct base_check *base, const struct strings *commands,
             struct check_result *first);
