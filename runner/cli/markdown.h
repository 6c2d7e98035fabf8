/* A record as Markdown on standard output, for a CI page or the body of a pull request. */
#pragma once

#include "runner/record/record.h"

/* Writes less than 64 KiB, which is what GitHub takes for a body. */
int markdown_show(const struct record *record, struct error *err);
