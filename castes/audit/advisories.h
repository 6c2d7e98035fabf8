/* Reading advisories from files. Name the packages with advisories_want first. */
#pragma once

#include "policy/advisories.h"

/* Reads an OSV file, a zip of such files, a {"name": "lowest safe version"} map, or a folder of
 * any of these. A damaged file is an error, and so is finding no usable advisory at all. */
int advisories_load(struct advisories *advisories, const char *path, struct error *err);
