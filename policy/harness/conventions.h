/* What each ecosystem's conventions make of a path. */
#pragma once

#include "policy/harness/files.h"

enum purpose {
    FOR_SOURCE,
    FOR_TESTS,
    FOR_HARNESS,
};

/* The latest folders that were found to hold no tests, and to hold them. Start from a zeroed one.
 */
struct folder_memo {
    char *plain, *tests;
};

enum purpose conventions_judge(const struct harness_question *question, const char *path);
/* The same for many paths in order, whose folders are then searched only once. */
enum purpose conventions_judge_next(const struct harness_question *question, const char *path,
                                    struct folder_memo *memo);
void folder_memo_free(struct folder_memo *memo);

/* Whether a runner would pick up a file of this name. */
bool conventions_test_name(const char *name);
bool conventions_document(const char *name);
/* Whether a text looks as if it defined or served tests. */
bool conventions_test_text(const char *text);
/* Whether a file that a runner finds tests in is a part of the program all the same. */
bool conventions_program(const struct harness_question *question, const char *path);
/* Whether Python, importing from `root`, would find a new file in place of a module that a runner
 * needs; or, if `first`, of one that it needs to start. */
bool conventions_shadows_module(const struct harness_question *question, const char *root,
                                bool first, const char *path);
