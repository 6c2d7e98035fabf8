/* The job's own servers beside the gate, with nftables and without. */
#include "tests/system/gate/world.h"

GATE_SUITE(gate_ports);

static const char *without_nftables(const char *options, const char *script)
{
    return in_world_ok(scratch_text("probe no-nftables -- %s", job(options, script)));
}

Test(gate_ports, a_job_can_serve_on_a_granted_port_and_still_reach_the_granted_host)
{
    const char *script = python("own = socket.create_server(('0.0.0.0', 80))\n"
                                "peer = dial(80, '127.0.0.1'); own.accept()[0].sendall(b'mine')\n"
                                "print(ask(peer)); print(ask(dial(80), get('site.test')))");
    expect_text(gated("--strict --network site.test", script), "mine\n" HELLO(SITE, 80));
    expect_text(gated("--strict --network '*'", script), "mine\n" HELLO(SITE, 80));
}

Test(gate_ports, low_ports_open_for_the_job_and_not_for_its_caller)
{
    const char *setting = "cat /proc/sys/net/ipv4/ip_unprivileged_port_start";
    expect_text(sh_ok("probe offline -- sh -c 'skep exec -- %s; %s'", setting, setting), "0\n1024");
}

Test(gate_ports, without_nftables_grants_work_and_the_report_says_what_is_lost)
{
    expect_text(
        without_nftables("--network site.test,10.9.0.5:8080", CURL "site.test 10.9.0.5:8080"),
        HELLO(SITE, 80) "\n" HELLO("10.9.0.5", 8080));
    const cJSON *layer = entry_named(json_get(last_report(), "layers"), "diversion");
    expect_has(field(layer, ""), "degraded");
    expect_has(field(layer, "fix"), "nft_tproxy");
}

Test(gate_ports, without_nftables_nothing_more_is_reached)
{
    expect_text(without_nftables("--network site.test",
                                 "for place in " SITE " site.test:8080 127.0.0.1; do "
                                 "curl -s $place || echo refused; done"),
                "refused\nrefused\nrefused");
    expect_text(seen(), "");
    expect_text(field(denial_of(SITE ":80"), "grant"), SITE ":80");
    expect_text(field(denial_of("site.test:8080"), "grant"), "site.test:8080");
}

Test(gate_ports, without_nftables_a_star_does_not_lead_to_the_hosts_loopback)
{
    expect_text(without_nftables("--network '*'", "curl -s site.test 127.0.0.1 || echo refused"),
                HELLO(SITE, 80) "\nrefused");
    expect_lacks(seen(), "127.0.0.1");
}
