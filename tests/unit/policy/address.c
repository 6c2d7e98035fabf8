/* The address rules, as pure functions: nothing here opens a socket. */
#include "policy/address.h"

#include "tests/support/shell.h"

static struct address address_of(const char *text)
{
    struct address address;
    cr_assert(address_parse(text, &address), "%s", text);
    return address;
}

/* `list` is addresses between spaces; the other two are part of the verdict on each. */
static void expect_verdicts(const char *list, const char *named, const char *wildcard)
{
    const struct address own[] = {address_of("198.51.100.7"), address_of("2001:db8::7")};
    auto_strings struct strings texts = {0};
    strings_split(&texts, list, ' ');
    strings_each (text, &texts) {
        struct address address = address_of(text);
        for (int wild = 0; wild < 2; wild++) {
            const char *refusal = address_refusal(&address, wild, own, LENGTH(own));
            auto_free char *verdict = format("%s: %s", text, refusal ? refusal : "allowed");
            expect_has(verdict, wild ? wildcard : named);
        }
    }
}

Test(address, loopback_is_refused_in_every_spelling)
{
    expect_verdicts("127.0.0.1 127.255.255.255 0.0.0.0 0.1.2.3 ::1 :: ::ffff:127.0.0.1 "
                    "64:ff9b::7f00:1 2002:7f00:1::",
                    "loopback", "loopback");
}

Test(address, link_local_and_metadata_addresses_are_refused)
{
    expect_verdicts("169.254.169.254 169.254.0.0 fe80::1 febf::1 ::ffff:169.254.169.254 "
                    "64:ff9b::a9fe:a9fe 100.100.100.200 168.63.129.16 fd00:ec2::254",
                    "link-local", "link-local");
}

Test(address, the_hosts_own_addresses_are_refused)
{
    expect_verdicts("198.51.100.7 2001:db8::7 ::ffff:198.51.100.7 64:ff9b::198.51.100.7",
                    "this host", "this host");
}

Test(address, reserved_addresses_are_refused)
{
    expect_verdicts("224.0.0.1 239.255.255.255 255.255.255.255 ff02::1 ::127.0.0.1 100::1",
                    "reserved", "reserved");
}

Test(address, private_addresses_are_refused_only_under_a_wildcard)
{
    expect_verdicts("10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.0.1 100.64.0.0 "
                    "100.127.255.255 198.18.0.1 198.19.255.255 240.0.0.1 fc00::1 fdff::1 fec0::1 "
                    "::ffff:10.0.0.1 64:ff9b::10.0.0.1 2002:c0a8:1:: 2001::1",
                    "allowed", "private");
}

Test(address, the_neighbours_of_those_ranges_are_public)
{
    expect_verdicts("9.255.255.255 11.0.0.0 126.255.255.255 128.0.0.0 172.15.255.255 172.32.0.0 "
                    "169.253.255.255 169.255.0.0 100.63.255.255 100.128.0.0 223.255.255.255 "
                    "198.51.100.8 2001:db8::8 64:ff9b::203.0.113.1",
                    "allowed", "allowed");
}

Test(address, only_plain_spellings_are_addresses)
{
    static const char *const cases[] = {"",         "127.1", "0177.0.0.1",
                                        "1.2.3.4.", "[::1]", "fe80::1%lo"};
    for (size_t i = 0; i < LENGTH(cases); i++)
        cr_expect_not(address_parse(cases[i], &(struct address){0}), "%s", cases[i]);
}

Test(address, an_address_and_port_survive_a_socket_address)
{
    static const char *const cases[] = {"192.0.2.1", "2001:db8::1"};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct address address = address_of(cases[i]), back;
        union endpoint endpoint;
        address_to_socket(&address, 8443, &endpoint);
        cr_assert_eq(endpoint.any.sa_family, i ? AF_INET6 : AF_INET);
        cr_assert_eq(address_from_socket(&endpoint.any, &back), 8443);
        auto_free char *text = address_text(&back);
        expect_text(text, cases[i]);
    }
}
