/* Telling a failure of the inspector itself from its refusal of what it was asked to read. */
#pragma once

#include "common/error.h"

/* Whether it could not start, crashed, passed a limit or gave a malformed answer. This outlasts
 * error_context and error_fix. */
bool inspector_failed(const struct error *err);
/* Makes an error that is set into such a one, and is -1. */
int inspector_blame(struct error *err);
