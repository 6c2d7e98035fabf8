/* The name that a decision is recorded under. */
#pragma once

/* `given`, or the user's name if that is NULL or empty. The caller frees it. */
char *actor_name(const char *given);
