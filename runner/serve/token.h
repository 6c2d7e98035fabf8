/* The file that holds the API's token. */
#pragma once

#include "common/digest.h"
#include "common/error.h"

/* Makes the file, with a random token, if it is not there. Only the digest stays in memory. */
int token_load(const char *path, struct digest *token, struct error *err);
