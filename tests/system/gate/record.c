/* What the report says of a job's network. */
#include "tests/system/gate/world.h"

GATE_SUITE(gate_record);

Test(gate_record, connections_are_listed_with_host_port_and_bytes)
{
    gated("--network site.test:7002", python("for size in 1000, 234:\n"
                                             "    peer = dial(7002); peer.sendall(bytes(size))\n"
                                             "    peer.shutdown(socket.SHUT_WR)\n"
                                             "    peer.makefile().read()"));
    expect_text(reported("connections.0.host"), "site.test");
    expect_text(reported("connections.0.port"), "7002");
    expect_text(reported("connections.0.count"), "2");
    expect_text(reported("connections.0.bytes_sent"), "1234");
    expect_text(reported("connections.0.bytes_received"), "19");
    expect_text(reported("connections.1"), "(absent)");
}

Test(gate_record, with_no_grant_names_are_recorded_and_never_looked_up)
{
    const char *script = "curl -s site.test; curl -s site.test; echo $?";
    in_world_ok(script);
    expect_has(seen(), "query site.test\n");
    expect_text(gated("", script), "6");
    expect_text(seen(), "");
    expect_text(field(denial_of("site.test"), "kind"), "network");
    expect_text(field(denial_of("site.test"), "count"), "2");
    expect_text(field(denial_of("site.test"), "grant"), "site.test");
}

Test(gate_record, a_redirect_to_a_second_host_is_recorded_though_the_job_hides_it)
{
    struct ran ran = in_world(job("--network site.test", "curl -sL site.test/away || true"));
    expect_status(ran, 0);
    expect_text(ran.err, "skep: denied network other.test (--network other.test)\n");
    expect_has(seen(), "request site.test /away\n");
    expect_lacks(seen(), "other.test");
}

Test(gate_record, an_attempt_just_before_the_job_ends_is_recorded)
{
    gated("", python("knock('" SITE "', 8080); os._exit(0)"));
    expect_text(field(denial_of(SITE ":8080"), "count"), "1");
}

Test(gate_record, a_connection_is_listed_though_its_lookup_outlasts_the_job)
{
    gated("--network silent.test", python("dial(80, 'silent.test').sendall(get('silent.test'))"));
    expect_text(reported("connections.0.host"), "silent.test");
}

Test(gate_record, a_link_local_address_is_not_offered_as_a_grant)
{
    gated("", python("knock('169.254.7.7', 80)"));
    cr_assert_null(json_text(denial_of("169.254.7.7:80"), "grant", NULL));
}

Test(gate_record, a_granted_host_that_cannot_be_reached_is_an_error_and_no_denial)
{
    struct ran ran = in_world(job("--strict --network site.test:81,absent.test",
                                  "curl -s site.test:81 || curl -s absent.test || true"));
    expect_status(ran, 0);
    expect_has(ran.err,
               "connection to site.test port 81 failed: cannot connect: Connection refused");
    expect_has(ran.err, "connection to absent.test port 80 failed: cannot resolve absent.test");
}

Test(gate_record, strict_fails_a_job_for_a_denied_name)
{
    gated("--strict --network site.test", CURL "site.test");
    struct ran ran = in_world(job("--strict --network site.test", "curl -s other.test; true"));
    expect_status(ran, 1);
    expect_has(ran.err, "because of --strict");
}

Test(gate_record, a_pasted_url_stops_the_job_with_the_right_spelling)
{
    struct ran ran = in_world(job("--network https://Site.test:8443/path", "echo ran"));
    expect_status(ran, 125);
    expect_text(ran.out, "");
    expect_has(ran.err, "--network site.test:8443\n");
}
