/* `skep review --check` */
#pragma once

#include "runner/record/record.h"

/* Shows what has become of a run's evidence. Gives the exit status, which is 0 if it is intact. */
int check_show(const struct record *record, bool json, struct error *err);
