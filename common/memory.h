/* Allocation that cannot fail, and attributes that release a resource at the end of its scope.
 * Running out of memory aborts: every input that a job controls is size-checked before it is read.
 */
#pragma once

#include <dirent.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
#define NEVER_NULL __attribute__((returns_nonnull))
#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define cleanup(function) __attribute__((cleanup(function)))
#define auto_free cleanup(free_at)
#define auto_close cleanup(close_at)
#define auto_closedir cleanup(closedir_at)

/* Moves a pointer out of a variable that would free it. */
#define take(pointer)                                                                              \
    ({                                                                                             \
        __auto_type taken = (pointer);                                                             \
        (pointer) = NULL;                                                                          \
        taken;                                                                                     \
    })

/* Appends a zeroed element to a struct with `items` and `count`, and gives its address. */
#define array_add(array)                                                                           \
    ({                                                                                             \
        (array)->items = grow((array)->items, (array)->count, sizeof((array)->items[0]));          \
        &(array)->items[(array)->count++];                                                         \
    })

#define array_each(item, array)                                                                    \
    for (__auto_type(item) = (array)->items; (item) && (item) < (array)->items + (array)->count;   \
         (item)++)

/* Each result is the caller's to free. */
NEVER_NULL void *must(void *allocated);
NEVER_NULL void *allocate(size_t count, size_t size);
NEVER_NULL char *copy_text(const char *text);
char *copy_or_null(const char *text);
NEVER_NULL char *copy_span(const char *text, size_t length);
NEVER_NULL PRINTF(1, 2) char *format(const char *pattern, ...);
NEVER_NULL PRINTF(1, 0) char *format_list(const char *pattern, va_list arguments);

/* format, on the arguments that follow `pattern` in the calling function. */
#define FORMAT_ARGUMENTS(pattern)                                                                  \
    ({                                                                                             \
        va_list arguments;                                                                         \
        va_start(arguments, pattern);                                                              \
        char *formatted = format_list(pattern, arguments);                                         \
        va_end(arguments);                                                                         \
        formatted;                                                                                 \
    })

/* Makes room for element `count` and the one after it, both zeroed. For array_add. */
NEVER_NULL void *grow(void *items, size_t count, size_t size);

/* Frees what `slot` holds and stores `text`, which it takes over. */
void replace_text(char **slot, char *text);

/* These keep errno, and leave the variable safe to release again. */
void free_at(void *pointer_address);
void close_at(int *fd);
void closedir_at(DIR **directory);

/* Moves a descriptor out of a variable that would close it. */
int take_fd(int *fd);
