#include "runner/advisories/download.h"

/* For CURLOPT_PROTOCOLS: libcurl keeps it, and its successor came only in 7.85. */
#define CURL_DISABLE_DEPRECATION
#include <curl/curl.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/authorities.h"
#include "common/file.h"
#include "common/options.h"
#include "common/reply_headers.h"
#include "common/version.h"

#define SIZE_LIMIT_GIB 4
#define MOST_REDIRECTS 10L
#define SLOWEST_BYTES_A_SECOND 256L
#define HTTP_OK 200
#define HTTP_NOT_MODIFIED 304
/* Before this version, a password follows a redirect to another port or protocol. */
#define CURL_KEEPS_PASSWORDS 0x075300

struct session {
    CURL *easy;
    struct curl_slist *headers;
    struct strings reply_headers;
    int fd;
    uint64_t received;
    int failure; /* errno, from writing */
};

static void session_free(struct session *session)
{
    curl_easy_cleanup(session->easy);
    curl_slist_free_all(session->headers);
    strings_free(&session->reply_headers);
}

static size_t receive(char *bytes, size_t size, size_t count, void *context)
{
    struct session *session = context;
    size_t length = size * count;
    if ((session->received += length) > (uint64_t)SIZE_LIMIT_GIB * GIB)
        session->failure = EFBIG;
    else if (write_all(session->fd, bytes, length) < 0)
        session->failure = errno;
    return session->failure ? 0 : length;
}

static void add_header(struct session *session, const char *name, const char *value)
{
    if (!value || strpbrk(value, "\r\n"))
        return;
    auto_free char *line = format("%s: %s", name, value);
    session->headers = must(curl_slist_append(session->headers, line));
}

static char *copy_header(const struct session *session, const char *name)
{
    const char *value = reply_headers_find(&session->reply_headers, name);
    return value ? copy_text(value) : NULL;
}

static bool may_follow(const char *url)
{
    return !strchr(url, '@') ||
           curl_version_info(CURLVERSION_NOW)->version_num >= CURL_KEEPS_PASSWORDS;
}

/* libcurl reads the proxy variables itself, and keeps credentials from other hosts. */
static void prepare(struct session *session, const struct download *download)
{
    CURL *easy = session->easy;
    long patience = (long)((download->patience_ms + 999) / 1000);
    long protocols = CURLPROTO_HTTPS | (text_starts(download->url, "https:") ? 0 : CURLPROTO_HTTP);
    const char *authorities = setting_or("CURL_CA_BUNDLE", setting_or("SSL_CERT_FILE", NULL));
    if (authorities)
        curl_easy_setopt(easy, CURLOPT_CAINFO, authorities);
    add_header(session, "If-None-Match", download->etag);
    add_header(session, "If-Modified-Since", download->etag ? NULL : download->last_modified);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, session->headers);
    curl_easy_setopt(easy, CURLOPT_URL, download->url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS, protocols);
    curl_easy_setopt(easy, CURLOPT_REDIR_PROTOCOLS, protocols);
    curl_easy_setopt(easy, CURLOPT_FOLLOWLOCATION, (long)may_follow(download->url));
    curl_easy_setopt(easy, CURLOPT_MAXREDIRS, MOST_REDIRECTS);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, patience);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, patience);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, SLOWEST_BYTES_A_SECOND);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "skep/" SKEP_VERSION);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(easy, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, session);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, reply_headers_add);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, &session->reply_headers);
}

/* libcurl's detailed messages can quote a proxy's URL with its password, so they are not used. */
static int explain(const struct session *session, CURLcode result, struct error *err)
{
    static const struct {
        CURLcode result;
        const char *cause, *fix;
    } faults[] = {
        {CURLE_UNSUPPORTED_PROTOCOL, "it redirects away from HTTP or HTTPS, or from HTTPS to HTTP",
         "give the final URL with --from"},
        {CURLE_WRITE_ERROR, "the reply has too many headers", "check --from"},
        {CURLE_PARTIAL_FILE, "the download was cut short", "try again"},
        {CURLE_OPERATION_TIMEDOUT, "the server is silent or too slow",
         "try again, or raise --timeout"},
        {CURLE_PEER_FAILED_VERIFICATION, "the server's certificate is not trusted",
         "for a private authority, name its file in CURL_CA_BUNDLE"},
    };
    if (session->failure == EFBIG)
        return error_set(err, "it is too large to store; the limit is %d GiB", SIZE_LIMIT_GIB);
    if (session->failure) {
        errno = session->failure;
        return error_errno(err, "cannot store it");
    }
    for (size_t i = 0; i < LENGTH(faults); i++) {
        if (faults[i].result == result) {
            error_set(err, "%s", faults[i].cause);
            return error_fix(err, "%s", faults[i].fix);
        }
    }
    error_set(err, "%s", curl_easy_strerror(result));
    return error_fix(err, "check the network and https_proxy, or name a mirror with --from");
}

int download_run(struct download *download, struct error *err)
{
    cleanup(session_free) struct session session = {must(curl_easy_init()), .fd = download->fd};
    authorities_use_hosts(session.easy);
    prepare(&session, download);
    CURLcode result = curl_easy_perform(session.easy);
    if (result != CURLE_OK && result != CURLE_HTTP_RETURNED_ERROR)
        return explain(&session, result, err);
    long status = 0;
    curl_easy_getinfo(session.easy, CURLINFO_RESPONSE_CODE, &status);
    if (status == HTTP_NOT_MODIFIED && session.headers)
        return 0;
    if (status / 100 == 3 && !may_follow(download->url)) {
        error_set(err, "it redirects, and a libcurl before 7.83 could send the password along");
        return error_fix(err, "give the final URL with --from");
    }
    if (status != HTTP_OK) {
        error_set(err, "the server answered HTTP %ld", status);
        return error_fix(err, "check --from, or choose what the server has with --ecosystem");
    }
    replace_text(&download->etag, copy_header(&session, "ETag"));
    replace_text(&download->last_modified, copy_header(&session, "Last-Modified"));
    return 1;
}

void download_free(struct download *download)
{
    free_at(&download->etag);
    free_at(&download->last_modified);
}
