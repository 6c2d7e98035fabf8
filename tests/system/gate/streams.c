/* A relayed connection behaves as a direct one does. */
#include <stdlib.h>
#include <string.h>

#include "tests/system/gate/world.h"

#define ANY_PORT "--network '*'"

GATE_SUITE(gate_streams);

Test(gate_streams, a_server_answers_after_the_job_has_half_closed)
{
    expect_text(gated(ANY_PORT, python("peer = dial(7002); peer.sendall(b'hello')\n"
                                       "peer.shutdown(socket.SHUT_WR)\n"
                                       "print(peer.makefile().read())")),
                "5 bytes");
}

Test(gate_streams, a_server_may_speak_first_and_still_listen_after_half_closing)
{
    expect_text(gated(ANY_PORT, python("peer = dial(7003); print(peer.makefile().read())\n"
                                       "peer.sendall(b'last words')")),
                "220 ready");
    expect_has(seen(), "heard last words\n");
}

Test(gate_streams, what_a_job_sent_just_before_it_ended_arrives)
{
    gated(ANY_PORT, python("dial(7002).sendall(bytes(100000)); os._exit(0)"));
    expect_has(seen(), "counted 100000\n");
}

Test(gate_streams, a_few_letters_with_no_line_end_are_not_held_back)
{
    expect_text(
        gated(ANY_PORT, python("peer = dial(7001); print(ask(peer, b'a'), ask(peer, b'b'))")),
        "a b");
}

Test(gate_streams, a_stream_that_idles_past_the_wait_for_its_opening_works_and_is_still_checked)
{
    expect_text(gated(ANY_PORT, python("peer, late = dial(80), dial(80); time.sleep(2.3)\n"
                                       "print(ask(peer, get('site.test'))); time.sleep(0.5)\n"
                                       "print(ask(peer, get('site.test')))\n"
                                       "print(ask(late, get('other.test')))")),
                HELLO(SITE, 80) "\n" HELLO(SITE, 80) "\nreset");
    expect_lacks(seen(), "other.test");
}

Test(gate_streams, a_servers_reset_is_not_passed_off_as_a_clean_end)
{
    expect_text(gated(ANY_PORT, python("print(ask(dial(7004), b'\\0'))")), "reset");
}

Test(gate_streams, a_job_that_does_not_read_stalls_both_ways_and_loses_nothing)
{
    struct ran ran = while_paused(ANY_PORT,
                                  "peer = dial(7001); peer.settimeout(0.5)\n"
                                  "block, sent = b'\\0' + os.urandom(1 << 20), bytearray()\n"
                                  "try:\n"
                                  "    while len(sent) < 1 << 28:\n"
                                  "        sent += block[:peer.send(block)]\n"
                                  "except TimeoutError:\n"
                                  "    pause()\n"
                                  "peer.settimeout(None); peer.shutdown(socket.SHUT_WR)\n"
                                  "print('intact:', peer.makefile('rb').read() == sent)",
                                  "awk '/^RssAnon/ { print $2 }' /proc/$gate/status");
    expect_status(ran, 0);
    expect_has(ran.out, "\nintact: True");
    long kib = strtol(ran.out, NULL, 10);
    cr_assert(kib > 0 && kib < 32L * 1024, "the gate holds %ld KiB", kib);
}

Test(gate_streams, large_uploads_arrive_intact_with_a_length_in_chunks_and_under_tls)
{
    make_certificates();
    const char *digest = sh_ok("head -c 20000000 /dev/urandom | tee big | sha256sum | cut -c-64");
    expect_text(gated("--network site.test", CURL "-T big http://site.test/digest && " CURL
                                                  "-T - http://site.test/digest < big && " CURL
                                                  "-T big https://site.test/digest"),
                scratch_text("%s%s%s", digest, digest, digest));
}
