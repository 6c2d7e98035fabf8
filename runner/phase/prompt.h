/* A phase's prompt: the skill, its context, and how to reply. */
#pragma once

#include "runner/readers/skill.h"
#include "runner/supervisor/run.h"

/* The repository's decision script, if it has one, runs as a stage of `run`. */
int prompt_build(struct run *run, const struct skill *skill, struct buffer *prompt,
                 struct error *err);
