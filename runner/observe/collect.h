/* What the two halves of reading a job's tests agree on.
 *
 * The first request names the reports, and its answer says whether the log is wanted. Requests with
 * blocks of the log may follow. The last is answered with the tests, in parts, and then
 * with how their runners ended. */
#pragma once

#define MOST_TESTS 1000000

enum collect_request {
    COLLECT_REPORTS,
    COLLECT_LOG,
    COLLECT_END,
};
