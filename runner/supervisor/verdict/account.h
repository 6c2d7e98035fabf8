/* Putting the verdict in the record: its outcome, its tests, and the flags that it settles. */
#pragma once

#include "policy/verdict.h"
#include "runner/supervisor/stage/site.h"

/* Such as "old-tests" or "change-2". `index` counts the earlier runs. The caller frees it. */
char *account_check_name(enum check_kind kind, size_t index);

void account_write(struct site *site, const struct checks *checks, const struct strings *commands);
