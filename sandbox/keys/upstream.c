/* Sending an admitted request to its server, and the screened reply to the gate as it comes. */
#include <poll.h>
#include <string.h>

#include "common/authorities.h"
#include "common/file.h"
#include "policy/hosts.h"
#include "sandbox/keys/holder.h"
#include "sandbox/keys/screen.h"

#define CONNECT_SECONDS 20L
/* Of a reply that comes while the request's body is still being sent. */
#define MOST_EARLY (16 * MIB)

struct exchange {
    const struct holder *holder;
    CURL *curl;
    int channel;
    const struct wire_request *request;
    const struct errand *errand;
    struct buffer part; /* of the body */
    size_t part_used;
    int64_t received;
    bool body_ended, broken;
    struct screen screen;
    struct error undialled;
    char complaint[CURL_ERROR_SIZE];
};

/* A body of another length than was stated would let a second request pass unjudged. */
static bool receive_part(struct exchange *exchange)
{
    int64_t stated = exchange->request->length == BODY_ABSENT ? 0 : exchange->request->length;
    enum frame_kind kind = frame_receive(exchange->channel, &exchange->part);
    exchange->part_used = 0;
    exchange->received += (int64_t)exchange->part.length;
    exchange->body_ended = kind == FRAME_END;
    if (exchange->body_ended)
        exchange->broken |=
            exchange->part.length || (stated != BODY_UNMEASURED && exchange->received != stated);
    else
        exchange->broken |=
            kind != FRAME_DATA || (stated != BODY_UNMEASURED && exchange->received > stated);
    return !exchange->broken;
}

static bool skip_body(struct exchange *exchange)
{
    while (!exchange->broken && !exchange->body_ended)
        receive_part(exchange);
    return !exchange->broken;
}

static size_t on_read(char *bytes, size_t size, size_t count, void *context)
{
    struct exchange *exchange = context;
    while (!exchange->body_ended && exchange->part_used == exchange->part.length) {
        if (!receive_part(exchange))
            return CURL_READFUNC_ABORT;
    }
    size_t left = exchange->part.length - exchange->part_used;
    size_t length = left < size * count ? left : size * count;
    memcpy(bytes, buffer_text(&exchange->part) + exchange->part_used, length);
    exchange->part_used += length;
    /* libcurl does not ask again once it has as much as was stated. */
    if (length == left && exchange->received == exchange->request->length && !skip_body(exchange))
        return CURL_READFUNC_ABORT;
    return length;
}

static bool flush(struct exchange *exchange)
{
    struct buffer *frames = &exchange->screen.frames;
    if (!exchange->body_ended)
        return frames->length <= MOST_EARLY;
    exchange->broken |= write_all(exchange->channel, frames->data, frames->length) < 0;
    buffer_resize(frames, 0);
    return !exchange->broken;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *context)
{
    struct exchange *exchange = context;
    return screen_line(&exchange->screen, bytes, size * count) && flush(exchange) ? size * count
                                                                                  : 0;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    struct exchange *exchange = context;
    return screen_body(&exchange->screen, bytes, size * count) && flush(exchange) ? size * count
                                                                                  : 0;
}

/* Stops a request, and its cost, once the gate has given it up. */
static int on_progress(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    const struct exchange *exchange = context;
    (void)a, (void)b, (void)c, (void)d;
    return poll(&(struct pollfd){exchange->channel, 0, 0}, 1, 0) > 0;
}

static curl_socket_t on_dial(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    struct exchange *exchange = context;
    const struct routes *routes = &exchange->holder->routes;
    const struct credential_rule *rule = exchange->errand->rule;
    (void)purpose, (void)address;
    /* A proxy would read a value that is sent in the clear. */
    const struct proxy *proxy =
        rule->plain ? NULL : dial_proxy_for(routes, rule->host, rule->port, false);
    error_clear(&exchange->undialled);
    return dial(routes, rule->host, rule->port, proxy, true, &exchange->undialled);
}

static int on_dialled(void *context, curl_socket_t socket, curlsocktype purpose)
{
    (void)context, (void)socket, (void)purpose;
    return CURL_SOCKOPT_ALREADY_CONNECTED;
}

/* A credential's host is reached under the rules of any granted one, and gets the very target that
 * was judged. `unresolved` only keeps libcurl from looking the name up. */
static void set_own_dialling(struct exchange *exchange, struct curl_slist *unresolved)
{
    CURL *curl = exchange->curl;
    curl_easy_setopt(curl, CURLOPT_CONNECT_TO, unresolved);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, on_dial);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, on_dialled);
    curl_easy_setopt(curl, CURLOPT_REQUEST_TARGET, exchange->request->target);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)LONGEST_FRAME);
}

static void set_request(struct exchange *exchange)
{
    const struct wire_request *request = exchange->request;
    CURL *curl = exchange->curl;
    curl_easy_setopt(curl, CURLOPT_URL, exchange->errand->url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    if (exchange->screen.head_only) {
        curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    } else if (request->length != BODY_ABSENT) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->length);
    }
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_read);
    curl_easy_setopt(curl, CURLOPT_READDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, exchange);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, exchange->complaint);
}

/* libcurl verifies TLS and follows no redirect unless it is told otherwise. */
static void set_connection(struct exchange *exchange)
{
    const struct buffer *trusted = &exchange->holder->trusted;
    const struct proxy *proxy = exchange->errand->proxy;
    CURL *curl = exchange->curl;
    /* Not the proxy's URL: libcurl would quote that, password and all, in an error for the job. */
    auto_free char *place = proxy ? host_with_port(proxy->host, proxy->port) : copy_text("");
    curl_easy_setopt(curl, CURLOPT_PROXY, place);
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    authorities_use_hosts(curl);
    if (trusted->length)
        curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB,
                         &((struct curl_blob){trusted->data, trusted->length, CURL_BLOB_NOCOPY}));
}

static CURLcode perform(struct exchange *exchange)
{
    const struct errand *errand = exchange->errand;
    struct curl_slist *headers = must(curl_slist_append(NULL, "Expect:"));
    strings_each (header, &errand->headers)
        headers = must(curl_slist_append(headers, header));
    auto_free char *authorization = text_trim(errand->proxy ? errand->proxy->authorization : "");
    struct curl_slist proxy_headers = {.data = authorization};
    set_request(exchange);
    set_connection(exchange);
    struct curl_slist unresolved = {.data = "::127.0.0.1:"};
    if (errand->rule)
        set_own_dialling(exchange, &unresolved);
    curl_easy_setopt(exchange->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(exchange->curl, CURLOPT_PROXYHEADER, *authorization ? &proxy_headers : NULL);
    CURLcode code = curl_easy_perform(exchange->curl);
    curl_slist_free_all(headers);
    return code;
}

static enum failure failure_of(CURLcode code, bool sent)
{
    switch (code) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR: /* a handshake that broke off; not a bad certificate */
        return FAILURE_UNREACHED;
    case CURLE_OPERATION_TIMEDOUT:
        return sent ? FAILURE_PASSING : FAILURE_UNREACHED;
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_SEND_FAIL_REWIND:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return FAILURE_PASSING;
    default:
        return sent ? FAILURE_LASTING : FAILURE_UNSENT;
    }
}

static void add_failure(struct exchange *exchange, CURLcode code)
{
    const char *server = exchange->errand->server, *fault = exchange->screen.fault;
    const struct error *undialled = &exchange->undialled;
    if (undialled->usage) {
        frame_add_pair(&exchange->screen.frames, FRAME_DENIED, undialled->fix, undialled->cause);
        return;
    }
    long sent = 0;
    curl_easy_getinfo(exchange->curl, CURLINFO_REQUEST_SIZE, &sent);
    auto_free char *failure = format("%d", failure_of(code, sent));
    auto_free char *cause = fault ? format("%s answered, but %s", server, fault)
                                  : format("cannot reach %s: %s", server,
                                           undialled->cause       ? undialled->cause
                                           : *exchange->complaint ? exchange->complaint
                                                                  : curl_easy_strerror(code));
    /* libcurl may quote the server. */
    auto_free char *masked = mask_text(&exchange->errand->secrets, cause);
    frame_add_pair(&exchange->screen.frames, FRAME_FAILED, failure, masked);
}

bool upstream_exchange(const struct holder *holder, CURL *curl, int channel,
                       const struct wire_request *request, const struct errand *errand)
{
    struct exchange exchange = {holder,
                                curl,
                                channel,
                                request,
                                errand,
                                .screen = {.mask.secrets = &errand->secrets,
                                           .head_only = text_is(request->method, "HEAD"),
                                           .drops_cookies = errand->drops_cookies}};
    bool has_body = request->length > 0 || request->length == BODY_UNMEASURED;
    if (has_body || skip_body(&exchange)) {
        CURLcode code = perform(&exchange);
        if (code != CURLE_OK || !screen_end(&exchange.screen))
            add_failure(&exchange, code);
    }
    bool sound = skip_body(&exchange) && flush(&exchange);
    curl_easy_reset(curl);
    screen_free(&exchange.screen);
    error_clear(&exchange.undialled);
    buffer_free(&exchange.part);
    return sound;
}
