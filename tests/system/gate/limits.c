/* A job cannot make the gate, or its record, grow without end. */
#include "tests/system/gate/world.h"

GATE_SUITE(gate_limits);

static void expect_limit(const char *target, const char *hint)
{
    const cJSON *denial = denial_of(target);
    expect_text(field(denial, "kind"), "limit");
    expect_has(field(denial, "hint"), hint);
}

Test(gate_limits, names_run_out_and_the_earlier_ones_still_resolve)
{
    expect_text(gated("--network '*.test'",
                      python("print(sum(resolves(f'n{n}.test') for n in range(1010)), "
                             "resolves('n0.test'))")),
                "1000 True");
    expect_limit("names", "1000 different names");
}

Test(gate_limits, the_list_of_denials_ends_and_counts_the_rest)
{
    struct ran ran = in_world(job("", python("for n in range(1010): resolves(f'n{n}.test')")));
    expect_limit("denials", "1000 denied targets");
    expect_text(field(denial_of("denials"), "count"), "10");
    expect_has(ran.err, "skep: denied limit denials");
    expect_has(ran.err, "lists all 1001 denials");
    expect_lacks(ran.err, "n20.test");
}

Test(gate_limits, destinations_run_out)
{
    struct ran ran =
        in_world(job("--network '*'", python("for port in range(10000, 11005):\n"
                                             "    ask(dial(port, '" SITE "'), b'\\0')")));
    expect_limit("destinations", "1000 different hosts and ports");
    expect_has(ran.err, "lists all 1000 that could not be reached");
}

Test(gate_limits, connections_run_out)
{
    /* An empty record is the quickest way to use one up: nothing is dialled. */
    expect_text(gated("--network site.test:7001",
                      python("address = socket.gethostbyname('site.test')\n"
                             "for _ in range(9999):\n"
                             "    ask(dial(7001, address), b'\\x16\\3\\1\\0\\0')\n"
                             "print(ask(dial(7001), b'last\\n'))\n"
                             "print(visit(7001))")),
                "last\nreset");
    expect_limit("connections", "10000 connections in all");
}

Test(gate_limits, only_so_many_connections_are_open_at_once_and_closing_one_makes_room)
{
    expect_text(gated("--network site.test:7001",
                      python("peers = [dial(7001) for _ in range(512)]\n"
                             "print({ask(peer, b'ping\\n') for peer in peers}, visit(7001))\n"
                             "peers.pop().close()\n"
                             "while visit(7001) != 'ping': time.sleep(0.01)")),
                "{'ping'} reset");
    expect_limit("open_connections", "512 connections at once");
}
