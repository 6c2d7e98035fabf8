/* What each ecosystem's conventions make of a path. */
#pragma once

#include "policy/harness/files.h"

enum purpose {
    FOR_SOURCE,
    FOR_TESTS,
    FOR_HARNESS,
};

enum purpose conventions_judge(const struct harness_question *question, const char *path);

/* Whether a runner would pick up a file of this name. */
bool conventions_test_name(const char *name);
bool conventions_document(const char *name);
/* Whether a text looks as if it defined or served tests. */
bool conventions_test_text(const char *text);
/* Whether Python, importing from `root`, would find a new file in place of a module that a runner
 * needs; or, if `first`, of one that it needs to start. */
bool conventions_shadows_module(const struct harness_question *question, const char *root,
                                bool first, const char *path);
