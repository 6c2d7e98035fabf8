/* Making what a test runner said fit to store and to show. Each result is masked, is UTF-8 that a
 * terminal would only draw, and is the caller's to free. */
#pragma once

#include "common/text.h"

#define LONGEST_TEST_NAME KIB
#define LONGEST_TEST_OUTPUT (4 * KIB)

/* One line. A name that must be cut ends in a hash of the whole, so that it stays unlike others. */
NEVER_NULL char *clean_test_name(const struct strings *secrets, const char *name);
/* Without colours. If it is too long, its middle is left out. */
NEVER_NULL char *clean_test_output(const struct strings *secrets, const char *output);

/* At most `longest` bytes, from both ends of a text: runners put the cause at one or the other. */
NEVER_NULL char *cut_middle(const char *text, size_t longest);
