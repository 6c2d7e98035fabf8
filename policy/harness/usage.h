/* Where a file's name misleads, what uses the file tells its purpose. */
#pragma once

#include "policy/harness/readers.h"

/* Whether a file of the base that looks like source is a fixture or a helper of its tests. */
bool usage_serves_tests(struct base_readers *base, const char *path);
/* Whether a new file that looks like a test or a fixture does no more than the source that names it
 * could have done by itself. */
bool usage_could_be_inline(struct base_readers *base, const char *path);
