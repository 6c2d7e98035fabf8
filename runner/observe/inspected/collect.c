/* Finding each report of a job's tests, and handing it to the reader of its format. */
#include "runner/observe/collect.h"

#include <fcntl.h>
#include <string.h>

#include "common/beneath.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/glob.h"
#include "common/path.h"
#include "runner/observe/clean.h"
#include "runner/observe/inspected/operations.h"
#include "runner/observe/inspected/readers.h"
#include "runner/observe/places.h"
#include "runner/workspace/inspected/given.h"

#define MOST_REPORTS 200000
#define LARGEST_REPORT (512 * MIB)
#define LARGEST_PART MIB
/* Far more than the supervisor keeps, so that it never keeps a secret that this cut in two. */
#define LONGEST_TEXT (16 * LONGEST_TEST_OUTPUT)

/* An inspection ends with its process, so nothing frees this. */
struct collecting {
    struct given given;
    char *directory;
    struct strings patterns, carried, carried_writes;
    struct timespec began;
    int reports;
    struct strings names; /* of the files in `reports` */
    struct buffer log;
    struct tests tests;
};

static bool row_counts(const struct collecting *collecting, const struct report_format *row)
{
    if (!row->sign)
        return true;
    strings_each (name, &collecting->names) {
        if (glob_matches(row->sign, name))
            return true;
    }
    return false;
}

/* Fills in the rest of `report`. */
static int read_text(struct collecting *collecting, const struct report_format *row,
                     struct test_report report, const struct buffer *text, struct error *err)
{
    report.text = buffer_text(text);
    report.length = text->length;
    report.directory = collecting->directory;
    report.began = collecting->began;
    report.reports = collecting->reports;
    report.workspace = &collecting->given.workspace;
    if (row->read(&report, &collecting->tests, err) < 0)
        return -1;
    if (collecting->tests.count > MOST_TESTS)
        tests_settle(&collecting->tests);
    return collecting->tests.count > MOST_TESTS
               ? error_set(err, "there are more than %d tests", MOST_TESTS)
               : 0;
}

static int read_file(struct collecting *collecting, const struct report_format *row,
                     struct test_report report, struct error *err)
{
    auto_buffer struct buffer text = {0};
    if (read_regular(report.files, report.inner, LARGEST_REPORT, &text, err) < 0 ||
        read_text(collecting, row, report, &text, err) < 0)
        return error_context(err, "cannot read the test report %s", report.path);
    return 0;
}

static int read_observed(struct collecting *collecting, const struct report_format *row,
                         struct error *err)
{
    strings_each (name, &collecting->names) {
        const struct test_report report = {
            .path = name, .files = collecting->reports, .inner = name};
        if (glob_matches(row->pattern, name) && read_file(collecting, row, report, err) < 0)
            return -1;
    }
    return 0;
}

/* A workspace's own folder also holds the change, and any file that the job only moved. */
static bool is_new(const struct collecting *collecting, const struct test_report *report)
{
    struct stat status;
    return fstatat(report->files, report->inner, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           clock_is_later(status.st_mtim, collecting->began) &&
           clock_is_later(status.st_ctim, collecting->began);
}

/* `files` has what the job wrote in `directory`. */
static int read_written_in(struct collecting *collecting, const struct report_format *row,
                           int files, const char *directory, struct error *err)
{
    struct workspace part = collecting->given.workspace;
    part.files = files;
    auto_strings struct strings patterns = {0};
    auto_strings struct strings paths = {0};
    if (row->place == REPORT_REQUESTED)
        strings_add_all(&patterns, &collecting->patterns);
    else
        strings_add(&patterns, row->pattern);
    if (patterns.count &&
        workspace_find_written(&part, directory, &patterns, MOST_REPORTS, &paths, err) < 0)
        return error_context(err, "cannot look for test reports");
    strings_each (path, &paths) {
        const struct test_report report = {.path = path,
                                           .files = files,
                                           .inner =
                                               *directory ? path_within(path, directory) : path};
        if (is_new(collecting, &report) && read_file(collecting, row, report, err) < 0)
            return -1;
    }
    return 0;
}

static int read_written(struct collecting *collecting, const struct report_format *row,
                        struct error *err)
{
    for (size_t i = 0; i < collecting->carried.count; i++) {
        auto_close int files = directory_open(AT_FDCWD, collecting->carried_writes.items[i]);
        if (read_written_in(collecting, row, files, collecting->carried.items[i], err) < 0)
            return -1;
    }
    return read_written_in(collecting, row, collecting->given.workspace.files, "", err);
}

static int read_row(struct collecting *collecting, const struct report_format *row,
                    struct error *err)
{
    switch (row->place) {
    case REPORT_OBSERVED:
        return read_observed(collecting, row, err);
    case REPORT_LOGGED:
        return read_text(collecting, row, (struct test_report){.files = -1}, &collecting->log, err);
    default:
        return read_written(collecting, row, err);
    }
}

static int begin(struct operation_call *call, struct collecting *collecting, struct error *err)
{
    collecting->directory = copy_text(message_take_text(&call->request));
    message_take_strings(&call->request, SIZE_MAX, &collecting->patterns);
    collecting->began.tv_sec = message_take_number(&call->request, 0, INT64_MAX);
    collecting->began.tv_nsec = message_take_number(&call->request, 0, INT32_MAX);
    message_take_strings(&call->request, SIZE_MAX, &collecting->carried);
    message_take_strings(&call->request, SIZE_MAX, &collecting->carried_writes);
    if (given_take(&collecting->given, &call->request, err) < 0)
        return -1;
    auto_free char *folder = path_join(collecting->given.workspace.folder, REPORTS_FOLDER);
    if ((collecting->reports = directory_open(AT_FDCWD, folder)) < 0 ||
        directory_list(collecting->reports, ".", MOST_REPORTS, &collecting->names) < 0)
        return error_errno(err, "cannot list the test reports in " JOB_REPORTS);
    bool wants_log = false;
    for (const struct report_format *row = report_formats; row->read; row++)
        wants_log |= row->place == REPORT_LOGGED && row_counts(collecting, row);
    message_put_flag(&call->answer, wants_log);
    return 0;
}

/* A test's title may hold a path, which is then spelled from the top of the repository. */
static char *without_workspace(const char *text)
{
    auto_buffer struct buffer out = {0};
    for (const char *found; (found = strstr(text, JOB_WORKSPACE "/"));) {
        buffer_add(&out, text, (size_t)(found - text));
        text = found + strlen(JOB_WORKSPACE "/");
    }
    buffer_add_text(&out, text);
    return buffer_take(&out);
}

/* NULL if it is not in the repository. */
static char *file_from_top(const char *file)
{
    if (!file || strlen(file) > LONGEST_TEST_NAME)
        return NULL;
    auto_free char *joined = path_join(*file == '/' ? "" : JOB_WORKSPACE, file);
    auto_free char *tidy = path_tidy(joined);
    const char *inner = path_within(tidy, JOB_WORKSPACE);
    return inner && *inner ? copy_text(inner) : NULL;
}

static void put_test(struct message *part, const struct test *test)
{
    auto_free char *whole = without_workspace(test->name);
    auto_free char *name = cut_middle(whole, LONGEST_TEXT);
    auto_free char *file = file_from_top(test->file);
    auto_free char *output = test->output ? cut_middle(test->output, LONGEST_TEXT) : NULL;
    message_put_text(part, *name ? name : "(unnamed)");
    message_put_number(part, test->status);
    message_put_flag(part, file);
    if (file)
        message_put_text(part, file);
    message_put_text(part, output);
    message_put_text(
        part, test->raised_in && strlen(test->raised_in) < LONGEST_TEXT ? test->raised_in : NULL);
    message_put_flag(part, test->unexpected);
}

static int conclude(struct operation_call *call, struct collecting *collecting, struct error *err)
{
    for (const struct report_format *row = report_formats; row->read; row++) {
        if (row_counts(collecting, row) && read_row(collecting, row, err) < 0)
            return -1;
    }
    tests_settle(&collecting->tests);
    message_put_flag(&call->answer, collecting->tests.stopped);
    message_put_flag(&call->answer, collecting->tests.abandoned);
    auto_message struct message part = {0};
    array_each (test, &collecting->tests) {
        put_test(&part, test);
        if (part.bytes.length > LARGEST_PART && operation_send_part(call, &part, err) < 0)
            return -1;
    }
    return operation_send_part(call, &part, err);
}

int operation_read_tests(struct operation_call *call, struct error *err)
{
    int64_t request = message_take_number(&call->request, COLLECT_REPORTS, COLLECT_END);
    if (!call->state)
        call->state = allocate(1, sizeof(struct collecting));
    struct collecting *collecting = call->state;
    if (request == COLLECT_REPORTS)
        return begin(call, collecting, err);
    if (request == COLLECT_END)
        return message_finish(&call->request, err) < 0 ? -1 : conclude(call, collecting, err);
    size_t length;
    const char *block = message_take_bytes(&call->request, &length);
    buffer_add(&collecting->log, block, length);
    return message_finish(&call->request, err);
}
