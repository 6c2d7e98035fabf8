/* An audit's findings in words. The caller frees each text. */
#pragma once

#include "common/json.h"

NEVER_NULL char *audit_summary(const cJSON *report);
/* One entry of "bumps" or of "left", on a line. */
NEVER_NULL char *audit_line(const cJSON *entry);
void audit_markdown(struct buffer *out, const cJSON *report);
