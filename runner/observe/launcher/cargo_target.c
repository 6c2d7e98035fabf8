/* Running one of Cargo's test targets. Rust's harness writes each result to its --logfile, whatever
 * it prints, and where no test's output can be mistaken for one. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "common/formats/reports/libtest.h"
#include "common/path.h"
#include "runner/observe/launcher/cargo.h"
#include "runner/observe/launcher/cargo_sources.h"
#include "runner/observe/launcher/child.h"
#include "runner/observe/launcher/compiled.h"
#include "runner/observe/launcher/events.h"
#include "sandbox/job.h"

#define LOGFILE_HELP "Write logs to the specified file"
#define LOGFILE_WARNING "warning: `--logfile` is deprecated"
#define HASH_DIGITS 16
#define LONGEST_TAIL (4 * KIB)

/* It owns its members. */
struct target {
    char *name; /* with its package */
    struct strings sources;
    struct strings command;
    char *log; /* NULL if it has a harness of its own, and so is one test */
};

static void target_free(struct target *target)
{
    free(target->name);
    strings_free(&target->sources);
    strings_free(&target->command);
    free(target->log);
}

static void take_lines(const char *variable, struct strings *lines)
{
    const char *text = getenv(variable);
    strings_split(lines, text ? text : "", '\n');
    unsetenv(variable);
}

/* So that a Cargo which a test starts is as it would have been. */
static void restore_variables(struct strings *runner, struct strings *rustdoc)
{
    auto_strings struct strings saved = {0};
    take_lines(OWN_RUNNER, runner);
    take_lines(OWN_RUSTDOC, rustdoc);
    take_lines(TO_RESTORE, &saved);
    strings_each (line, &saved) {
        char *value = line;
        const char *name = strsep(&value, "=");
        if (value)
            setenv(name, value, 1);
        else
            unsetenv(name);
    }
}

static void add_arguments(struct strings *command, char *const *arguments)
{
    for (; *arguments; arguments++)
        strings_add(command, *arguments);
}

static int become(const struct strings *command)
{
    auto_error struct error err = {0};
    execvp(command->items[0], command->items);
    error_errno(&err, "cannot run %s", command->items[0]);
    error_print(&err);
    return err.number == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/* With these the harness runs nothing, or has a log already. */
static bool is_observable(const struct strings *command)
{
    strings_each (argument, command) {
        if (text_starts(argument, "--logfile") || text_is(argument, "--list") ||
            text_is(argument, "--help"))
            return false;
    }
    return true;
}

/* Any other program would refuse --logfile, or take it to mean something else. */
static bool has_standard_harness(const char *program)
{
    struct stat status;
    auto_close int fd = open(program, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0)
        return false;
    size_t size = (size_t)status.st_size;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return false;
    bool found = memmem(bytes, size, LOGFILE_HELP, strlen(LOGFILE_HELP)) &&
                 memmem(bytes, size, "RUST_TEST_THREADS", strlen("RUST_TEST_THREADS"));
    munmap(bytes, size);
    return found;
}

static bool rustdoc_takes_logfile(const char *rustdoc)
{
    auto_free char *empty = events_own_path(".md");
    auto_strings struct strings help = {0};
    const char *ask[] = {rustdoc, "--test", empty, "--test-args", "--help", NULL};
    if (file_write_text(AT_FDCWD, empty, "") == 0)
        child_ask((char *const *)ask, &help);
    unlink(empty);
    auto_free char *text = strings_join(&help, "\n");
    return strstr(text, LOGFILE_HELP);
}

static char *name_in_package(const char *name)
{
    const char *package = getenv("CARGO_PKG_NAME");
    return report_name(package ? package : "", name);
}

static void add_whole(const struct target *target, enum report_result result, const char *output,
                      struct report *report)
{
    size_t length = strlen(output), kept = length < LONGEST_TAIL ? length : LONGEST_TAIL;
    struct reported *test =
        report_add(report, target->name, result, cargo_source_for(&target->sources, ""));
    report_add_output(test, output + length - kept, kept);
}

static void report_results(const struct target *target, const struct child *child)
{
    auto_report struct report report = {0};
    bool explained = false;
    libtest_read(buffer_text(&child->logged), buffer_text(&child->printed), &report);
    array_each (test, &report) {
        replace_text(&test->place,
                     test->place ? cargo_source_path(test->place)
                                 : copy_or_null(cargo_source_for(&target->sources, test->name)));
        replace_text(&test->name, report_name(target->name, test->name));
        explained |= test->result == REPORT_FAILED;
    }
    /* The log does not say which test was running when the program died. */
    if (!target->log || WIFSIGNALED(child->status) || (child->status && !explained))
        add_whole(target, child->status ? REPORT_FAILED : REPORT_PASSED,
                  buffer_text(&child->printed), &report);
    events_write(&report);
}

/* `plain` is the command without our log. */
static int observe(const struct target *target, const struct strings *plain)
{
    auto_report struct report unfinished = {0};
    add_whole(target, REPORT_FAILED, "It began, and never ended.", &unfinished);
    events_write(&unfinished);
    auto_child struct child child = {.program = target->command.items[0],
                                     .argv = target->command.items,
                                     .hidden = target->log ? LOGFILE_WARNING : NULL,
                                     .shown = "",
                                     .fifo = target->log};
    if (child_run(&child) < 0) {
        events_write(&(struct report){0});
        return become(plain);
    }
    report_results(target, &child);
    return child_follow(&child);
}

/* By its root, as a library and a program may share a name: "calc::src/lib.rs". */
static char *name_target(const struct strings *sources, const char *program)
{
    const char *package = getenv("CARGO_MANIFEST_DIR"), *file = path_name(program);
    auto_free char *without_hash = copy_span(file, strlen(file) - HASH_DIGITS - 1);
    const char *root = sources->count && package ? path_within(sources->items[0], package) : NULL;
    return name_in_package(root ? root : without_hash);
}

/* A build script's `cargo run` comes here too, with a program that has no hash in its name. */
static bool is_test_program(const char *program)
{
    const char *hash = strrchr(path_name(program), '-');
    return hash && strlen(hash + 1) == HASH_DIGITS;
}

int cargo_run_target(char **argv)
{
    auto_strings struct strings plain = {0};
    auto_strings struct strings rustdoc = {0};
    cleanup(target_free) struct target target = {0};
    restore_variables(&plain, &rustdoc);
    strings_add_all(&target.command, &plain);
    add_arguments(&plain, argv);
    if (!is_test_program(argv[0]) || !is_observable(&plain))
        return become(&plain);

    cargo_sources_of(argv[0], &target.sources);
    target.name = name_target(&target.sources, argv[0]);
    strings_add(&target.command, argv[0]);
    if (has_standard_harness(argv[0])) {
        target.log = events_own_path(".log");
        strings_adopt(&target.command, format("--logfile=%s", target.log));
    }
    add_arguments(&target.command, argv + 1);
    return observe(&target, &plain);
}

/* Cargo hands its runner on, as --test-runtool. Doctests get the project's own, or none. */
static void add_rustdoc_arguments(char *const *argv, const struct strings *runner,
                                  struct strings *command)
{
    for (; *argv; argv++) {
        if (!text_is(argv[1], CARGO_RUNNER)) {
            strings_add(command, *argv);
            continue;
        }
        for (size_t i = 0; i < runner->count; i++)
            strings_adopt(command, format("%s%s=%s", *argv, i ? "-arg" : "", runner->items[i]));
        argv++;
    }
}

int cargo_run_rustdoc(char **argv)
{
    auto_strings struct strings runner = {0};
    auto_strings struct strings plain = {0};
    restore_variables(&runner, &plain);
    if (!plain.count)
        strings_add(&plain, "rustdoc");
    add_rustdoc_arguments(argv, &runner, &plain);
    if (!strings_has(&plain, "--test") || !is_observable(&plain) ||
        !rustdoc_takes_logfile(plain.items[0]))
        return become(&plain);

    /* It may run the harness several times, each of which would empty a regular file. */
    cleanup(target_free) struct target target = {.name = name_in_package("doc"),
                                                 .log = events_own_path(".log")};
    strings_add(&target.command, plain.items[0]);
    strings_adopt(&target.command, format("--test-args=--logfile=%s", target.log));
    add_arguments(&target.command, plain.items + 1);
    return observe(&target, &plain);
}
