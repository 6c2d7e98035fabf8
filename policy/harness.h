/* Telling a change's tests and harness from its source. The harness is whatever decides which tests
 * run and how. What the base has is judged by the base's content alone. */
#pragma once

#include "common/buffer.h"
#include "policy/risk.h"

enum listing {
    LIST_ALL,
    LIST_LINKS,
    LIST_FOLDERS,
};

/* A tree of files. A path is from its top, and leads through no link. */
struct file_tree {
    void *context;
    /* Git's mode, or 0 where the path is absent. */
    unsigned (*mode)(void *context, const char *path);
    /* Appends a file's content or a link's target. False if that cannot be had. */
    bool (*read)(void *context, const char *path, struct buffer *content);
    /* Appends the names in a folder. */
    void (*list)(void *context, const char *folder, enum listing listing, struct strings *names);
};

/* It borrows its pointers, and none is NULL but the pin's. */
struct harness_question {
    struct file_tree base, change;
    const struct strings *changed; /* the paths of the files that differ, sorted */
    struct pin pin;
    const struct strings *patterns;   /* from --test-path */
    const struct strings *test_files; /* that the base's tests were seen to be in, sorted */
};

/* What one of the two mixed trees has at a changed path. */
struct version {
    enum {
        VERSION_OF_SOURCE, /* as on the side that gives the tree its source */
        VERSION_OF_TESTS,  /* as on the side that gives it its tests */
        VERSION_SPLICED,
    } from;
    struct buffer text; /* if it is spliced */
};

/* What a change alters in one file. At least one of the first three is true. */
struct division {
    bool tests, harness, source;
    bool reached;   /* the pin leads to it */
    bool only_adds; /* every test that the base had in it is as it was */
    struct version old_tests, new_tests;
};

/* One for each changed path, in the same order. It owns its items. */
struct divisions {
    struct division *items;
    size_t count;
};

#define auto_divisions cleanup(divisions_free)

void harness_divide(const struct harness_question *question, struct divisions *divisions);
void divisions_free(struct divisions *divisions);
