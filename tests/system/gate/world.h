/* Running jobs in `probe toy-internet`, among the servers of servers.py, which lists their names
 * and ports. Nothing there has a route to any other machine. */
#pragma once

#include "tests/system/sandbox/confined.h"

#define GATE_SUITE(name) TestSuite(name, .init = world_enter, .fini = scratch_leave)

#define CURL "curl -sS --cacert ca.pem "
#define HELLO(address, port) "hello from " address " " #port
#define SITE "203.0.113.10"

void world_enter(void);
/* Makes ca.pem, and the certificate that port 443 needs. */
void make_certificates(void);

/* Runs a shell script among the servers, outside any sandbox. */
struct ran in_world(const char *script);
/* The same, but it must succeed. Gives its standard output without the last newline. */
const char *in_world_ok(const char *script);
/* Runs a script as a job there, which must succeed. */
const char *gated(const char *options, const char *script);
/* The command that runs a snippet of Python, with all of client.py imported. */
const char *python(const char *code);
/* Runs `script` when the job's snippet calls pause(), with skep's pid in $skep and, if there is a
 * gate, its pid in $gate. The job then goes on. */
struct ran while_paused(const char *options, const char *code, const char *script);

/* What reached the servers during the last of those. */
const char *seen(void);
/* The last job's denial of this target, which must be there. */
const cJSON *denial_of(const char *target);
/* A field of the last job's report. */
const char *reported(const char *path);
