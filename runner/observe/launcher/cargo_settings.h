/* Cargo's settings, from its variables and its files, as seen from the working directory. */
#pragma once

#include "common/formats/tree.h"
#include "common/text.h"

struct cargo_file {
    char *base; /* what a relative path in it starts from */
    struct tree tree;
};

/* The nearest first. */
struct cargo_settings {
    struct cargo_file *items;
    size_t count;
    bool unclear; /* we may not have read them as Cargo will */
};

#define auto_cargo_settings cleanup(cargo_settings_free)

void cargo_settings_load(struct cargo_settings *settings);
void cargo_settings_free(struct cargo_settings *settings);

/* The variable for a key such as {"build", "target", NULL}. The caller frees it. */
char *cargo_variable(const char *const *key);
/* Appends a value's words. The second makes the first word absolute, if it is a path. */
void cargo_words(struct cargo_settings *settings, const char *const *key, struct strings *words);
void cargo_command(struct cargo_settings *settings, const char *const *key, struct strings *words);
/* The command that runs the programs of a target, if any. `toolchain` is "+NAME", or NULL. */
void cargo_runner(struct cargo_settings *settings, const char *toolchain, const char *triple,
                  struct strings *words);
