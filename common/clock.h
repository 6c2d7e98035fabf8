/* Time, in milliseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* For intervals and deadlines. */
int64_t clock_steady_ms(void);
/* Since 1970. */
int64_t clock_wall_ms(void);
/* What is left until a steady-clock deadline, as a timeout for poll. */
int clock_until(int64_t deadline_ms);

/* For the times of files. */
bool clock_is_later(struct timespec one, struct timespec other);

/* A wall time in RFC 3339, UTC. The caller frees it. */
char *clock_text(int64_t wall_ms);
