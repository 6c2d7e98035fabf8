/* A granted server may serve other sites too. A job cannot ask it for them. */
#include "tests/system/gate/world.h"

#define GRANT "--network site.test"

GATE_SUITE(gate_fronting);

/* Outside, the same snippet must get its answer. */
static void expect_stopped(const char *code, const char *target, const char *reason)
{
    const char *script = python(scratch_text("print(%s)", code));
    expect_has(in_world_ok(script), "hello from " SITE);
    expect_text(gated(GRANT, script), "reset");
    expect_has(field(denial_of(target), "hint"), reason);
    expect_lacks(seen(), "other.test");
}

static void expect_no_server_reached(const char *code, const char *target, const char *reason)
{
    expect_stopped(code, target, reason);
    expect_text(seen(), "");
    expect_text(reported("connections"), "[]");
}

Test(gate_fronting, another_server_name_reaches_no_server)
{
    make_certificates();
    expect_no_server_reached("shake_hands('other.test')", "other.test", "names another server");
}

Test(gate_fronting, a_hello_with_no_name_reaches_no_server)
{
    make_certificates();
    expect_no_server_reached("shake_hands(None)", "site.test:443", "names no server");
}

Test(gate_fronting, a_hello_to_a_granted_address_needs_no_name)
{
    make_certificates();
    expect_text(gated("--network " SITE ":443", CURL "https://" SITE), HELLO(SITE, 443));
}

Test(gate_fronting, another_host_reaches_no_server)
{
    expect_no_server_reached("ask(dial(80), get('other.test'))", "other.test", "another host");
}

Test(gate_fronting, another_host_in_an_absolute_target_reaches_no_server)
{
    expect_no_server_reached("ask(dial(80), get('site.test', 'http://other.test/'))", "other.test",
                             "another host");
}

Test(gate_fronting, another_host_in_split_writes_reaches_no_server)
{
    expect_no_server_reached("ask(dial(80), b'G', b'ET / HT', b'TP/1.1\\r\\nHo', b'st: other', "
                             "b'.test\\r\\n\\r', b'\\n')",
                             "other.test", "another host");
}

Test(gate_fronting, a_request_with_no_host_reaches_no_server)
{
    expect_no_server_reached("ask(dial(80), b'GET / HTTP/1.0\\r\\n\\r\\n')", "site.test:80",
                             "names no host");
}

Test(gate_fronting, a_second_request_is_checked_too)
{
    expect_stopped("ask(peer := dial(80), get('site.test')) and ask(peer, get('other.test'))",
                   "other.test", "another host");
    expect_has(seen(), "request site.test /\n");
}

Test(gate_fronting, a_request_after_a_declined_upgrade_is_checked_too)
{
    expect_stopped("ask(peer := dial(80), get('site.test', '/', 'Upgrade: h2c\\r\\n')) and "
                   "ask(peer, get('other.test'))",
                   "other.test", "another host");
    expect_has(seen(), "request site.test /\n");
}
