#include "runner/observe/inspected/written.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/beneath.h"
#include "common/clock.h"
#include "common/formats/reports/build_failures.h"
#include "common/formats/reports/ctest.h"
#include "common/path.h"
#include "common/places.h"

#define CTEST_FOLDER "Testing/Temporary/"
#define CTEST_LOG "LastTest"
#define LARGEST_LIST (64 * MIB)

static const enum test_status statuses[] = {
    [REPORT_PASSED] = TEST_PASSED,
    [REPORT_SKIPPED] = TEST_SKIPPED,
    [REPORT_FAILED] = TEST_FAILED,
};

static void add(struct tests *tests, const char *group, const struct reported *test,
                const char *file)
{
    auto_free char *name = report_name(group, test->name);
    tests_add(tests, name, statuses[test->result], file, test->output);
}

/* One that cannot be read to its end is a failed test, beside those that it does give. */
static void read_any(const struct test_report *source, struct report *report, struct tests *tests)
{
    const struct buffer bytes = {.data = (char *)source->text, .length = source->length};
    auto_error struct error fault = {0};
    if (report_read(&bytes, report, &fault) == 0)
        return;
    auto_free char *why = format("This report is not complete: %s", fault.cause);
    tests_add(tests, source->path, TEST_FAILED, NULL, why);
}

int read_requested(const struct test_report *source, struct tests *tests, struct error *err)
{
    (void)err;
    auto_report struct report report = {0};
    read_any(source, &report, tests);
    /* XML has the names of its suites, and is often given a new name of its own for each run. */
    auto_free char *group =
        text_ends(source->path, ".xml") ? path_parent(source->path) : copy_text(source->path);
    array_each (test, &report) {
        const char *from = test->place && *test->place != '/' ? source->directory : "";
        auto_free char *file = test->place ? path_join(from, test->place) : NULL;
        add(tests, group, test, file);
    }
    return 0;
}

/* The folder that holds target/ or build/. NULL for a sample that a test built: one that lies in
 * another module's output, or among its tests. */
static char *module_of(const char *path)
{
    auto_free char *whole = format("/%s", path);
    char *output = strstr(whole, "/build/test-results/");
    if (!output)
        output = strstr(whole, "/target/surefire-reports/");
    if (!output)
        output = strstr(whole, "/target/failsafe-reports/");
    if (!output)
        return NULL;
    output[1] = '\0';
    if (strstr(whole, "/target/") || strstr(whole, "/build/tmp/") || strstr(whole, "/src/test/") ||
        strstr(whole, "/src/it/"))
        return NULL;
    *output = '\0';
    return copy_text(whole + (output > whole));
}

/* The source of "a.b.C$D::test", where it is usually kept; or NULL. */
static char *java_source(const struct test_report *source, const char *module, const char *test)
{
    static const char *const layouts[][2] = {
        {"java", "java"}, {"kotlin", "kt"}, {"groovy", "groovy"}, {"scala", "scala"}};
    auto_free char *class = copy_span(test, strcspn(test, "$:"));
    for (char *dot; (dot = strchr(class, '.'));)
        *dot = '/';
    for (size_t i = 0; i < LENGTH(layouts); i++) {
        auto_free char *inner = format("src/test/%s/%s.%s", layouts[i][0], class, layouts[i][1]);
        auto_free char *path = path_join(module, inner);
        auto_error struct error absent = {0};
        auto_close int fd = workspace_open(source->workspace, path, SIZE_MAX, NULL, &absent);
        if (fd >= 0)
            return take(path);
    }
    return NULL;
}

int read_java_module(const struct test_report *source, struct tests *tests, struct error *err)
{
    (void)err;
    auto_free char *module = module_of(source->path);
    auto_report struct report report = {0};
    if (module)
        read_any(source, &report, tests);
    array_each (test, &report) {
        auto_free char *file = java_source(source, module, test->name);
        add(tests, module, test, file);
    }
    return 0;
}

int read_maven_console(const struct test_report *source, struct tests *tests, struct error *err)
{
    (void)err;
    auto_report struct report report = {0};
    build_failures_of_maven(source->text, &report);
    array_each (test, &report)
        add(tests, "", test, NULL);
    return 0;
}

/* A build folder outside the workspace may have a new name in each run. */
static const char *ctest_group(const char *folder)
{
    return folder && *folder ? folder : "ctest";
}

/* Of FOLDER/Testing/Temporary/NAME. */
static char *build_folder(const char *log)
{
    auto_free char *temporary = path_parent(log);
    auto_free char *testing = path_parent(temporary);
    return path_parent(testing);
}

/* Whether a run in a folder above ended later: then this is a sample of one of its tests. */
static bool is_within_another_run(const struct test_report *source)
{
    struct stat inner, outer;
    if (fstatat(source->files, source->inner, &inner, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    for (auto_free char *above = build_folder(source->inner); *above;) {
        replace_text(&above, path_parent(above));
        auto_free char *log = path_join(above, CTEST_FOLDER CTEST_LOG ".log");
        auto_error struct error absent = {0};
        auto_close int fd = open_regular(source->files, log, SIZE_MAX, &outer, &absent);
        if (fd >= 0 && !clock_is_later(inner.st_mtim, outer.st_mtim))
            return true;
    }
    return false;
}

int read_ctest_log(const struct test_report *source, struct tests *tests, struct error *err)
{
    (void)err;
    /* ".log", or for a dashboard "_TIME.log". */
    const char *ending = path_name(source->path) + strlen(CTEST_LOG);
    if (!strchr("._", *ending) || is_within_another_run(source))
        return 0;

    auto_free char *folder = build_folder(source->path);
    auto_free char *temporary = path_parent(source->inner);
    auto_free char *list = format("%s/LastTestsDisabled%s", temporary, ending);
    auto_buffer struct buffer disabled = {0};
    auto_error struct error absent = {0};
    auto_report struct report report = {0};
    /* A run that skips nothing leaves the list of an earlier one. */
    struct stat status;
    if (fstatat(source->files, list, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        clock_is_later(status.st_mtim, source->began))
        read_regular(source->files, list, LARGEST_LIST, &disabled, &absent);
    ctest_read_log(source->text, buffer_text(&disabled), &report);
    report_keep_last(&report);
    array_each (test, &report)
        add(tests, ctest_group(folder), test, NULL);
    return 0;
}

int read_ctest_console(const struct test_report *source, struct tests *tests, struct error *err)
{
    (void)err;
    auto_report struct report report = {0};
    ctest_read_console(source->text, &report);
    array_each (test, &report) {
        const char *group = ctest_group(path_within(test->place, JOB_WORKSPACE));
        replace_text(&test->name, report_name(group, test->name));
    }
    report_keep_last(&report);
    tests_settle(tests);
    const size_t settled = tests->count;
    array_each (test, &report) {
        if (!tests_find(&(struct tests){.items = tests->items, .count = settled}, test->name))
            add(tests, "", test, NULL);
    }
    return 0;
}
