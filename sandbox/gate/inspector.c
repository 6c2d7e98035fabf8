#include "sandbox/gate/inspector.h"

#include <string.h>

#include "policy/hosts.h"
#include "sandbox/gate/http.h"
#include "sandbox/gate/tls.h"

static void pass(struct inspector *inspector, size_t length, struct buffer *out)
{
    size_t gone = inspector->passed < length ? inspector->passed : length;
    buffer_add(out, buffer_text(&inspector->held) + gone, length - gone);
    buffer_drop_front(&inspector->held, length);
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
    auto_free char *name = host_or_address(given);
    if (name &&
        (text_is(name, inspector->host) ||
         (is_to_address(inspector) && hosts_match(inspector->grants, name, inspector->port))))
        return true;
    inspector->refused = name ? take(name) : text_headline(given, 100);
    return false;
}

/* Each of these takes one step, and is done if there may be another. */
static enum reading read_opening(struct inspector *inspector, struct buffer *out)
{
    const struct buffer *held = &inspector->held;
    const uint8_t *bytes = (const uint8_t *)held->data;
    bool may_be_tls = tls_is_record((uint8_t[]){bytes[0], held->length > 1 ? bytes[1] : 3});
    enum reading http = http_read_opening(held->data, held->length);
    if (may_be_tls ? held->length > 1 : http != READING_INCOMPLETE) {
        inspector->is_http = http == READING_DONE;
        inspector->state = may_be_tls           ? INSPECTING_HELLO
                           : inspector->is_http ? INSPECTING_HEAD
                                                : INSPECTING_NOTHING;
        return READING_DONE;
    }
    if (inspector->released) {
        buffer_add(out, held->data + inspector->passed, held->length - inspector->passed);
        inspector->passed = held->length;
    }
    return READING_INCOMPLETE;
}

static enum reading read_hello(struct inspector *inspector)
{
    auto_free char *name = NULL;
    enum reading reading =
        tls_read_hello((const uint8_t *)inspector->held.data, inspector->held.length, &name);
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
    buffer_drop_front(&inspector->held, head->length);
    return READING_DONE;
}

static enum reading read_head(struct inspector *inspector, struct buffer *out)
{
    cleanup(http_head_free) struct http_head head = {0};
    enum reading reading = http_read_head(inspector->held.data, inspector->held.length, &head);
    if (reading != READING_DONE)
        return reading == READING_INVALID ? refuse(inspector, "its HTTP request is ambiguous")
                                          : reading;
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
    inspector->state = head.upgrade && !inspector->proxy_authorization ? INSPECTING_NOTHING
                       : head.chunked                                  ? INSPECTING_CHUNK_SIZE
                       : head.body_length                              ? INSPECTING_BODY
                                                                       : INSPECTING_HEAD;
    return READING_DONE;
}

static enum reading read_body(struct inspector *inspector, struct buffer *out)
{
    size_t length = inspector->held.length < inspector->remaining ? inspector->held.length
                                                                  : (size_t)inspector->remaining;
    pass(inspector, length, out);
    if ((inspector->remaining -= length) == 0)
        inspector->state = inspector->chunked ? INSPECTING_CHUNK_END : INSPECTING_HEAD;
    return READING_DONE;
}

static enum reading read_chunk_size(struct inspector *inspector, struct buffer *out)
{
    size_t used;
    enum reading reading = http_read_chunk_size(inspector->held.data, inspector->held.length,
                                                &inspector->remaining, &used);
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
    const char *start = inspector->held.data, *end = memchr(start, '\n', inspector->held.length);
    if (!end)
        return READING_INCOMPLETE;
    bool trailer = inspector->state == INSPECTING_TRAILER, empty = end == start + 1;
    if (strcspn(start, "\r") + 1 != (size_t)(end - start) || end[-1] != '\r' || !(empty || trailer))
        return refuse(inspector, "its HTTP body is malformed");
    pass(inspector, (size_t)(end - start) + 1, out);
    if (empty)
        inspector->state = trailer ? INSPECTING_HEAD : INSPECTING_CHUNK_SIZE;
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
        pass(inspector, inspector->held.length, out);
        return READING_DONE;
    }
}

bool inspector_feed(struct inspector *inspector, const char *bytes, size_t length,
                    struct buffer *out)
{
    buffer_add(&inspector->held, bytes, length);
    while (!inspector->refusal && inspector->held.length && step(inspector, out) == READING_DONE)
        continue;
    if (!inspector->refusal && inspector->held.length >= LONGEST_OPENING)
        refuse(inspector, "its TLS hello or HTTP head is longer than 64 KiB");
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
