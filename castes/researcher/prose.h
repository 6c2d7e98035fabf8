/* Untrusted text, reduced to what a reader can see. */
#pragma once

/* One line of valid UTF-8, for the caller to free: white space becomes single spaces between
 * words, and control, bidirectional and other invisible characters are left out. */
char *prose_line(const char *text);
