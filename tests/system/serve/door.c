/* Who gets in, and the limits on a connection. */
#include "tests/system/serve/client.h"

SERVE_SUITE(serve_door);

EMBED(slow_script, "tests/system/serve/slow.py");

static struct answer status_with(const char *options)
{
    return fetch("GET", "/api/status", scratch_text(BEARER " %s", options));
}

Test(serve_door, needs_the_token_wherever_the_description_says_so)
{
    serve("");
    expect_text(sh_ok("stat -c '%%a %%s' $SKEP_HOME/serve.token"), "600 65");
    int closed = 0;
    json_each (path, json_get(fetch("GET", "/openapi.json", "").json, "paths")) {
        json_each (operation, path) {
            bool open = json_get(operation, "security");
            const char *plain =
                sh_ok("echo '%s' | sed 's/{id}/x/; s/{name}/main.js/'", path->string);
            expect_code(fetch(text_is(operation->string, "get") ? "GET" : "POST", plain, ""),
                        open ? 200 : 401);
            closed += !open;
        }
    }
    cr_assert_geq(closed, 16);
    expect_has(fetch("GET", "/api/status", "").head, "www-authenticate: bearer");
    expect_code(fetch("GET", "/api/status?token=$(cat $SKEP_HOME/serve.token)", ""), 401);
    expect_code(fetch("GET", "/api/status",
                      "-H \"Authorization: Bearer $(head -c 63 $SKEP_HOME/serve.token)\""),
                401);
    expect_code(fetch("GET", "/api/absent", ""), 401);
    expect_code(get("/api/absent"), 404);
    expect_has(expect_code(fetch("DELETE", "/api/runs", BEARER), 405).head, "allow: post, get");
    expect_has(sh_ok("curl -sI " SERVER "/"), "script-src 'self';");
    expect_status(sh("grep -f $SKEP_HOME/serve.token serve.log"), 1);
}

Test(serve_door, keeps_a_token_file_of_the_operator_s_private_and_from_jobs)
{
    put("gate/token", "\xef\xbb\xbf"
                      "0123456789abcdef\r\n");
    expect_refusal("skep serve --token-file gate/token", "chmod 600");
    expect_refusal("umask 77; echo short > t; skep serve --token-file t", "at least 16");
    expect_refusal("skep serve --token-file gate", "not a regular file");
    sh_ok("chmod 600 gate/token; echo 0123456789abcdef > $SKEP_HOME/serve.token");
    const char *look = "sh('cat $GATE/token; true'); change()";
    run_python(GATE, look);
    expect_has(evidence("output.log"), "0123456789abcdef");
    serve(PYTHON_JOBS " --token-file gate/token");
    expect_member(await_end(submit(look, "")), "state", "completed");
    expect_lacks(evidence("output.log"), "0123456789abcdef");
}

Test(serve_door, checks_host_and_origin)
{
    serve("--allow-host Skep.Example");
    expect_code(status_with("-H 'Host: localhost:9000'"), 200);
    expect_code(status_with("-H 'Host: skep.example' -H 'Origin: https://skep.example'"), 200);
    expect_code(status_with("-H 'Origin: " SERVER "'"), 200);
    expect_error(status_with("-H 'Host: other.example:8765'"), 403, "--allow-host");
    expect_code(status_with("-H 'Host:' --http1.0"), 403);
    expect_code(fetch("GET", "/", "-H 'Host: other.example'"), 403);
    expect_error(status_with("-H 'Origin: http://127.0.0.1:9000'"), 403, "another origin");
    expect_code(status_with("-H 'Origin: null'"), 403);
    expect_lacks(fetch("OPTIONS", "/api/runs", "-H 'Origin: http://other.example'").head,
                 "access-control");
}

Test(serve_door, listens_where_it_is_told)
{
    server_start("serve", "skep serve --host 0.0.0.0 --port 0");
    wait_until("grep -q 'plain HTTP' serve.log || test -e serve.status");
    expect_text(sh_ok("curl -s http://127.0.0.9:$(grep -oP '0.0.0.0:\\K\\d+' serve.log)/healthz"),
                "{\"ok\":true}");
}

Test(serve_door, limits_bodies_and_headers)
{
    serve(PYTHON_JOBS);
    sh_ok("body() { printf '{\"repo\": \"repo\", \"instructions\": \"pass\"}%%*s' $(($1 - 40)) ''; "
          "}\n"
          "body 1048576 > most; body 1048577 > more; test $(wc -c < most) = 1048576");
    const char *const ways[] = {"-H Expect:", "-H 'Expect: 100-continue'",
                                "-H 'Transfer-Encoding: chunked'"};
    for (size_t i = 0; i < LENGTH(ways); i++) {
        expect_code(
            fetch("POST", "/api/runs", scratch_text(BEARER " %s --data-binary @most", ways[i])),
            202);
        expect_error(
            fetch("POST", "/api/runs", scratch_text(BEARER " %s --data-binary @more", ways[i])),
            413, "--max-body");
    }
    expect_text(
        sh("curl -so /dev/null -w '%%{http_code}' -H \"X: $(printf %%040000d 0)\" " SERVER).out,
        "431");
    expect_code(get("/api/status"), 200);
}

Test(serve_door, closes_a_silent_or_trickling_connection_but_no_stream)
{
    put("slow.py", slow_script);
    serve(PYTHON_JOBS " --idle-timeout 2");
    await_gate(submit("wait(); change()", ""));
    server_start("reader", "curl -sN " BEARER " " SERVER "/api/runs/$ID/events?follow=1");
    sh_ok("./slow.py trickle");
    put("gate/open", "");
    wait_until("test -e reader.status");
    expect_has(sh_ok("cat reader.log"), "event: end");
}

Test(serve_door, limits_streams_and_connections_and_recovers)
{
    put("slow.py", slow_script);
    serve(PYTHON_JOBS);
    await_gate(submit("wait()", ""));
    expect_text(sh_ok("./slow.py crowd $ID $(cat $SKEP_HOME/serve.token)"), "64 streams, then 429");
    expect_code(get("/api/status"), 200);
    cr_assert_eq(server_stop("serve", "KILL"), 137);
    sh_ok("skep cancel $ID");
}
