/* The formats in which test runners report, and where each is found. */
#pragma once

#include "common/error.h"
#include "policy/tests.h"
#include "runner/workspace/job/workspace.h"

/* One text to read. It borrows its members. */
struct test_report {
    const char *text; /* a NUL follows it */
    size_t length;
    const char *path;      /* in JOB_REPORTS, or from the top of the repository; NULL for the log */
    const char *directory; /* where the pin ran, from the top of the repository */
    struct timespec began; /* a file that is no newer is not the job's */
    int reports;           /* JOB_REPORTS, for a reader that needs another file of it */
    int files;             /* the folder in which it was found; see open_beneath */
    const char *inner;     /* its path in that */
    const struct workspace *workspace; /* for a file that the job only saw */
};

/* Adds the tests that it finds. The caller cleans, cuts and settles them, and forgets a `file` that
 * is not in the repository. An error means that the check has no verdict. */
typedef int test_report_reader(const struct test_report *report, struct tests *tests,
                               struct error *err);

enum report_place {
    REPORT_OBSERVED,  /* each file in JOB_REPORTS whose name matches `pattern` */
    REPORT_WRITTEN,   /* each file that the job wrote in the workspace, and that matches it */
    REPORT_REQUESTED, /* the same for the patterns of --test-report */
    REPORT_LOGGED,    /* the job's output */
};

struct report_format {
    test_report_reader *read;
    enum report_place place;
    const char *pattern;
    /* If not NULL, the row counts only if a name in JOB_REPORTS matches this. Without
     * --test-report, no row counts while that folder is empty. */
    const char *sign;
};

/* Ends with a zeroed row. */
extern const struct report_format report_formats[];
