/* The conditions in Cargo's settings, such as cfg(all(unix, target_arch = "arm")). */
#pragma once

#include "common/text.h"

/* `facts` are the lines of `rustc --print cfg`. Backslashes are passed over, so the condition may
 * be spelled as in a TOML string. */
bool cargo_cfg_holds(const char *condition, const struct strings *facts);
