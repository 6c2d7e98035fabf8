/* Light stemming: enough that "retry", "retries" and "retrying" meet. */
#pragma once

/* Shortens a lower-case word in place. The result need not be a word. */
void stem(char *word);
