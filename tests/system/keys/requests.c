/* What reaches a credential's host and what comes back, seen through `skep exec` and curl. */
#include <stdlib.h>

#include "tests/system/keys/forge.h"

FORGE_SUITE(credential);

static const char *reported(const char *path)
{
    return field(last_report(), path);
}

Test(credential, the_host_gets_the_value_and_the_job_a_placeholder)
{
    struct ran ran =
        with_credential("", "echo $TOKEN; " WITH_TOKEN "/api -H \"X-Key: a${TOKEN}b\"");
    expect_text(ran.out, PLACEHOLDER "\nok");
    expect_text(forge_saw("0.headers.authorization"), "Bearer " VALUE);
    expect_text(forge_saw("0.headers.x-key"), "a" VALUE "b");
    expect_text(forge_saw("0.headers.host"), "site.test");
    expect_text(reported("policy.credentials"), "[\"TOKEN=site.test\"]");
    expect_text(reported("connections.0.port"), "443");
    expect_lacks(reported(""), VALUE);
}

Test(credential, it_is_swapped_inside_basic_but_not_in_a_path_or_a_body)
{
    struct ran ran =
        with_credential("", "curl -sS -u me:$TOKEN https://site.test/digest?$TOKEN -d $TOKEN");
    expect_has(sh_ok("printf " PLACEHOLDER " | sha256sum"), ran.out);
    expect_text(forge_saw("0.headers.authorization"),
                scratch_text("Basic %s", sh_ok("printf me:$TOKEN | base64")));
    expect_text(forge_saw("0.path"), "/digest?" PLACEHOLDER);
}

Test(credential, the_value_is_nowhere_in_the_job_even_if_it_is_allowed_in)
{
    const char *search = "env; cat /proc/*/environ /proc/*/cmdline /skep/*.pem | tr -d '\\0'";
    const char *allowed = " --env-allow TOKEN --env-allow FORGE_TOKEN";
    expect_has(inside(allowed, search).out, VALUE);
    struct ran ran = with_credential(allowed, search);
    expect_has(ran.out, "TOKEN=" PLACEHOLDER);
    expect_has(ran.err, "the value of FORGE_TOKEN is withheld");
    expect_lacks(ran.out, VALUE);
    expect_lacks(ran.out, "PRIVATE KEY");
}

Test(credential, another_host_gets_only_the_placeholder)
{
    setenv("OTHER", "another-secret-value", 1);
    struct ran ran = with_credential(
        " --credential OTHER=other.test",
        "curl -sS -H \"Authorization: Bearer $TOKEN\" -H \"X-Key: $OTHER\" https://other.test/api");
    expect_text(ran.out, "no token");
    expect_text(forge_saw("0.headers.authorization"), "Bearer " PLACEHOLDER);
    expect_text(forge_saw("0.headers.x-key"), "another-secret-value");
}

Test(credential, a_host_that_is_only_granted_keeps_its_own_certificate)
{
    sh_ok("cp ../forge.pem .");
    setenv("SSL_CERT_FILE", scratch_text("%s/work/forge.pem", getenv("SCRATCH")), 1);
    struct ran ran = with_credential(" --network other.test --env-allow SSL_CERT_FILE",
                                     "curl -sSv https://other.test/public; " WITH_TOKEN "/api");
    expect_text(ran.out, "open to allok");
    expect_has(ran.err, "issuer: CN=forge");
}

Test(credential, a_request_that_names_another_host_is_denied)
{
    expect_has(with_credential("", WITH_TOKEN "/api -H 'Host: other.test'").out, "skep: denied");
    expect_text(reported("denials.0.target"), "other.test");
    expect_text(forge_saw(""), "[]");
}

Test(credential, a_redirect_is_left_to_the_job)
{
    expect_text(with_credential("", WITH_TOKEN "/away -w '%{http_code} %{redirect_url}'").out,
                "302 https://other.test/public");
    expect_text(forge_saw("1"), "(absent)");
}

Test(credential, a_server_that_cannot_be_verified_gets_nothing)
{
    struct ran ran = inside("--resolve third.test=127.0.0.1:8443 --credential TOKEN=third.test",
                            "curl -sS -u me:$TOKEN https://third.test/api");
    expect_has(ran.out, "cannot reach third.test:443");
    unsetenv("SSL_CERT_FILE");
    expect_has(with_credential("", WITH_TOKEN "/api").err, "certificate");
    expect_text(forge_saw(""), "[]");
}

Test(credential, plain_http_has_the_value_only_where_the_rule_says_so)
{
    const char *plain = "--resolve site.test=127.0.0.1:8081 --credential TOKEN=";
    const char *call = "curl -sS -u me:$TOKEN http://site.test/api";
    expect_status(inside(scratch_text("%ssite.test", plain), call), 7);
    expect_text(inside(scratch_text("%ssite.test --network site.test", plain), call).out,
                "no token");
    expect_has(inside(scratch_text("%ssite.test:80", plain), call).err, "takes only HTTPS");
    expect_text(forge_saw("1"), "(absent)");
    expect_text(inside(scratch_text("%shttp://site.test", plain), call).out, "ok");
}

Test(credential, an_address_can_be_its_host)
{
    expect_text(inside_ok("--credential TOKEN=127.0.0.1:8443",
                          "curl -sS -u me:$TOKEN https://127.0.0.1:8443/api"),
                "ok");
}

Test(credential, a_reply_that_quotes_it_is_masked)
{
    for (int chunked = 0; chunked < 2; chunked++) {
        struct ran ran = with_credential(
            "", scratch_text("curl -sSi --compressed -u me:$TOKEN https://site.test/quote%s",
                             chunked ? "?chunked" : ""));
        expect_status(ran, 0);
        expect_has(ran.out, "X-Seen: [masked]\r\n");
        expect_has(ran.out, "\r\n\r\ngot Basic [masked] and [masked].");
        expect_lacks(ran.out, "Set-Cookie");
    }
    expect_text(forge_saw("0.headers.accept-encoding"), "identity");
}

Test(credential, a_reply_that_hides_it_by_compression_is_cut_off)
{
    struct ran ran = with_credential("", WITH_TOKEN "/quote?gzip --compressed");
    cr_assert_neq(ran.status, 0);
    expect_text(ran.out, "");
    expect_has(ran.err, "holds a credential");
    put("../files/page", "anything");
    expect_has(with_credential("", WITH_TOKEN "/page?br").out, "cannot be searched");
}

Test(credential, a_reply_cannot_be_had_in_ranges_too_short_to_mask)
{
    sh_ok("mkdir ../files; printf $TOKEN > ../files/log");
    struct ran ran = with_credential("", WITH_TOKEN "/log -i -r 0-5");
    expect_has(ran.out, "\r\n\r\n[masked]");
    expect_lacks(ran.out, "Accept-Ranges");
    expect_has(with_credential("", WITH_TOKEN "/log -H 'X-Ms-Range: bytes=0-5'").out,
               "only a part");
}

Test(credential, it_goes_in_no_header_that_a_server_would_quote_cut_short)
{
    struct ran ran =
        with_credential("", WITH_TOKEN "/api -i -H \"X-Request-Id: $(printf %0245d 0)$TOKEN\"");
    expect_lacks(ran.out, scratch_text("%.10s", VALUE));
    expect_has(ran.out, "not in X-Request-Id");
    expect_text(forge_saw(""), "[]");
}

Test(credential, reading_allows_no_form_under_the_name_of_gits_fetch)
{
    struct ran ran = with_credential(",read", WITH_TOKEN "/api/git-upload-pack -d _method=DELETE");
    expect_has(ran.out, "skep: denied");
    expect_text(forge_saw(""), "[]");
}

Test(credential, a_download_arrives_byte_for_byte_or_not_at_all)
{
    sh_ok("mkdir ../files; cd ../files; head -c 5000000 /dev/urandom > big; gzip -1k big; "
          "(cat big; echo $TOKEN) > leaky");
    expect_text(
        with_credential("", WITH_TOKEN "/big | sha256sum; " WITH_TOKEN "/big.gz?gzip | sha256sum")
            .out,
        sh("sha256sum < ../files/big; sha256sum < ../files/big.gz").out);
    expect_has(with_credential("", WITH_TOKEN "/big -I").out, "Content-Length: 5000000\r\n");
    struct ran ran = with_credential("", WITH_TOKEN "/leaky -o /tmp/got || tail -c 99 /tmp/got | "
                                                    "tr -cd '[:print:]'");
    expect_has(ran.err, "holds a credential");
    expect_lacks(ran.out, VALUE);
}

Test(credential, large_and_chunked_bodies_go_up_whole_on_one_connection)
{
    sh_ok("head -c 5000000 /dev/urandom > body");
    const char *sum = sh_ok("sha256sum < body | cut -c-64");
    struct ran ran = with_credential(
        "", "up=\"-sSv -u me:$TOKEN https://site.test/digest --expect100-timeout 50\"; "
            "curl $up -T body --next $up -T - --next $up --data-binary @body -H Expect: < body");
    expect_text(ran.out, scratch_text("%s%s%s", sum, sum, sum));
    expect_has(ran.err, "HTTP/1.1 100 Continue");
    expect_text(forge_saw("1.headers.transfer-encoding"), "chunked");
    expect_text(forge_saw("2.peer"), forge_saw("0.peer"));
    expect_text(reported("connections.0.count"), "1");
}

Test(credential, a_server_may_answer_before_it_has_the_body)
{
    struct ran ran = with_credential("", "head -c 20000000 /dev/zero | " WITH_TOKEN
                                         "/early -T - -o /dev/null -w '%{http_code} ' "
                                         "--next -u me:$TOKEN https://site.test/api");
    /* Its reset can overtake its answer. Either way the job hears, and can go on. */
    cr_assert(text_is(ran.out, "413 ok") || text_is(ran.out, "502 ok"), "%s", ran.out);
}

Test(credential, a_request_outside_its_methods_and_paths_is_denied_with_the_flag)
{
    const char *script =
        "for call in /api/items/7 '/api/items -d x' '/api/items/7 -X DELETE' "
        "/api/items2; do " WITH_TOKEN "$call -o /dev/null -w '%{http_code} '; done";
    expect_text(with_credential("/api/items,GET,POST", script).out, "200 200 403 403 ");
    expect_text(forge_saw("2"), "(absent)");
    expect_text(reported("denials.0.target"), "DELETE site.test/api/items/7");
    const char *flags = scratch_text("/api/items,GET,POST %s %s", reported("denials.0.hint"),
                                     reported("denials.1.hint"));
    expect_text(with_credential(flags, script).out, "200 200 200 200 ");
}

Test(credential, a_disguised_path_or_method_is_denied)
{
    struct ran ran = with_credential(
        "/api/items,GET", "for call in /../x /%2e%2e/x /..%2fx '?_method=DELETE' "
                          "' -H X-HTTP-Method-Override:DELETE' ''; do " WITH_TOKEN
                          "/api/items$call --path-as-is -o /dev/null -w '%{http_code} '; done");
    expect_text(ran.out, "403 403 403 403 403 200 ");
    expect_text(forge_saw("1"), "(absent)");
}

Test(credential, beside_a_grant_of_the_host_only_the_value_is_narrowed)
{
    const char *script = "curl -sS https://site.test/public; " WITH_TOKEN "/public";
    expect_has(with_credential("/api --network site.test", script).out, "open to allskep: denied");
    expect_lacks(with_credential("/api", script).out, "open to all");
    expect_text(forge_saw("1"), "(absent)");
}

Test(credential, the_authority_is_new_joins_the_usual_roots_and_vouches_for_no_other_host)
{
    const char *script = "cmp $SSL_CERT_FILE /etc/ssl/certs/ca-certificates.crt; "
                         "grep -c BEGIN $SSL_CERT_FILE; "
                         "tac $SSL_CERT_FILE | sed /BEGIN/q | tac | openssl x509 -text";
    const char *first = with_credential("", script).out;
    /* The job's own, and the operator's from SSL_CERT_FILE. */
    expect_has(first, sh_ok("expr $(grep -c BEGIN /etc/ssl/certs/ca-certificates.crt) + 2"));
    expect_lacks(first, "differ");
    expect_has(first, "Name Constraints: critical");
    expect_has(first, "DNS:site.test\n");
    expect_has(first, "IP:0.0.0.0/0.0.0.0");
    cr_assert_str_neq(first, with_credential("", script).out);
    expect_text(inside_ok("", "echo ${SSL_CERT_FILE-unset}"), "unset");
}

/* As for the archive of `make dist`, whose libcurl was built for another distribution. */
Test(credential, the_first_request_finds_the_hosts_authorities_where_libcurl_does_not_look)
{
    const char *host = "bwrap --dev-bind / / --tmpfs /etc/ssl --unsetenv SSL_CERT_FILE";
    const char *request = job(RESOLVE "--credential TOKEN=site.test", WITH_TOKEN "/api");
    expect_has(sh("%s %s", host, request).out, "cannot reach");
    expect_text(sh_ok("%s --ro-bind $SSL_CERT_FILE /etc/ssl/ca-bundle.pem %s", host, request),
                "ok");
}

Test(credential, a_value_that_cannot_serve_is_refused_and_not_repeated)
{
    const char *const cases[][2] = {{"", "is empty or unset"},
                                    {"sk-ant-oat01-abcdef", "serves only Claude Code"},
                                    {"short", "too short to mask"},
                                    {"two lines\nof text", "a line break"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        setenv("TOKEN", cases[i][0], 1);
        struct ran ran = with_credential("", "true");
        expect_status(ran, 125);
        expect_has(ran.err, cases[i][1]);
    }
    struct ran ran = sh("TOKEN=ghp_abcdefgh skep exec --credential TOKEN=ghp_abcdefgh -- true");
    expect_has(ran.err, "was given the value");
    expect_lacks(ran.err, "ghp_abcdefgh");
}
