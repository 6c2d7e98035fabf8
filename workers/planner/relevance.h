/* Guessing which files a task is about. */
#pragma once

#include "common/text.h"

/* Puts the likeliest first: those that `topic` names or that are in `changed`, a sorted list; then
 * the repository's notes for agents; then those that share the topic's rarest words. */
void relevance_sort(struct strings *paths, const char *topic, const struct strings *changed);
