/* Learning which tests a pin ran, and how each ended.
 *
 * The job starts through the launcher (launcher/), which switches on the observers (observers/).
 * They run inside the test runners, and write to JOB_REPORTS. Once the job is gone, the inspector
 * reads that folder (inspected/).
 *
 * An observer reports only the outermost runner, as a test may run others on samples that are meant
 * to fail. So it sets SKEP_IN_TEST for all that its runner starts, and is silent if that is set. */
#pragma once

#include "policy/tests.h"
#include "runner/readers/reading.h"
#include "runner/workspace/job/workspace.h"

/* Fill in the first group of members, which it borrows, and leave the rest zeroed. */
struct observation {
    const struct reading *reading;
    const struct strings *report_patterns; /* --test-report */
    const char *directory; /* where the pin runs, from the top of the repository; "" for the top */

    char *reports;         /* the host's path of JOB_REPORTS, which goes with the workspace */
    struct timespec began; /* a report that is no newer came with the tree */
    /* Each carried directory, from the top of the repository, and where the job's writes to it go.
     */
    struct strings carried, carried_writes;
};

#define auto_observation cleanup(observation_free)

/* Once the job has its command, grants and environment. It may be repeated for another workspace.
 */
int observation_attach(struct observation *observation, const struct workspace *workspace,
                       struct job *job, struct error *err);
/* Once the job is gone. `log` has its whole masked output. Fills a zeroed `tests`, and settles it;
 * it stays empty if no runner reported. */
int observation_collect(const struct observation *observation, const struct workspace *workspace,
                        int log, struct tests *tests, struct error *err);
void observation_free(struct observation *observation);
