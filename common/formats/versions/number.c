#include <ctype.h>

#include "common/formats/versions/scheme.h"

#define LONGEST_STEP 90

bool number_read(const char **at, struct number *number)
{
    const char *start = *at;
    while (**at == '0')
        (*at)++;
    number->digits = *at;
    while (isdigit((unsigned char)**at))
        (*at)++;
    number->length = (size_t)(*at - number->digits);
    return *at != start;
}

/* The length goes first, so that a longer number sorts later. */
void number_add_key(struct buffer *key, struct number number)
{
    size_t length = number.length;
    for (; length >= LONGEST_STEP; length -= LONGEST_STEP)
        buffer_add_byte(key, ' ' + LONGEST_STEP);
    buffer_add_byte(key, (char)(' ' + length));
    if (number.length)
        buffer_add(key, number.digits, number.length);
}

void number_add_text(struct buffer *text, struct number number)
{
    if (number.length)
        buffer_add(text, number.digits, number.length);
    else
        buffer_add_byte(text, '0');
}
