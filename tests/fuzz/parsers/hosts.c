/* Network grants, --resolve, proxies and providers' endpoints. */
#include "policy/hosts.h"
#include "policy/apis.h"
#include "policy/proxy.h"
#include "tests/fuzz/input.h"

static void check_grants(const char *text, const char *destination)
{
    auto_error struct error err = {0};
    auto_strings struct strings grants = {0}, narrowest = {0};
    accepted(hosts_parse(text, &grants, &err) == 0, &err);
    strings_each (grant, &grants) {
        auto_strings struct strings again = {0};
        assert(hosts_parse(grant, &again, &err) == 0 && again.count == 1);
        assert(text_is(again.items[0], grant));
    }
    int port;
    auto_free char *given = host_split(destination, &port);
    auto_free char *host = given ? host_or_address(given) : NULL;
    if (!host)
        return;
    assert(host_is_ascii(host) && port >= 0 && port <= UINT16_MAX);
    hosts_match(&grants, host, port);
    proxy_exempts(text, host, port);
    strings_adopt(&narrowest, hosts_grant_for(host, port ? port : 443));
    assert(hosts_match(&narrowest, host, port) == HOST_NAMED);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_input struct input input = input_split(bytes, length);
    auto_error struct error err = {0};
    const char *text = input.text[0];
    check_grants(text, input.text[1]);
    auto_free char *resolve = resolve_parse(text, &err);
    if (accepted(resolve, &err)) {
        auto_free char *again = resolve_parse(resolve, &err);
        assert(text_is(again, resolve));
    }
    cleanup(proxy_free) struct proxy proxy = {0};
    if (accepted(proxy_parse(text, &proxy, &err) == 0, &err) && proxy.host)
        assert(!strpbrk(proxy.host, " \r\n") &&
               strchr(proxy.authorization, '\n') == strrchr(proxy.authorization, '\n'));
    for (const struct api *api = apis; api->kind; api++) {
        auto_free char *endpoint = api_endpoint(api, text, &err);
        if (!accepted(endpoint, &err) || !api_find_path(api, input.text[1]))
            continue;
        auto_free char *url = api_url(api, endpoint, input.text[1]);
        assert(text_starts(url, endpoint) && !strpbrk(url, " \r\n"));
    }
    return 0;
}
