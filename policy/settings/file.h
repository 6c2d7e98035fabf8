/* A policy file: TOML whose keys are the names of settings. Its text is parsed into entries, which
 * the inspector can do, and the entries are then read through the table, as flags are.
 * Each struct owns its members, and an error about the file starts with its line. */
#pragma once

#include "common/buffer.h"
#include "policy/settings.h"

#define POLICY_LIMIT (256 * KIB)

enum policy_kind {
    POLICY_STRING,
    POLICY_BARE,  /* with no quotes, as a number or a boolean is */
    POLICY_LIST,  /* of strings */
    POLICY_TABLE, /* of scalars, each as NAME=VALUE */
    POLICY_OTHER,
};

struct policy_entry {
    char *key;
    int64_t line;
    enum policy_kind kind;
    struct strings values; /* just one for a scalar */
};

struct policy_entries {
    struct policy_entry *items;
    size_t count;
};

/* file_parse.c: takes UTF-8, or UTF-16 with a byte-order mark. */
int policy_parse(const struct buffer *bytes, struct policy_entries *entries, struct error *err);
void policy_entries_free(struct policy_entries *entries);

struct policy_values {
    struct settings settings;
    struct strings named; /* the settings that the file has, even as false or [] */
};

/* Which of a file's settings are wanted. The others are only checked. */
struct policy_scope {
    unsigned places, except;
    const char *directory; /* the file's, for relative paths; NULL if it has none on the host */
};

/* file_values.c: fills in a zeroed struct. */
int policy_interpret(const struct policy_entries *entries, struct policy_scope scope,
                     struct policy_values *values, struct error *err);
void policy_values_free(struct policy_values *values);
/* The setting that a key names, or NULL. */
const struct setting *policy_setting_of(const char *key);
/* Whether --policy was given REF:PATH. No file is asked, as a commit could supply one so named. */
bool policy_names_commit(const char *typed);

/* file_print.c: appends a project's settings as a file that reads back to the same. */
int policy_print(const struct settings *settings, struct buffer *out, struct error *err);
/* Appends a setting's value as a flag would take it, with nothing rounded: one for each entry. */
void setting_spell(const struct setting *row, const struct settings *settings,
                   struct strings *values);
