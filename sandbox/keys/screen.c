#include "sandbox/keys/screen.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LONGEST_HEAD (LONGEST_FRAME / 2)
#define MOST_PENDING (16 * MIB)
#define BLOCK (64 * KIB)
#define GZIP_OR_ZLIB (MAX_WBITS + 32)
#define HOLDS_SECRET "its reply holds a credential, and cannot be masked without damage"

/* These concern the connection to the server, and not the job's, which has no ranges. */
static const char *const dropped[] = {
    "connection:",        "keep-alive:",    "proxy-", "trailer:",
    "upgrade:",           "alt-svc:",       "te:",    "content-length:",
    "transfer-encoding:", "accept-ranges:", NULL};

static bool fail(struct screen *screen, const char *fault)
{
    screen->fault = fault;
    return false;
}

static bool is_named(const char *header, const char *start)
{
    return header_is_among(header, (const char *const[]){start, NULL});
}

static void read_framing(struct screen *screen, const char *header)
{
    const char *value = header_value(header);
    if (is_named(header, "content-length:")) {
        bool number = *value && strlen(value) < 19 && !value[strspn(value, "0123456789")];
        screen->head.length = number ? strtoll(value, NULL, 10) : BODY_UNMEASURED;
    } else if (is_named(header, "transfer-encoding:")) {
        screen->chunked = true;
        screen->unreadable |= strcasecmp(value, "chunked") != 0;
    } else if (is_named(header, "content-encoding:") && *value &&
               strcasecmp(value, "identity") != 0) {
        screen->unreadable |= screen->compressed ||
                              (strcasecmp(value, "gzip") != 0 && strcasecmp(value, "x-gzip") != 0 &&
                               strcasecmp(value, "deflate") != 0);
        screen->compressed = true;
    }
}

static bool begin_body(struct screen *screen)
{
    struct wire_head *head = &screen->head;
    if (screen->chunked)
        head->length = BODY_UNMEASURED;
    if (screen->head_only || head->status == 204 || head->status == 304)
        screen->state = SCREENING_NO_BODY;
    else if (!screen->mask.secrets->count)
        screen->state = SCREENING_DOWNLOAD;
    else if (head->status == 206)
        return fail(screen, "its reply is only a part, which cannot be searched for a credential");
    else if (screen->unreadable)
        return fail(screen, "its reply is in an encoding that cannot be searched for a credential");
    else if (screen->compressed && inflateInit2(&screen->inflater, GZIP_OR_ZLIB) != Z_OK)
        return fail(screen, "zlib cannot start");
    else
        screen->state = screen->compressed                             ? SCREENING_COMPRESSED
                        : head->length == BODY_UNMEASURED              ? SCREENING_STREAM
                        : head->length > (int64_t)LARGEST_MASKED_WHOLE ? SCREENING_DOWNLOAD
                                                                       : SCREENING_WHOLE;
    if (screen->state != SCREENING_WHOLE)
        wire_add_head(&screen->frames, head);
    return true;
}

bool screen_line(struct screen *screen, const char *bytes, size_t length)
{
    if (screen->state != SCREENING_HEAD)
        return true; /* a trailer */
    while (length && bytes[length - 1] && strchr(" \t\r\n", bytes[length - 1]))
        length--;
    auto_free char *line = copy_span(bytes, length);
    if (!length)
        return screen->head.status < 200 || begin_body(screen);
    if (text_starts(line, "HTTP/")) {
        long status = strtol(strchrnul(line, ' '), NULL, 10);
        wire_head_free(&screen->head);
        screen->head = (struct wire_head){status > 0 && status < 1000 ? (int)status : 0,
                                          .length = BODY_UNMEASURED};
        screen->chunked = screen->compressed = screen->unreadable = false;
        return true;
    }
    if (!header_is_sound(line))
        return true;
    read_framing(screen, line);
    auto_free char *masked = mask_text(screen->mask.secrets, line);
    if ((screen->head_size += strlen(masked) + 1) > LONGEST_HEAD)
        return fail(screen, "the head of its reply is too long");
    if (header_is_sound(masked) && !header_is_among(line, dropped) &&
        !(screen->drops_cookies && is_named(line, "set-cookie")))
        strings_adopt(&screen->head.headers, take(masked));
    return true;
}

static void release(struct screen *screen, size_t length)
{
    frame_add(&screen->frames, FRAME_DATA, screen->pending.data, length);
    buffer_drop_front(&screen->pending, length);
}

/* How far the job is kept behind the server. The mask holds back only what may start a secret, so
 * if that showed, a job that chose the reply could guess the secret a byte at a time. */
static size_t lag_of(const struct screen *screen)
{
    size_t longest = 0;
    strings_each (secret, screen->mask.secrets)
        longest = strlen(secret) > longest ? strlen(secret) : longest;
    return longest * MASK_LONGEST_SPELLING;
}

static void release_behind(struct screen *screen)
{
    size_t held = screen->mask.held.length, lag = lag_of(screen);
    size_t kept = lag > held ? lag - held : 0;
    if (screen->pending.length > kept)
        release(screen, screen->pending.length - kept);
}

/* Compressed bytes wait until enough has been inflated after them. */
static bool search_compressed(struct screen *screen, const char *bytes, size_t length)
{
    z_stream *inflater = &screen->inflater;
    auto_free char *block = allocate(BLOCK, 1);
    auto_buffer struct buffer unused = {0};
    buffer_add(&screen->pending, bytes, length);
    inflater->next_in = (Bytef *)bytes;
    inflater->avail_in = (uInt)length;
    do {
        inflater->next_out = (Bytef *)block;
        inflater->avail_out = BLOCK;
        int status = inflate(inflater, Z_SYNC_FLUSH);
        if (status == Z_STREAM_END)
            status = inflateReset(inflater);
        if (status != Z_OK && status != Z_BUF_ERROR)
            return fail(screen, "its reply is not compressed in the way that it says");
        mask_add(&screen->mask, block, BLOCK - inflater->avail_out, &unused);
        screen->inflated_since += BLOCK - inflater->avail_out;
        buffer_resize(&unused, 0);
    } while (!screen->mask.found && (inflater->avail_in || !inflater->avail_out));
    if (screen->mask.found || screen->pending.length > MOST_PENDING)
        return fail(screen, HOLDS_SECRET);
    if (screen->inflated_since >= lag_of(screen)) {
        release(screen, screen->waiting);
        screen->waiting = screen->pending.length;
        screen->inflated_since = 0;
    }
    return true;
}

bool screen_body(struct screen *screen, const char *bytes, size_t length)
{
    if (screen->state == SCREENING_HEAD)
        return fail(screen, "its reply has no head");
    if (screen->state == SCREENING_NO_BODY)
        return true;
    if (screen->state == SCREENING_COMPRESSED)
        return search_compressed(screen, bytes, length);
    mask_add(&screen->mask, bytes, length, &screen->pending);
    /* No secret has a line break, and a stream's events must not wait for the next. */
    bool at_rest = screen->state == SCREENING_STREAM && length && bytes[length - 1] == '\n';
    if (at_rest)
        mask_end(&screen->mask, &screen->pending);
    if (screen->state == SCREENING_DOWNLOAD && screen->mask.found)
        return fail(screen, HOLDS_SECRET);
    if (at_rest)
        release(screen, screen->pending.length);
    else if (screen->state != SCREENING_WHOLE)
        release_behind(screen);
    return screen->pending.length <= MOST_PENDING ||
           fail(screen, "its reply is longer than it says");
}

bool screen_end(struct screen *screen)
{
    bool compressed = screen->state == SCREENING_COMPRESSED;
    auto_buffer struct buffer unused = {0};
    if (screen->state == SCREENING_HEAD)
        return fail(screen, "its reply has no head");
    mask_end(&screen->mask, compressed ? &unused : &screen->pending);
    if (screen->mask.found && (compressed || screen->state == SCREENING_DOWNLOAD))
        return fail(screen, HOLDS_SECRET);
    if (screen->state == SCREENING_WHOLE) {
        screen->head.length = (int64_t)screen->pending.length;
        wire_add_head(&screen->frames, &screen->head);
    }
    release(screen, screen->pending.length);
    frame_add(&screen->frames, FRAME_END, "", 0);
    return true;
}

void screen_free(struct screen *screen)
{
    if (screen->state == SCREENING_COMPRESSED)
        inflateEnd(&screen->inflater);
    buffer_free(&screen->mask.held);
    buffer_free(&screen->frames);
    buffer_free(&screen->pending);
    wire_head_free(&screen->head);
}
