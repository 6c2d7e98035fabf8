#include "sandbox/gate/inspector.h"

#include <string.h>

#include "policy/hosts.h"
#include "sandbox/gate/http.h"
#include "sandbox/gate/tls.h"

/* The bytes that are not yet judged. A parser sees no more than the limit, so that its verdict does
 * not depend on how much one read brought. */
static const char *next(const struct inspector *inspector)
{
    return inspector->held.data + inspector->judged;
}

static size_t available(const struct inspector *inspector)
{
    size_t length = inspector->held.length - inspector->judged;
    return length < LONGEST_OPENING ? length : LONGEST_OPENING;
}

static void pass(struct inspector *inspector, size_t length, struct buffer *out)
{
    size_t gone = inspector->passed < length ? inspector->passed : length;
    buffer_add(out, next(inspector) + gone, length - gone);
    inspector->judged += length;
    inspector->passed -= gone;
}

static enum reading refuse(struct inspector *inspector, const char *refusal)
{
    inspector->refusal = refusal;
    return READING_INVALID;
}

static bool is_to_address(const struct inspector *inspector)
{
    return address_parse(inspector->host, &(struct address){0});
}

static bool names_the_host(struct inspector *inspector, const char *given)
{
    /* A server would not map other letters to the granted ones, as host_name does. */
    auto_free char *name = host_is_ascii(given) ? host_or_address(given) : NULL;
    if (name &&
        (text_is(name, inspector->host) ||
         (is_to_address(inspector) && hosts_match(inspector->grants, name, inspector->port))))
        return true;
    if (*given)
        inspector->refused = name ? take(name) : text_headline(given, 100);
    return false;
}

/* Each of these takes one step, and is done if there may be another. */
static enum reading read_opening(struct inspector *inspector, struct buffer *out)
{
    size_t length = available(inspector);
    enum reading tls = tls_read_opening((const uint8_t *)next(inspector), length, inspector->port);
    enum reading http = http_read_opening(next(inspector), length, inspector->port);
    if (tls == READING_INCOMPLETE || http == READING_INCOMPLETE) {
        if (inspector->released) {
            buffer_add(out, next(inspector) + inspector->passed, length - inspector->passed);
            inspector->passed = length;
        }
        return READING_INCOMPLETE;
    }
    inspector->is_http |= http == READING_DONE;
    inspector->state = tls == READING_DONE    ? INSPECTING_HELLO
                       : http == READING_DONE ? INSPECTING_HEAD
                                              : INSPECTING_NOTHING;
    return READING_DONE;
}

static enum reading read_hello(struct inspector *inspector)
{
    auto_free char *name = NULL;
    enum reading reading =
        tls_read_hello((const uint8_t *)next(inspector), available(inspector), &name);
    if (reading != READING_DONE)
        return reading == READING_INVALID ? refuse(inspector, "its TLS hello is malformed")
                                          : reading;
    if (!name && !is_to_address(inspector))
        return refuse(inspector, "its TLS hello names no server");
    if (name && !names_the_host(inspector, name))
        return refuse(inspector, "its TLS hello names another server");
    inspector->state = INSPECTING_NOTHING;
    return READING_DONE;
}

static enum reading forward_head(struct inspector *inspector, const struct http_head *head,
                                 struct buffer *out)
{
    /* A forward proxy cannot carry another protocol, so that goes through a tunnel. */
    if (head->upgrade && !inspector->past_first_request)
        inspector->proxy_authorization = NULL;
    inspector->past_first_request = true;
    if (!inspector->proxy_authorization) {
        pass(inspector, head->length, out);
        return READING_DONE;
    }
    /* The proxy would answer a TRACE by echoing its own password. */
    if (strcasecmp(head->method, "TRACE") == 0 || strcasecmp(head->method, "CONNECT") == 0)
        return refuse(inspector, "its HTTP method is meant for the proxy");
    auto_free char *authority = host_with_port(inspector->host, inspector->port);
    if (inspector->port == 80)
        authority[strlen(authority) - strlen(":80")] = '\0';
    http_write_for_proxy(head, authority, inspector->proxy_authorization, out);
    inspector->judged += head->length;
    return READING_DONE;
}

static enum reading read_head(struct inspector *inspector, struct buffer *out)
{
    cleanup(http_head_free) struct http_head head = {0};
    enum reading reading = http_read_head(next(inspector), available(inspector), &head);
    if (reading != READING_DONE)
        return reading == READING_INVALID ? refuse(inspector, "its HTTP request is ambiguous")
                                          : reading;
    if (!head.hosts.count && !is_to_address(inspector))
        return refuse(inspector, "its HTTP request names no host");
    strings_each (authority, &head.hosts) {
        int port;
        auto_free char *name = host_split(authority, &port);
        if (!names_the_host(inspector, name ? name : authority))
            return refuse(inspector, "its HTTP request names another host");
    }
    if (forward_head(inspector, &head, out) != READING_DONE)
        return READING_INVALID;
    inspector->remaining = head.body_length;
    inspector->chunked = head.chunked;
    /* The server may decline an upgrade, and read on as before. So what follows is a new opening.
     */
    bool upgrading = head.upgrade && !inspector->proxy_authorization;
    inspector->released |= upgrading;
    inspector->after_request = upgrading ? INSPECTING_OPENING : INSPECTING_HEAD;
    inspector->state = head.chunked       ? INSPECTING_CHUNK_SIZE
                       : head.body_length ? INSPECTING_BODY
                                          : inspector->after_request;
    return READING_DONE;
}

static enum reading read_body(struct inspector *inspector, struct buffer *out)
{
    size_t length = available(inspector);
    length = length < inspector->remaining ? length : (size_t)inspector->remaining;
    pass(inspector, length, out);
    if ((inspector->remaining -= length) == 0)
        inspector->state = inspector->chunked ? INSPECTING_CHUNK_END : inspector->after_request;
    return READING_DONE;
}

static enum reading read_chunk_size(struct inspector *inspector, struct buffer *out)
{
    size_t used;
    enum reading reading =
        http_read_chunk_size(next(inspector), available(inspector), &inspector->remaining, &used);
    if (reading != READING_DONE)
        return reading == READING_INVALID ? refuse(inspector, "its HTTP body is malformed")
                                          : reading;
    pass(inspector, used, out);
    inspector->state = inspector->remaining ? INSPECTING_BODY : INSPECTING_TRAILER;
    return READING_DONE;
}

/* The empty line after a chunk, or a line of the trailer. */
static enum reading read_chunk_line(struct inspector *inspector, struct buffer *out)
{
    const char *start = next(inspector), *end = memchr(start, '\n', available(inspector));
    if (!end)
        return READING_INCOMPLETE;
    bool trailer = inspector->state == INSPECTING_TRAILER, empty = end == start + 1;
    if (strcspn(start, "\r") + 1 != (size_t)(end - start) || end[-1] != '\r' || !(empty || trailer))
        return refuse(inspector, "its HTTP body is malformed");
    pass(inspector, (size_t)(end - start) + 1, out);
    if (empty)
        inspector->state = trailer ? inspector->after_request : INSPECTING_CHUNK_SIZE;
    return READING_DONE;
}

static enum reading step(struct inspector *inspector, struct buffer *out)
{
    switch (inspector->state) {
    case INSPECTING_OPENING:
        return read_opening(inspector, out);
    case INSPECTING_HELLO:
        return read_hello(inspector);
    case INSPECTING_HEAD:
        return read_head(inspector, out);
    case INSPECTING_BODY:
        return read_body(inspector, out);
    case INSPECTING_CHUNK_SIZE:
        return read_chunk_size(inspector, out);
    case INSPECTING_CHUNK_END:
    case INSPECTING_TRAILER:
        return read_chunk_line(inspector, out);
    default:
        pass(inspector, available(inspector), out);
        return READING_DONE;
    }
}

bool inspector_feed(struct inspector *inspector, const char *bytes, size_t length,
                    struct buffer *out)
{
    buffer_add(&inspector->held, bytes, length);
    while (!inspector->refusal && available(inspector) && step(inspector, out) == READING_DONE)
        continue;
    if (!inspector->refusal && available(inspector) == LONGEST_OPENING)
        refuse(inspector, "its TLS hello or HTTP head is longer than 64 KiB");
    buffer_drop_front(&inspector->held, inspector->judged);
    inspector->judged = 0;
    return !inspector->refusal;
}

void inspector_release(struct inspector *inspector, struct buffer *out)
{
    inspector->released = true;
    inspector->proxy_authorization = NULL;
    inspector_feed(inspector, "", 0, out);
}

void inspector_free(struct inspector *inspector)
{
    buffer_free(&inspector->held);
    free_at(&inspector->refused);
}
