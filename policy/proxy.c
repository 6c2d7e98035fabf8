#include "policy/proxy.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/buffer.h"
#include "policy/hosts.h"

static void percent_decode(const char *text, struct buffer *out)
{
    for (; *text; text++) {
        bool escaped =
            *text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        if (!escaped) {
            buffer_add_byte(out, *text);
            continue;
        }
        buffer_add_byte(out, (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16));
        text += 2;
    }
}

static char *basic_authorization(const char *user_and_password)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    auto_buffer struct buffer plain = {0};
    auto_buffer struct buffer encoded = {0};
    percent_decode(user_and_password, &plain);
    buffer_add_text(&plain, strchr(user_and_password, ':') ? "" : ":");
    for (size_t at = 0; at < plain.length; at += 3) {
        size_t left = plain.length - at;
        unsigned group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < left ? (unsigned char)plain.data[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            buffer_add(&encoded, i <= left ? &digits[group >> (18 - 6 * i) & 63] : "=", 1);
    }
    return format("Proxy-Authorization: Basic %s\r\n", buffer_text(&encoded));
}

int proxy_parse(const char *url, struct proxy *proxy, struct error *err)
{
    *proxy = (struct proxy){0};
    if (!url || !*url)
        return 0;
    const char *scheme_end = strstr(url, "://");
    if (scheme_end && strncasecmp(url, "http://", strlen("http://")) != 0)
        return error_set(err, "only an http:// proxy is supported, which carries HTTPS too");
    auto_free char *authority = text_trim(scheme_end ? scheme_end + 3 : url);
    char *user_end = strrchr(authority, '@'), *place = user_end ? user_end + 1 : authority;
    place[strcspn(place, "/")] = '\0';
    auto_free char *given = host_split(place, &proxy->port);
    if (!given || !(proxy->host = host_or_address(given)))
        return error_set(err, "it is not of the form http://HOST:PORT");
    if (!proxy->port)
        proxy->port = 80;
    if (user_end)
        *user_end = '\0';
    proxy->authorization = user_end ? basic_authorization(authority) : copy_text("");
    return 0;
}

void proxy_free(struct proxy *proxy)
{
    free_at(&proxy->host);
    free_at(&proxy->authorization);
}

static bool range_has(const char *range, const char *host)
{
    const char *slash = strchrnul(range, '/');
    auto_free char *start = copy_span(range, (size_t)(slash - range));
    struct address first, address;
    char *end;
    unsigned long bits = strtoul(slash + 1, &end, 10);
    if (!isdigit((unsigned char)slash[1]) || *end || bits > 128 || !address_parse(start, &first) ||
        !address_parse(host, &address))
        return false;
    bits += strchr(start, ':') ? 0 : 96;
    return bits <= 128 && address_within(&address, &first, (int)bits);
}

static bool entry_has(const char *entry, const char *host, int port)
{
    if (strchr(entry, '/'))
        return range_has(entry, host);
    int only_port;
    auto_free char *given = host_split(entry + strspn(entry, "*."), &only_port);
    auto_free char *name = given ? host_or_address(given) : NULL;
    auto_free char *suffix = name ? format(".%s", name) : NULL;
    return text_is(entry, "*") || (name && (!only_port || only_port == port) &&
                                   (text_is(host, name) || text_ends(host, suffix)));
}

bool proxy_exempts(const char *list, const char *host, int port)
{
    auto_strings struct strings groups = {0};
    auto_strings struct strings entries = {0};
    strings_split(&groups, list ? list : "", ',');
    strings_each (group, &groups)
        strings_split(&entries, group, ' ');
    strings_each (entry, &entries) {
        if (entry_has(entry, host, port))
            return true;
    }
    return false;
}
