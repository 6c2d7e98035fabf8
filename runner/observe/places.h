/* Where a job finds the observers, and where they report. */
#pragma once

#include "common/places.h"

#define JOB_OBSERVERS JOB_ROOT "/observers"
#define JOB_LAUNCHER JOB_OBSERVERS "/skep-observe"
#define JOB_REPORTS JOB_ROOT "/reports"

/* The host's name for JOB_REPORTS, in the workspace's folder. */
#define REPORTS_FOLDER "reports"
