/* Looking at the files of a tree. A `char *` result is the caller's to free. */
#pragma once

#include "policy/harness.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

#define MODE_FOLDER 0040000
#define MODE_EXECUTABLE 0100755
#define MODE_LINK 0120000

unsigned files_mode(const struct file_tree *tree, const char *path);
bool files_has(const struct file_tree *tree, const char *folder, const char *name);
bool mode_is_file(unsigned mode);
/* "" unless it is a file or a link that can be read. */
char *files_text(const struct file_tree *tree, const char *path);

/* Appends the paths that a pattern from the top matches, or as many as is cheap. */
void files_glob(const struct file_tree *tree, const char *pattern, struct strings *paths);
/* Where a path leads, or NULL if that is out of the tree. `links` gains those on the way. */
char *files_resolve(const struct file_tree *tree, const char *path, struct strings *links);
/* `name` from `folder`, as a path from the top: "" for the top, NULL for one outside. */
char *files_join(const char *folder, const char *name);

/* Whether a name matches one of some patterns. Case counts only in a pattern that has a capital. */
bool name_among(const char *name, const char *const *patterns);
/* Whether one of the words that make up a name does, as "tests" in run_tests.sh. */
bool name_has_word(const char *name, const char *const *patterns);
/* Whether a text has one of some phrases, from the start of a word. One that ends in a letter must
 * also end a word, unless a "*" follows. */
bool text_mentions(const char *text, const char *const *phrases);
