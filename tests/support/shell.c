#include "tests/support/shell.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/path.h"
#include "common/process.h"
#include "tests/support/network.h"
#include "tests/support/pause.h"
#include "tests/support/script.h"

#define HANG_MS 200000
#define PARTING_MS 5000
/* Debian's /bin/sh has neither pipefail nor the ERR trap. The last two options make bash read a
 * script as that shell does. */
#define STRICT_SHELL "/bin/bash --norc -eE -o pipefail +B -O xpg_echo"
#define FAILURES "failed-commands"
#define UNNOTICED "a failure would go unnoticed at: %s"

static char *scratch;
static struct strings kept_text;
static cJSON *kept_json;
static struct strings servers;

/* Criterion starts libgit2 for each test, which would parse all the host's certificates. */
int mbedtls_x509_crt_parse_file(void *chain, const char *path);
__attribute__((weak)) int mbedtls_x509_crt_parse_file(void *chain, const char *path)
{
    (void)chain;
    (void)path;
    return -1;
}

static const char *keep(char *text)
{
    strings_adopt(&kept_text, text);
    return text;
}

const char *scratch_text(const char *pattern, ...)
{
    return keep(FORMAT_ARGUMENTS(pattern));
}

void scratch_enter(void)
{
    auto_free char *self = path_read_link(AT_FDCWD, "/proc/self/exe");
    auto_free char *tests = path_parent(self);
    auto_free char *build = path_parent(tests);
    char name[] = "/tmp/skep-test-XXXXXX";
    cr_assert_not_null(mkdtemp(name));
    scratch = path_resolve(name);
    umask(022);
    cr_assert_eq(chdir(scratch), 0);
    cr_assert_eq(mkdir("home", 0700), 0);

    const char *source = getenv("SOURCE") ? scratch_text("%s", getenv("SOURCE")) : NULL;
    clearenv();
    if (source)
        setenv("SOURCE", source, 1);
    setenv("SCRATCH", scratch, 1);
    setenv("BUILD", build, 1);
    setenv("HOME", scratch_text("%s/home", scratch), 1);
    setenv("SKEP_HOME", scratch_text("%s/state", scratch), 1);
    setenv("PATH", scratch_text("%s/bin:%s:/usr/bin:/bin:/usr/sbin:/sbin", build, tests), 1);
    setenv("GIT_CONFIG_NOSYSTEM", "1", 1);
    setenv("LC_ALL", "C.UTF-8", 1);
}

void scratch_leave(void)
{
    strings_each (name, &servers)
        server_stop(name, "KILL");
    strings_free(&servers);
    network_leave();
    tree_remove(AT_FDCWD, scratch);
    free_at(&scratch);
    strings_free(&kept_text);
    json_free(&kept_json);
}

static const char *written_to(int fd)
{
    struct buffer text = {0};
    cr_assert(lseek(fd, 0, SEEK_SET) == 0 && read_all(fd, SIZE_MAX, &text) == 0);
    return keep(buffer_take(&text));
}

static bool ends_within(int watch, int milliseconds)
{
    const int64_t deadline = clock_steady_ms() + milliseconds;
    struct pollfd ending = {.fd = watch, .events = POLLIN};
    return TEMP_FAILURE_RETRY(poll(&ending, 1, clock_until(deadline))) == 1;
}

/* Gives the status of a group's leader, or ends the group and the test if it hangs. */
static int await_shell(pid_t pid, const char *command, int errors)
{
    auto_close int watch = process_watch(pid);
    cr_assert_geq(watch, 0);
    if (ends_within(watch, HANG_MS))
        return process_wait(pid);
    killpg(pid, SIGTERM);
    killpg(pid, SIGCONT);
    ends_within(watch, PARTING_MS);
    killpg(pid, SIGKILL);
    cr_assert_fail("this hangs: %s\nstderr: %s", command, written_to(errors));
    return -1;
}

static struct ran run_shell(const char *shell, const char *preamble, const char *command)
{
    auto_strings struct strings argv = {0};
    network_add_entry(&argv);
    strings_split(&argv, shell, ' ');
    strings_add(&argv, "-c");
    strings_add(&argv, scratch_text("%s%s", preamble, command));
    auto_close int in = memory_file(NULL, 0);
    auto_close int out = memory_file(NULL, 0);
    auto_close int errors = memory_file(NULL, 0);
    auto_error struct error err = {0};
    const struct spawn spawn = {
        .argv = argv.items, .fds = {in, out, errors}, .fd_count = 3, .own_group = true};
    pid_t pid = process_start(&spawn, &err);
    cr_assert_gt(pid, 0, "%s", err.cause);
    struct ran ran = {.command = command, .status = await_shell(pid, command, errors)};
    ran.out = written_to(out);
    ran.err = written_to(errors);
    cr_assert(!strstr(ran.err, "Sanitizer") && !strstr(ran.err, "runtime error:"), "%s\n%s",
              command, ran.err);
    return ran;
}

struct ran sh(const char *pattern, ...)
{
    return run_shell("/bin/sh", "", keep(FORMAT_ARGUMENTS(pattern)));
}

struct ran sh_strict(const char *pattern, ...)
{
    const char *command = keep(FORMAT_ARGUMENTS(pattern));
    const char *unchecked = script_unchecked(command);
    if (unchecked)
        return (struct ran){command, 2, "", scratch_text(UNNOTICED, unchecked)};
    /* A failure in a substitution or in the background ends only that subshell, so a file tells. */
    const char *path = scratch_text("%s/" FAILURES, scratch);
    const char *trap =
        scratch_text("trap 'echo \"status ${PIPESTATUS[*]} at: $BASH_COMMAND\" >> %s' ERR; ", path);
    struct ran ran = run_shell(STRICT_SHELL, trap, command);
    auto_buffer struct buffer failures = {0};
    if (file_read(AT_FDCWD, path, SIZE_MAX, &failures) == 0) {
        unlink(path);
        ran.status = ran.status ? ran.status : 1;
        ran.err = scratch_text("%s%s", ran.err, buffer_text(&failures));
    }
    return ran;
}

const char *sh_ok(const char *pattern, ...)
{
    struct ran ran = sh_strict("%s", keep(FORMAT_ARGUMENTS(pattern)));
    expect_status(ran, 0);
    return keep(copy_span(ran.out, strlen(ran.out) - text_ends(ran.out, "\n")));
}

const char *checked_script(const char *script)
{
    const char *unchecked = script_unchecked(script);
    cr_assert_null(unchecked, UNNOTICED, unchecked);
    return scratch_text("set -e; %s", script);
}

void scratch_go_offline(void)
{
    network_make();
}

void server_start(const char *name, const char *pattern, ...)
{
    auto_free char *command = FORMAT_ARGUMENTS(pattern);
    strings_add_once(&servers, name);
    sh_ok("at=$SCRATCH/%s; rm -f $at.pid $at.status\n"
          "{ setsid env --default-signal %s &\n"
          "  echo $! > $at.pid; " RECORD_STATUS(
              "wait $!", "$at.status") "\n"
                                       "} >> $at.log 2>&1 &\n"
                                       "until test -s $at.pid; do sleep 0.01; done",
          name, command);
}

int server_stop(const char *name, const char *signal)
{
    return sh("at=$SCRATCH/%s; test -e $at.status || kill -s %s $(cat $at.pid)\n"
              "until test -e $at.status; do sleep 0.01; done\n"
              "grep -E -A40 'Sanitizer|runtime error:' $at.log >&2; exit $(cat $at.status)",
              name, signal)
        .status;
}

void server_await(const char *name, int port)
{
    sh_ok("at=$SCRATCH/%s; until " PAUSE "\n"
          "  grep -q ':%04X 0*:0000 0A' /proc/net/tcp /proc/net/tcp6; do\n"
          "  if test -e $at.status; then cat $at.log >&2; exit 1; fi; done",
          name, (unsigned)port);
}

void put_bytes(const char *path, const void *content, size_t length)
{
    auto_free char *parent = path_parent(path);
    mode_t mode = length >= 2 && memcmp(content, "#!", 2) == 0 ? 0755 : 0644;
    cr_assert(!*parent || directory_make(AT_FDCWD, parent, 0755) == 0, "cannot make %s", parent);
    cr_assert_eq(file_write(AT_FDCWD, path, content, length, mode), 0, "cannot write %s", path);
}

void put(const char *path, const char *content)
{
    put_bytes(path, content, strlen(content));
}

const cJSON *parsed(const char *text)
{
    auto_error struct error err = {0};
    cJSON *json = json_parse(text, strlen(text), JSON_EXACT, &err);
    cr_assert_not_null(json, "%s in: %s", err.cause, text);
    if (!kept_json)
        kept_json = json_list();
    return json_append(kept_json, json);
}

const char *field(const cJSON *json, const char *path)
{
    auto_strings struct strings steps = {0};
    strings_split(&steps, path, '.');
    strings_each (step, &steps) {
        json = cJSON_IsArray(json) ? cJSON_GetArrayItem(json, (int)strtol(step, NULL, 10))
                                   : cJSON_GetObjectItemCaseSensitive(json, step);
    }
    if (!json)
        return "(absent)";
    if (cJSON_IsString(json))
        return json->valuestring;
    struct buffer text = {0};
    json_print(&text, json, false);
    return keep(buffer_take(&text));
}

void check_text(const char *actual, const char *expected, enum text_check check, const char *file,
                int line)
{
    static const char *const wants[] = {"to be", "to hold", "not to hold"};
    if (!actual)
        actual = "(null)";
    bool holds = check == TEXT_IS ? text_is(actual, expected)
                                  : (strstr(actual, expected) != NULL) == (check == TEXT_HAS);
    cr_assert(holds, "%s:%d: expected the text %s \"%s\", but it is:\n%.4000s", file, line,
              wants[check], expected, actual);
}
