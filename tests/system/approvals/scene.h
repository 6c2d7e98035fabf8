/* What the tests of approvals add to the fixture of `skep run`.
 *
 * Each `skep run` and `skep review` is wrapped in `probe offline`, beside a web server on loopback.
 * The project resolves site.test and other.test to it, which grants nothing. It answers /to/URL
 * with a redirect and all else with PAGE, and notes each request's host in the file `served`. */
#pragma once

#include "tests/system/run/fixture.h"

#define APPROVALS_SUITE(name) TestSuite(name, .init = scene_enter, .fini = fixture_leave)

#define PAGE "A skep is a beehive that is woven from straw."
#define WORKER "--worker-cmd tools/worker.py"
/* Steps for worker.py, which fail the run unless the host answers. */
#define NEED(host) "need('" host "')\n"

void scene_enter(void);

/* `skep review $ID --json OPTIONS`. The record's fields replace those in the environment. */
struct ended decide(const char *options);
/* A field of a stored run's record. */
const char *stored(const char *id, const char *path);
/* A field of what `skep ARGUMENTS --json` prints. */
const char *listed(const char *arguments, const char *path);
/* JSON that is written with ' for ". */
const char *json(const char *text);
/* Runs SQL on the store. */
struct ran query(const char *sql);

/* Runs a command on a terminal of 80 columns, and types one of `keys` at each question. There must
 * be as many questions as keys. `out` is all that the terminal showed, without carriage returns. */
struct ran on_terminal(const char *command, const char *keys);

#define expect_pending(run, reason, hosts, commands)                                               \
    do {                                                                                           \
        const struct ended waiting = (run);                                                        \
        expect_status(waiting.ran, 4);                                                             \
        expect_field(waiting, "reason", reason);                                                   \
        expect_field(waiting, "pending.network", json(hosts));                                     \
        expect_field(waiting, "pending.shell_commands", json(commands));                           \
    } while (0)
#define expect_failed(run, reason)                                                                 \
    do {                                                                                           \
        const struct ended failed = (run);                                                         \
        expect_status(failed.ran, 3);                                                              \
        expect_field(failed, "reason", reason);                                                    \
        expect_field(failed, "pending", "null");                                                   \
    } while (0)
