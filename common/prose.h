/* Untrusted text, reduced to what a reader can see. */
#pragma once

#include <stdint.h>

/* One line of valid UTF-8, for the caller to free: white space becomes single spaces between
 * words, and control, bidirectional and other invisible characters are left out. */
char *prose_line(const char *text);
/* A character without its case or accent. No locale is consulted. */
uint32_t prose_fold(uint32_t character);
