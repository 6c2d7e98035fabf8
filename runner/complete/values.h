/* The values that an option or operand can take, printed as `skep complete` answers. */
#pragma once

#include "common/error.h"

struct slot {
    const char *command;
    const char *action; /* "" for none */
    const char *option; /* with its dashes; "" for an operand */
    const char *name;   /* in the help, such as REPO */
    const char *about;  /* the option's help */
    const char *typed;
};

/* Prints one candidate, if it starts with what was typed. */
void value_offer(const char *typed, const char *word, const char *about);
/* "files" or "directories" if the shell should find them, else "words". */
const char *values_kind(const struct slot *slot);
int values_offer(const struct slot *slot, struct error *err);
