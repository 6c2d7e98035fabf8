/* Identifiers of tasks, traces and events. */
#pragma once

/* A new UUIDv7, which the caller frees. Ids sort by the millisecond in which they were made. */
char *id_new(void);

/* The random end of an id, which is what people type: its start is a time that runs share. */
const char *id_short(const char *id);
