#include "policy/proxy.h"

#include "tests/support/shell.h"

#define BASIC "Proxy-Authorization: Basic "

SCRATCH_SUITE(proxy);

static const char *proxy_of(const char *url)
{
    cleanup(proxy_free) struct proxy proxy = {0};
    auto_error struct error err = {0};
    if (proxy_parse(url, &proxy, &err) < 0)
        return scratch_text("%s", err.cause);
    return proxy.host ? scratch_text("%s %d %s", proxy.host, proxy.port, proxy.authorization)
                      : "none";
}

Test(proxy, a_url_gives_host_port_and_password)
{
    static const char *const cases[][2] = {
        {NULL, "none"},
        {"", "none"},
        {"http://proxy.test:3128", "proxy.test 3128 "},
        {"HTTP://Proxy.test/", "proxy.test 80 "},
        {"proxy.test:8080", "proxy.test 8080 "},
        {"http://[::1]:3128/", "::1 3128 "},
        {"http://a:b@proxy.test", "proxy.test 80 " BASIC "YTpi\r\n"},
        {"http://ada@proxy.test", "proxy.test 80 " BASIC "YWRhOg==\r\n"},
        {"http://a:p%40/@proxy.test", "proxy.test 80 " BASIC "YTpwQC8=\r\n"},
        {"http://a:%0d%0a%@proxy.test", "proxy.test 80 " BASIC "YToNCiU=\r\n"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        expect_text(proxy_of(cases[i][0]), cases[i][1]);
}

Test(proxy, an_unusable_url_is_refused_without_being_repeated)
{
    static const char *const cases[][2] = {
        {"socks5://a:sesame@proxy.test", "only an http:// proxy"},
        {"https://a:sesame@proxy.test", "only an http:// proxy"},
        {"http://a:sesame@", "not of the form"},
        {"http://a:sesame", "not of the form"},
        {"http://proxy.test:99999", "not of the form"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        expect_has(proxy_of(cases[i][0]), cases[i][1]);
        expect_lacks(proxy_of(cases[i][0]), "sesame");
    }
}

Test(proxy, no_proxy_takes_names_addresses_ranges_and_ports)
{
    static const struct {
        const char *list, *host;
        bool exempt;
    } cases[] = {
        {NULL, "a.test", false},
        {"*", "a.test", true},
        {"A.test", "a.test", true},
        {"a.test", "www.a.test", true},
        {".a.test", "a.test", true},
        {"*.a.test", "www.a.test", true},
        {"a.test", "xa.test", false},
        {"x.test, y.test a.test,", "a.test", true},
        {"a.test:443", "a.test", true},
        {"a.test:80", "a.test", false},
        {".", "a.test", false},
        {"192.0.2.1", "192.0.2.1", true},
        {"2.1", "192.0.2.1", false},
        {"2001:DB8::1", "2001:db8::1", true},
        {"[2001:db8::1]:443", "2001:db8::1", true},
        {"192.0.2.0/25", "192.0.2.127", true},
        {"192.0.2.0/25", "192.0.2.128", false},
        {"2001:db8::/32", "2001:db8::1", true},
        {"0.0.0.0/0", "a.test", false},
        {"10.0.0.0/", "192.0.2.1", false},
        {"10.0.0.0/x", "192.0.2.1", false},
        {"10.0.0.0/-1", "192.0.2.1", false},
        {"192.0.2.1/33", "192.0.2.1", false},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        cr_expect_eq(proxy_exempts(cases[i].list, cases[i].host, 443), cases[i].exempt, "case %zu",
                     i);
}
