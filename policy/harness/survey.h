/* What the base's pin, makefiles, scripts and runner settings lead to. They name the program under
 * test as well as the harness, so much depends on how a file is used. */
#pragma once

#include "common/formats/variables.h"
#include "policy/harness/conventions.h"
#include "policy/harness/readers.h"

/* From the weakest sign that a file is harness to the strongest. */
enum use {
    USE_MENTIONED, /* imported, or given to a command that we do not know */
    USE_EXAMINED,  /* run for its output */
    USE_CALLED,    /* run with arguments, or sourced */
    USE_BARE,      /* run for its exit status alone */
    USE_DECISIVE,  /* its exit status is the verdict */
    USE_LOADED,    /* by a runner */
};

struct mark {
    char *path; /* a file, a folder or a glob; the base need not have it */
    enum purpose purpose;
    bool by_pin;
    bool if_test; /* it covers only files that are new, or that look like tests */
};

/* It owns all but the question. */
struct survey {
    const struct harness_question *question;
    struct {
        struct mark *items;
        size_t count;
    } marks;
    struct strings import_roots; /* where Python looks before its own library */
    struct strings self_testing; /* sources that are run for the tests in them */
    bool runs_doctests;
    struct base_readers readers;

    bool by_pin;           /* what is being followed started from the pin */
    bool pin_runs_scripts; /* of a package.json */
    struct strings followed;
};

void survey_take(struct survey *survey, const struct harness_question *question);
void survey_free(struct survey *survey);

/* The rest is for the survey's own parts. */

/* Where some commands are written. It borrows its pointers. */
struct origin {
    const char *file;      /* NULL for the pin */
    const char *directory; /* that they start in */
    enum use most;         /* that they can make of a file */
    int depth;
};

void survey_mark(struct survey *survey, const char *path, enum purpose purpose, bool if_test);
/* Marks a file as harness, with the links that lead to it, and gives its text. */
char *survey_load(struct survey *survey, const char *path);
/* False if this was asked before, or the survey has grown too large. */
bool survey_first_visit(struct survey *survey, const struct origin *origin, const char *what);
/* The base's file that a word names, from the origin's directory or its file's; or NULL. */
char *survey_find(const struct survey *survey, const struct origin *origin, const char *word);
/* The same for what Python or Node would import. */
char *survey_find_module(const struct survey *survey, const struct origin *origin,
                         const char *word);
/* A word as a path from the top, whether or not the base has it; NULL if it is outside. */
char *survey_place(const struct origin *origin, const char *word);

/* scripts.c: marks and follows a file if it is harness. */
void survey_use(struct survey *survey, const struct origin *origin, const char *path, enum use use);
/* scripts.c: the files that any text names. Scripts among them get `use`. */
void survey_words(struct survey *survey, const struct origin *origin, const char *text,
                  enum use use);
/* commands.c */
void survey_commands(struct survey *survey, const struct origin *origin, const char *text);
/* tasks.c: these take the tool's arguments, which end in NULL. */
void survey_make(struct survey *survey, const struct origin *origin, char *const *arguments);
void survey_npm(struct survey *survey, const struct origin *origin, char *const *arguments);
/* settings.c: the set-up files and the patterns of tests that a runner's settings name. */
void survey_settings(struct survey *survey, const struct origin *origin, const char *text);
/* settings.c: a file or a module that a runner loads. */
void survey_hook(struct survey *survey, const struct origin *origin, const char *word);
