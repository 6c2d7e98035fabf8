/* A real Ollama server that has no model, as scripts/test-integration installs it. */
#include "tests/system/run/fixture.h"

#define ENDPOINT "http://127.0.0.1:11434"

static void enter(void)
{
    fixture_enter();
    put("with-server", "#!/bin/sh\n"
                       "ollama=$BUILD/integration/ollama/bin/ollama\n"
                       "\"$ollama\" serve > server.log 2>&1 &\n"
                       "trap \"kill $!; wait\" EXIT\n"
                       "until \"$ollama\" list > /dev/null 2>&1; do\n"
                       "    kill -0 $! || { cat server.log >&2; exit 1; }\n"
                       "    sleep 0.1\n"
                       "done\n"
                       "\"$@\"\n");
    sh_ok("probe offline -- skep provider set --kind ollama --endpoint " ENDPOINT " --model nope");
}

TestSuite(real_ollama, .init = enter, .fini = fixture_leave);

static void expect_failure(const char *command, const char *words)
{
    struct ran ran = sh("probe offline -- %s 2>&1", command);
    expect_status(ran, 3);
    expect_has(ran.out, words);
}

Test(real_ollama, an_unknown_model_fails_in_the_servers_words)
{
    expect_failure("./with-server skep provider test", "model 'nope' not found");
    expect_failure("./with-server skep run repo work --worker ollama", "model 'nope' not found");
}

Test(real_ollama, a_stopped_server_is_a_connection_error)
{
    expect_failure("skep provider test", "connect");
    expect_failure("skep run repo work --worker ollama", "connect");
}
