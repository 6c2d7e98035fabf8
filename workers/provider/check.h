/* The one small call behind `skep provider test`. */
#pragma once

/* Says how it went, and gives the exit status. */
int provider_check(void);
