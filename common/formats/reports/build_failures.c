#include "common/formats/reports/build_failures.h"

#include <string.h>

#define MOST_PACKAGES 10000
#define IN_JSON "\"Output\":\"FAIL\\t"

static void add_error(struct buffer *errors, const char *line)
{
    if (errors->length < REPORT_LONGEST_OUTPUT)
        buffer_format(errors, "%s\n", line);
}

static void add_package(struct report *report, const char *start, const char *ends,
                        const struct buffer *errors)
{
    auto_free char *name = copy_span(start, strcspn(start, ends));
    if (report->count < MOST_PACKAGES)
        report_add_output(report_add(report, name, REPORT_FAILED, NULL), buffer_text(errors),
                          errors->length);
}

static const char *after(const char *line, const char *mark)
{
    const char *found = strstr(line, mark);
    return found ? found + strlen(mark) : NULL;
}

/* The errors stand under "# PACKAGE", which may be one that the failed package imports. */
void build_failures_of_go(const char *printed, struct report *report)
{
    auto_buffer struct buffer errors = {0};
    for (bool in_errors = false; *printed;) {
        auto_free char *line = report_take_line(&printed);
        in_errors = *line == '#' || (in_errors && (*line == '\t' || strstr(line, ".go:")));
        if (in_errors || strstr(line, "\"Action\":\"build-output\""))
            add_error(&errors, line);
        const char *package = *line == '{' ? after(line, IN_JSON) : NULL;
        if (text_starts(line, "FAIL\t"))
            package = line + strlen("FAIL\t");
        if (package && (strstr(package, " [build failed]") || strstr(package, " [setup failed]")))
            add_package(report, package, " ", &errors);
    }
}

/* Cargo compiles all before it runs any, so what follows a run is the output of a test. */
void build_failures_of_cargo(const char *printed, struct report *report)
{
    auto_buffer struct buffer errors = {0};
    for (bool in_errors = false; *printed && !text_starts(printed, "running ");) {
        auto_free char *line = report_take_line(&printed);
        const char *package = after(line, "could not compile `");
        if (!package)
            package = after(line, "failed to run custom build command for `");
        in_errors = text_starts(line, "error") || (in_errors && !text_starts(line, "warning"));
        if (in_errors)
            add_error(&errors, line);
        if (package)
            add_package(report, package, "` ", &errors);
    }
}

/* The errors come before the line that names the project. */
void build_failures_of_maven(const char *printed, struct report *report)
{
    auto_buffer struct buffer errors = {0};
    while (*printed) {
        auto_free char *line = report_take_line(&printed);
        if (!text_starts(line, "[ERROR] "))
            continue;
        const char *goal = after(line, "Failed to execute goal org.apache.maven.plugins:"
                                       "maven-compiler-plugin:");
        const char *project = goal ? after(goal, " on project ") : NULL;
        if (project && strstr(project, ": Compilation failure"))
            add_package(report, project, ":", &errors);
        else
            add_error(&errors, line);
    }
}
