/* The source files of one of Cargo's test programs. */
#pragma once

#include "common/text.h"

/* Appends them as absolute paths, the crate's root first; or nothing, if they are not known. */
void cargo_sources_of(const char *program, struct strings *sources);
/* The one that holds a test such as "parse::tests::empty", or NULL if there are none. */
const char *cargo_source_for(const struct strings *sources, const char *test);
/* Cargo names a file from the top of its workspace, which is at or above the package. */
char *cargo_source_path(const char *file);
