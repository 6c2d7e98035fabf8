/* What --carry names: an ignored directory that really lies in the checkout. */
#pragma once

#include "runner/workspace/repository/repository.h"

/* Checks the directories that the operator typed, and spells them from the top. */
int carry_check(struct strings *paths, const struct repository *repository, struct error *err);
