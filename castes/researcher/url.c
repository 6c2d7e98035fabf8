#include "castes/researcher/url.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/buffer.h"
#include "policy/hosts.h"

#define URL_LIMIT (8 * KIB)
#define SHOWN_LIMIT 100

static void parsed_free(CURLU **parsed)
{
    curl_url_cleanup(*parsed);
}

/* NULL if the URL has no such part. */
static char *part_of(CURLU *parsed, CURLUPart part, unsigned flags)
{
    char *theirs = NULL;
    char *ours = curl_url_get(parsed, part, &theirs, flags) ? NULL : copy_text(theirs);
    curl_free(theirs);
    return ours;
}

static int refuse(const char *text, const char *fault, struct error *err)
{
    const char *credentials_end = strrchr(text, '@');
    auto_free char *shown = text_headline(credentials_end ? credentials_end : text, SHOWN_LIMIT);
    return error_usage(err, "\"%s%s\" %s", credentials_end ? "..." : "", shown, fault);
}

static bool has_web_scheme(const char *text)
{
    return strncasecmp(text, "http://", strlen("http://")) == 0 ||
           strncasecmp(text, "https://", strlen("https://")) == 0;
}

/* It needs a dot or a port: any stray word would pass for a host otherwise. */
static bool opens_with_host(const char *text)
{
    auto_free char *authority = copy_span(text, strcspn(text, "/?#"));
    int port;
    auto_free char *given = host_split(authority, &port);
    auto_free char *host = given ? host_or_address(given) : NULL;
    return host && (port || strchr(host, '.'));
}

static char *percent_encode(const char *text)
{
    struct buffer encoded = {0};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (!isascii(*at) || !isgraph(*at) || strchr("\"<>\\`", *at))
            buffer_format(&encoded, "%%%02X", *at);
        else
            buffer_add_byte(&encoded, (char)*at);
    }
    return buffer_take(&encoded);
}

static char *read_host(CURLU *parsed)
{
    auto_free char *written = part_of(parsed, CURLUPART_HOST, 0);
    auto_free char *bare = written ? host_split(written, &(int){0}) : NULL;
    return bare ? host_or_address(bare) : NULL;
}

static int read_port(CURLU *parsed)
{
    auto_free char *port = part_of(parsed, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    return port ? (int)strtol(port, NULL, 10) : 0;
}

/* Built from the parts that we checked, so that the host which is dialled is the one judged. */
static char *spell(CURLU *parsed, const char *host)
{
    auto_free char *scheme = part_of(parsed, CURLUPART_SCHEME, 0);
    auto_free char *port = part_of(parsed, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
    auto_free char *path = part_of(parsed, CURLUPART_PATH, 0);
    auto_free char *query = part_of(parsed, CURLUPART_QUERY, 0);
    auto_buffer struct buffer text = {0};
    buffer_format(&text, strchr(host, ':') ? "%s://[%s]" : "%s://%s", scheme, host);
    if (port)
        buffer_format(&text, ":%s", port);
    buffer_add_text(&text, path ? path : "/");
    if (query)
        buffer_format(&text, "?%s", query);
    return percent_encode(text.data);
}

int url_parse(const char *text, struct url *url, struct error *err)
{
    if (strlen(text) > URL_LIMIT)
        return refuse(text, "is too long for a URL", err);
    if (!has_web_scheme(text) && !opens_with_host(text))
        return refuse(text, "is not an http or https URL", err);
    auto_free char *whole = format("%s%s", has_web_scheme(text) ? "" : "https://", text);
    cleanup(parsed_free) CURLU *parsed = must(curl_url());
    if (curl_url_set(parsed, CURLUPART_URL, whole, CURLU_ALLOW_SPACE) != CURLUE_OK)
        return refuse(text, "is not a valid URL", err);
    auto_free char *host = read_host(parsed);
    int port = read_port(parsed);
    if (!host || !port)
        return refuse(text, "has no valid host and port", err);

    auto_free char *user = part_of(parsed, CURLUPART_USER, 0);
    *url = (struct url){.text = spell(parsed, host), .port = port, .had_credentials = user != NULL};
    url->host = take(host);
    return 0;
}

struct url url_copy(const struct url *url)
{
    struct url copy = *url;
    copy.text = copy_text(url->text);
    copy.host = copy_text(url->host);
    return copy;
}

void url_free(struct url *url)
{
    free_at(&url->text);
    free_at(&url->host);
}
