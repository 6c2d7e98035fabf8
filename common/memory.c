#include "common/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *must(void *allocated)
{
    if (!allocated) {
        fputs("skep: out of memory\n", stderr);
        abort();
    }
    return allocated;
}

void *allocate(size_t count, size_t size)
{
    return must(calloc(count ? count : 1, size));
}

char *copy_text(const char *text)
{
    return must(strdup(text));
}

char *copy_or_null(const char *text)
{
    return text ? copy_text(text) : NULL;
}

char *copy_span(const char *text, size_t length)
{
    return must(strndup(text, length));
}

char *format_list(const char *pattern, va_list arguments)
{
    int saved = errno;
    char *text = NULL;
    if (vasprintf(&text, pattern, arguments) < 0)
        text = NULL;
    errno = saved;
    return must(text);
}

char *format(const char *pattern, ...)
{
    return FORMAT_ARGUMENTS(pattern);
}

void *grow(void *items, size_t count, size_t size)
{
    /* The capacity is not stored: it doubles whenever the count reaches a power of two. */
    if (!items || (count & (count - 1)) == 0)
        items = must(reallocarray(items, 2 * count + 2, size));
    memset((char *)items + count * size, 0, 2 * size);
    return items;
}

void replace_text(char **slot, char *text)
{
    free(*slot);
    *slot = text;
}

void free_at(void *pointer_address)
{
    int saved = errno;
    void *pointer;
    memcpy(&pointer, pointer_address, sizeof(pointer));
    free(pointer);
    memset(pointer_address, 0, sizeof(pointer));
    errno = saved;
}

void close_at(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

void closedir_at(DIR **directory)
{
    int saved = errno;
    if (*directory)
        closedir(*directory);
    *directory = NULL;
    errno = saved;
}

int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}
