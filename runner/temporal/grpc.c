#include "runner/temporal/grpc.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/authorities.h"
#include "common/file.h"
#include "common/version.h"

#define FRAME_HEADER 5
#define LONGEST_REPLY (16 * MIB)
#define LONGEST_KEY (16 * KIB)
#define CONNECT_MS 10000L
#define GRACE_MS 2000
#define KEEP_ALIVE_SECONDS 20L
#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"
/* Before this version, a second request fails on an HTTP/2 connection that has no TLS. */
#define CURL_REUSES_PLAIN 0x080000

struct exchange {
    const struct grpc_call *call;
    struct curl_slist *headers, *route;
    struct buffer body;
    struct intake intake;
    char *status, *message;
    char complaint[CURL_ERROR_SIZE];
};

static void exchange_free(struct exchange *exchange)
{
    curl_slist_free_all(exchange->headers);
    curl_slist_free_all(exchange->route);
    buffer_free(&exchange->body);
    free_at(&exchange->status);
    free_at(&exchange->message);
}

/* Leaves `key` NULL if there is none. */
static int read_key(const struct endpoint *endpoint, char **key, struct error *err)
{
    auto_buffer struct buffer text = {0};
    const char *path = endpoint->api_key_file;
    if (path && file_read(AT_FDCWD, path, LONGEST_KEY, &text) < 0)
        return error_errno(err, "cannot read the API key in %s", path);
    if (!path && !endpoint->api_key)
        return 0;
    *key = text_trim(path ? buffer_text(&text) : endpoint->api_key);
    return **key && !strpbrk(*key, "\r\n") ? 0 : error_set(err, "the API key must be one line");
}

static bool is_address(const char *address)
{
    const char *port = strrchr(address, ':');
    size_t host = strspn(address, *address == '[' ? "[]:." HOST_CHARACTERS : HOST_CHARACTERS);
    char *end;
    long number = port && isdigit((unsigned char)port[1]) ? strtol(port + 1, &end, 10) : 0;
    return number > 0 && number <= UINT16_MAX && !*end && port > address && address + host >= port;
}

int endpoint_check(struct endpoint *endpoint, struct error *err)
{
    const char *const files[] = {endpoint->authorities, endpoint->certificate,
                                 endpoint->private_key};
    const char *name = endpoint->server_name;
    auto_free char *key = NULL;
    int status = read_key(endpoint, &key, err);
    for (size_t i = 0; i < LENGTH(files) && status == 0; i++) {
        if (files[i] && access(files[i], R_OK) < 0)
            status = error_errno(err, "cannot read %s", files[i]);
        endpoint->tls |= files[i] != NULL;
    }
    if ((err->usage = status < 0))
        return -1;
    endpoint->tls |= key || name;
    if (!is_address(endpoint->address))
        return error_usage(err, "the address is \"%s\": write HOST:PORT, such as 127.0.0.1:7233",
                           endpoint->address);
    if (name && (!*name || name[strspn(name, HOST_CHARACTERS)]))
        return error_usage(err, "--tls-server-name takes a host name, not \"%s\"", name);
    if (endpoint->private_key && !endpoint->certificate)
        return error_usage(err, "--tls-key goes with --tls-cert");
    return 0;
}

void channel_close(struct channel *channel)
{
    curl_easy_cleanup(take(channel->curl));
}

/* The status is among the trailers, or among the headers if there is no body. */
static size_t read_header(char *bytes, size_t size, size_t count, void *context)
{
    struct exchange *exchange = context;
    auto_free char *line = copy_span(bytes, size * count);
    char **slot = text_starts(line, "grpc-status:")    ? &exchange->status
                  : text_starts(line, "grpc-message:") ? &exchange->message
                                                       : NULL;
    if (slot)
        replace_text(slot, text_trim(strchr(line, ':') + 1));
    return size * count;
}

static int is_interrupted(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    const struct exchange *exchange = context;
    /* A reply that has begun may hold a task, which would be lost. */
    return !exchange->body.length &&
           poll(&(struct pollfd){exchange->call->interrupt, POLLIN, 0}, 1, 0) > 0;
}

PRINTF(2, 3) static void add_line(struct curl_slist **list, const char *pattern, ...)
{
    auto_free char *line = FORMAT_ARGUMENTS(pattern);
    *list = must(curl_slist_append(*list, line));
}

static void aim(CURL *curl, const struct endpoint *endpoint, struct exchange *exchange)
{
    const char *name = endpoint->server_name;
    auto_free char *url =
        format("%s://%s%s%s", endpoint->tls ? "https" : "http", name ? name : endpoint->address,
               name ? strrchr(endpoint->address, ':') : "", exchange->call->path);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    if (name)
        add_line(&exchange->route, "::%s", endpoint->address);
    curl_easy_setopt(curl, CURLOPT_CONNECT_TO, exchange->route);
    curl_easy_setopt(
        curl, CURLOPT_HTTP_VERSION,
        (long)(endpoint->tls ? CURL_HTTP_VERSION_2TLS : CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE));
    curl_easy_setopt(curl, CURLOPT_SSLCERT, endpoint->certificate);
    curl_easy_setopt(curl, CURLOPT_SSLKEY, endpoint->private_key);
    authorities_use_hosts(curl);
    if (endpoint->authorities) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, endpoint->authorities);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    if (endpoint->tls)
        return;
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_FORBID_REUSE,
                     (long)(curl_version_info(CURLVERSION_NOW)->version_num < CURL_REUSES_PLAIN));
}

static void prepare(CURL *curl, struct exchange *exchange, const char *key)
{
    const struct grpc_call *call = exchange->call;
    add_line(&exchange->headers, "content-type: application/grpc");
    add_line(&exchange->headers, "te: trailers");
    add_line(&exchange->headers, "grpc-timeout: %" PRId64 "m", call->timeout_ms);
    add_line(&exchange->headers, "%s", call->header);
    if (key)
        add_line(&exchange->headers, "authorization: Bearer %s", key);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, exchange->headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "skep/" SKEP_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_MS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(call->timeout_ms + GRACE_MS));
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPIDLE, KEEP_ALIVE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, exchange->complaint);
    exchange->intake = (struct intake){&exchange->body, .limit = LONGEST_REPLY};
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, intake_add);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &exchange->intake);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, read_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_interrupted);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, exchange);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

static int failed_as(int status, struct error *err)
{
    err->number = status;
    return -1;
}

int grpc_unframe(const struct buffer *body, struct buffer *reply, struct error *err)
{
    uint32_t length = 0;
    if (body->length >= FRAME_HEADER)
        memcpy(&length, body->data + 1, sizeof(length));
    if (body->length != FRAME_HEADER + (size_t)ntohl(length) || body->data[0]) {
        error_set(err, "the reply is not one plain gRPC message");
        return failed_as(GRPC_INTERNAL, err);
    }
    buffer_add(reply, body->data + FRAME_HEADER, body->length - FRAME_HEADER);
    return 0;
}

static int judge(CURL *curl, CURLcode code, const struct exchange *exchange, struct error *err)
{
    long http = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &http);
    if (text_is(exchange->status, "0"))
        return 0;
    if (exchange->status) {
        char *words = curl_easy_unescape(curl, exchange->message ? exchange->message : "", 0, NULL);
        error_set(err, "%.500s (gRPC status %.10s)", words ? words : "", exchange->status);
        curl_free(words);
        return failed_as((int)strtol(exchange->status, NULL, 10), err);
    }
    if (code == CURLE_OK)
        error_set(err, "the answer is HTTP %ld, and not gRPC", http);
    else
        error_set(err, "%s", *exchange->complaint ? exchange->complaint : curl_easy_strerror(code));
    return failed_as(http == 401 || http == 403 ? GRPC_UNAUTHENTICATED : GRPC_UNAVAILABLE, err);
}

int grpc_call(struct channel *channel, const struct grpc_call *call, struct buffer *reply,
              struct error *err)
{
    cleanup(exchange_free) struct exchange exchange = {.call = call};
    auto_buffer struct buffer frame = {0};
    auto_free char *key = NULL;
    if (read_key(channel->endpoint, &key, err) < 0)
        return failed_as(GRPC_UNAVAILABLE, err);
    uint32_t length = htonl((uint32_t)call->request->length);
    buffer_add_byte(&frame, 0);
    buffer_add(&frame, &length, sizeof(length));
    buffer_add(&frame, call->request->data, call->request->length);

    CURL *curl = channel->curl = channel->curl ? channel->curl : must(curl_easy_init());
    aim(curl, channel->endpoint, &exchange);
    prepare(curl, &exchange, key);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)frame.length);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, frame.data);
    int status = judge(curl, curl_easy_perform(curl), &exchange, err);
    /* It points into this frame of the stack. */
    curl_easy_reset(curl);
    return status < 0 ? -1 : grpc_unframe(&exchange.body, reply, err);
}

bool grpc_may_pass(int status)
{
    return status == GRPC_CANCELLED || status == GRPC_UNKNOWN || status == GRPC_DEADLINE_EXCEEDED ||
           status == GRPC_RESOURCE_EXHAUSTED || status == GRPC_ABORTED || status == GRPC_INTERNAL ||
           status == GRPC_UNAVAILABLE;
}
