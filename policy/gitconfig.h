/* Deciding what a job may see of a checkout's git configuration. */
#pragma once

#include "common/buffer.h"

/* Appends a configuration that holds only the settings of `text` which describe the repository
 * and cannot hold a credential. Returns whether anything was left out or changed. */
bool gitconfig_without_credentials(const char *text, size_t length, struct buffer *out);
