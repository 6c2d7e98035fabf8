/* Running shell commands from a test, in a scratch directory of its own.
 *
 * Each test is a process. scratch_enter makes a directory, moves there, and leaves an environment
 * with nothing of the user's: a fresh HOME, SKEP_HOME beside it, and the built `skep` and `probe`
 * on PATH. $SCRATCH names the directory. $SOURCE, which names the checkout in integration tests, is
 * kept. What these functions return lives until scratch_leave. */
#pragma once

#include <criterion/criterion.h>

#include "common/json.h"

/* Declares a suite whose tests each get a scratch directory. */
#define SCRATCH_SUITE(name) TestSuite(name, .init = scratch_enter, .fini = scratch_leave)

/* The test program carries its scripts, as it may run far from the source. */
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern const char(name)[] __attribute__((visibility("hidden")))

void scratch_enter(void);
void scratch_leave(void);

struct ran {
    const char *command;
    int status;
    const char *out;
    const char *err;
};

/* Runs a command with /bin/sh, and fails the test if it hangs or a sanitizer reports. */
PRINTF(1, 2) struct ran sh(const char *pattern, ...);
/* The same, but the status is 0 only if every command succeeds: each part of a pipeline, and each
 * in a substitution. A script that would hide a failure is refused, so write `a; b` for `a && b`,
 * `! a || exit 1` for `! a`, and `wait PID` for `wait`. A reader such as `head` or `grep -q` can
 * make the command before it fail, by closing the pipe. */
PRINTF(1, 2) struct ran sh_strict(const char *pattern, ...);
/* The same, but it must succeed. Gives its standard output without the last newline. */
PRINTF(1, 2) const char *sh_ok(const char *pattern, ...);
/* For a script that some other shell will run: the same with `set -e`. It too may hide no failure.
 */
const char *checked_script(const char *script);

/* Shell text that runs a command, which may fail, and then makes a file with its exit status. */
#define RECORD_STATUS(command, path)                                                               \
    "code=0; " command " || code=$?; echo $code > " path ".new; mv " path ".new " path
/* Shell text that runs a command so many times at once, with $n counting from 1. All must succeed.
 */
#define ALL_AT_ONCE(count, command)                                                                \
    "for n in $(seq " #count "); do " command " & pids=\"$pids $!\"; done\n"                       \
    "for pid in $pids; do wait $pid; done"

/* From here on, all of the test's commands share one network, which has only loopback. */
void scratch_go_offline(void);
/* Starts a program in the background, with its output in the file NAME.log, and its id in NAME.pid.
 * When it ends, NAME.status has its exit status. scratch_leave ends it. */
PRINTF(2, 3) void server_start(const char *name, const char *pattern, ...);
/* Signals it, and gives its exit status. */
int server_stop(const char *name, const char *signal);
/* Waits until something listens on a port of 127.0.0.1, and fails if that server ends first. */
void server_await(const char *name, int port);

/* Formats text that needs no freeing. */
PRINTF(1, 2) const char *scratch_text(const char *pattern, ...);
/* Writes a file, making its directories. A file that starts with "#!" is made executable. */
void put(const char *path, const char *content);
void put_bytes(const char *path, const void *content, size_t length);

/* Parses JSON, which must be valid. */
const cJSON *parsed(const char *text);
/* The value at a path such as "denials.0.kind": a string as it is, anything else as JSON. */
const char *field(const cJSON *json, const char *path);

#define expect_status(ran, expected)                                                               \
    cr_assert_eq((ran).status, expected, "exit status %d, not %d: %s\nstdout: %s\nstderr: %s",     \
                 (ran).status, expected, (ran).command, (ran).out, (ran).err)
#define expect_text(actual, expected) check_text(actual, expected, TEXT_IS, __FILE__, __LINE__)
#define expect_has(actual, part) check_text(actual, part, TEXT_HAS, __FILE__, __LINE__)
#define expect_lacks(actual, part) check_text(actual, part, TEXT_LACKS, __FILE__, __LINE__)

enum text_check {
    TEXT_IS,
    TEXT_HAS,
    TEXT_LACKS
};
void check_text(const char *actual, const char *expected, enum text_check check, const char *file,
                int line);
