/* The terms by which text is searched: its words, with case, accents and endings evened out. No
 * locale is consulted, so that the same text gives the same terms on every machine. */
#pragma once

#include "common/text.h"

/* Appends them in order, with repeats. Chinese, Japanese, Korean and Thai, in which words cannot
 * be told apart without a dictionary, give each pair of neighbouring characters. */
void terms_split(const char *text, struct strings *terms);
/* The same for a question: sorted, and without repeats or words such as "what" and "the". */
void terms_of_question(const char *question, struct strings *terms);
