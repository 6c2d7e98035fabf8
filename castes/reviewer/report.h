/* Writing a review down. `paths` are those of the diff. */
#pragma once

#include "castes/reviewer/review.h"
#include "workers/kit/work.h"

/* One line, for the caller to free. */
char *review_headline(const struct review *review, const struct strings *paths);
/* Attaches review.md and review.json. */
int review_attach(const struct review *review, const struct strings *paths, struct work *work,
                  struct error *err);
