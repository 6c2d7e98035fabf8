/* A host that is itself behind a proxy. */
#include "tests/system/gate/world.h"

#define PROXY "http://proxy.test:3128"
#define BOTH "HTTP_PROXY=" PROXY " HTTPS_PROXY=" PROXY
#define PROXIED "203.0.113.99"

GATE_SUITE(gate_proxy);

static const char *behind(const char *variables, const char *options, const char *script)
{
    return in_world_ok(scratch_text("%s %s", variables, job(options, script)));
}

Test(gate_proxy, tls_goes_through_a_tunnel_and_the_proxy_resolves_the_name)
{
    make_certificates();
    expect_text(behind("HTTPS_PROXY=" PROXY, "--network site.test", CURL "https://site.test"),
                HELLO(PROXIED, 443));
    expect_has(seen(), "proxy CONNECT site.test:443 anonymous\n");
    expect_lacks(seen(), "query site.test");
    expect_text(reported("connections.0.host"), "site.test");
}

Test(gate_proxy, another_protocol_goes_through_a_tunnel)
{
    expect_text(
        behind("https_proxy=" PROXY, "--network site.test:7003", python("print(ask(dial(7003)))")),
        "220 ready");
    expect_has(seen(), "proxy CONNECT site.test:7003");
}

Test(gate_proxy, plain_http_is_forwarded_request_by_request)
{
    expect_text(
        behind("HTTP_PROXY=" PROXY, "--network site.test", CURL "site.test/a site.test/b?c"),
        HELLO(PROXIED, 80) "\n" HELLO(PROXIED, 80));
    expect_has(seen(), "proxy GET http://site.test/a anonymous\n");
    expect_has(seen(), "proxy GET http://site.test/b?c anonymous\n");
}

Test(gate_proxy, the_password_goes_to_the_proxy_and_the_job_sees_no_setting)
{
    make_certificates();
    const char *output =
        behind("url=http://ada:open%20sesame@proxy.test:3128; export HTTP_PROXY=$url "
               "https_proxy=$url NO_PROXY=other.test;",
               "--network site.test",
               CURL "-v site.test/headers https://site.test/headers 2>&1 && env && "
                    "{ curl -s -X TRACE site.test || echo no trace; }");
    expect_has(seen(), "proxy GET http://site.test/headers Basic YWRhOm9wZW4gc2VzYW1l\n");
    expect_has(seen(), "proxy CONNECT site.test:443 Basic YWRhOm9wZW4gc2VzYW1l\n");
    expect_lacks(seen(), "TRACE");
    expect_has(output, "no trace");
    static const char *const hidden[] = {"sesame", "YWRh", "_proxy", "_PROXY", "authorization"};
    for (size_t i = 0; i < LENGTH(hidden); i++) {
        expect_lacks(output, hidden[i]);
        expect_lacks(reported(""), hidden[i]);
    }
}

Test(gate_proxy, no_proxy_and_resolve_go_direct)
{
    expect_text(behind(BOTH " NO_PROXY=x.test,.www.site.test",
                       "--network site.test,www.site.test,svc.test --resolve svc.test=127.0.0.1",
                       CURL "www.site.test svc.test site.test"),
                HELLO("203.0.113.11", 80) "\n" HELLO("127.0.0.1", 80) "\n" HELLO(PROXIED, 80));
}

Test(gate_proxy, the_allow_list_comes_first)
{
    expect_text(behind(BOTH, "--network site.test",
                       "curl -s www.site.test || curl -s -H 'Host: www.site.test' site.test || "
                       "curl -s -x " PROXY " site.test || echo refused"),
                "refused");
    expect_text(seen(), "");
    expect_text(field(denial_of("www.site.test"), "count"), "2");
}

Test(gate_proxy, a_star_asks_the_proxy_for_no_private_address)
{
    expect_text(behind(BOTH, "--network '*'", "curl -s 10.9.0.5 || echo refused"), "refused");
    expect_text(seen(), "");
    expect_has(field(denial_of("10.9.0.5:80"), "hint"), "private");
}

Test(gate_proxy, a_refusal_by_the_proxy_is_reported_and_nothing_goes_direct)
{
    expect_text(behind(BOTH, "--network other.test", "curl -s https://other.test || echo failed"),
                "failed");
    expect_text(reported("connections.0.error"),
                "through the proxy proxy.test: the proxy answered: HTTP/1.1 403 Forbidden");
    expect_lacks(seen(), "connection 203.0.113");
}

Test(gate_proxy, an_unsupported_scheme_stops_only_a_job_that_has_grants)
{
    const char *variable = "HTTPS_PROXY=socks5://ada:sesame@proxy.test:1080";
    struct ran ran = in_world(scratch_text("%s %s", variable, job("--network site.test", "true")));
    expect_status(ran, 125);
    expect_has(ran.err, "cannot use HTTPS_PROXY: only an http:// proxy");
    expect_lacks(ran.err, "sesame");
    expect_text(behind(variable, "", "curl -s site.test; echo $?"), "6");
}
