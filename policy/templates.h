/* The text of templates: matching instructions, naming, and parameters. Results are the caller's
 * to free. */
#pragma once

#include "common/error.h"
#include "common/text.h"

/* Whether `instructions` ask for much the same as a template's text, which may hold {{NAME}}. */
bool template_matches(const char *text, const char *instructions);

/* A short name such as "update-the-lock-file". It always passes template_check_name. */
char *template_name_for(const char *instructions);
int template_check_name(const char *name, struct error *err);

/* Appends the name of each {{NAME}} in `text`, once. */
void template_parameters(const char *text, struct strings *names);
/* Replaces each {{NAME}} from a list of NAME=VALUE. One that is missing, unknown, repeated or
 * malformed is a usage error, and so is a result that is too long for a task. */
char *template_fill(const char *text, const struct strings *parameters, struct error *err);
