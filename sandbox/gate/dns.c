#include "sandbox/gate/dns.h"

#define HEADER_LENGTH 12
#define LONGEST_NAME 255
#define LONGEST_LABEL 63
#define NO_SUCH_NAME 3

bool dns_read_query(const uint8_t *message, size_t length, struct dns_query *query)
{
    bool is_query = length > HEADER_LENGTH && (message[2] & 0xf8) == 0;
    if (!is_query || message[4] != 0 || message[5] != 1)
        return false;
    auto_buffer struct buffer name = {0};
    size_t at = HEADER_LENGTH;
    /* A longer label is a pointer, and a first name has nothing to point to. */
    for (size_t size; (size = message[at++]) != 0;) {
        if (size > LONGEST_LABEL || size >= length - at ||
            at + size >= HEADER_LENGTH + LONGEST_NAME)
            return false;
        buffer_add_text(&name, name.length ? "." : "");
        for (size_t end = at + size; at < end; at++) {
            uint8_t byte = message[at];
            if (byte <= ' ' || byte > '~' || byte == '.' || byte == '\\')
                buffer_format(&name, "\\%03u", byte);
            else
                buffer_add_byte(&name, (char)byte);
        }
    }
    if (length - at < 4)
        return false;
    buffer_add_text(&name, name.length ? "" : ".");
    *query = (struct dns_query){buffer_take(&name), message[at] << 8 | message[at + 1], at + 4};
    return true;
}

void dns_write_answer(const uint8_t *message, const struct dns_query *query, bool exists,
                      const uint8_t *address, struct buffer *answer)
{
    /* An authoritative response from a recursive server, with the query's id and question. */
    const uint8_t header[HEADER_LENGTH] = {
        message[0], message[1], 0x84 | (message[2] & 1), 0x80 | (exists ? 0 : NO_SUCH_NAME), 0,
        1,          0,          address != NULL};
    /* The question's name, type A, class IN, an hour to live, four bytes. */
    static const uint8_t record[] = {0xc0, HEADER_LENGTH, 0, 1, 0, 1, 0, 0, 0x0e, 0x10, 0, 4};
    buffer_add(answer, header, sizeof(header));
    buffer_add(answer, message + HEADER_LENGTH, query->length - HEADER_LENGTH);
    if (address) {
        buffer_add(answer, record, sizeof(record));
        buffer_add(answer, address, 4);
    }
}
