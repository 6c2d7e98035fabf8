/* What a note means: its class of memory, and whether another note says the same. */
#pragma once

#include "common/error.h"

#define NOTE_LIMIT (4 * KIB)

/* NULL-terminated, with what a job most needs to know first. */
extern const char *const memory_classes[];

/* A copy, trimmed and with plain line ends. The caller frees it. */
char *note_tidy(const char *text);
/* Refuses a tidied note that is empty or too long. The error never quotes it. */
int note_check(const char *note, struct error *err);

/* Equal for notes that differ only in case, spacing and punctuation. The caller frees it. */
char *note_key(const char *note);

/* Gives one of memory_classes, and the reason for the caller to free. */
const char *note_classify(const char *note, bool is_task, char **rationale);
