/* What a test runner reported, whichever format it wrote. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "common/text.h"

#define REPORT_LONGEST_NAME KIB
#define REPORT_LONGEST_OUTPUT (16 * KIB)

enum report_result {
    REPORT_PASSED,
    REPORT_SKIPPED,
    REPORT_FAILED,
};

/* It owns its members. */
struct reported {
    char *name;
    enum report_result result;
    char *place;  /* where the test is, in the terms that its reader gives; or NULL */
    char *output; /* of a failure; or NULL */
};

/* In the order of the report. A zeroed struct is empty. */
struct report {
    struct reported *items;
    size_t count;
};

#define auto_report cleanup(report_free)

/* Copies the texts. The result is valid until the next is added. */
struct reported *report_add(struct report *report, const char *name, enum report_result result,
                            const char *place);
/* Adds lines to a failure's output, as far as there is room. */
void report_add_output(struct reported *test, const char *text, size_t length);
/* Tells apart tests that share a name: the second gets " #2", and so on. */
void report_number_repeats(struct report *report);
/* Of tests that share a name, drops all but the last attempt. */
void report_keep_last(struct report *report);
void report_free(struct report *report);

/* "outer::inner", or the one that is not empty, cut to the longest name. The caller frees it. */
char *report_name(const char *outer, const char *inner);
/* A copy of the line at `*rest` without its ending, or NULL at the end. Moves `*rest` past it. */
char *report_take_line(const char **rest);

/* Reads JUnit XML or TAP, whichever it is, in any encoding that it declares. After an error,
 * `report` holds the tests that came before the fault. */
int report_read(const struct buffer *bytes, struct report *report, struct error *err);
