/* The JSON documents in a file: the file itself, or each *.json in it if it is a zip. A program
 * that reads one needs libzip. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

typedef int bundle_visitor(void *context, const struct buffer *document, struct error *err);

/* Reads from the start of a regular file, holding one document at a time. An error in a zip names
 * the entry. */
int bundle_read(int fd, bundle_visitor *visit, void *context, struct error *err);

/* Whether a file's name ends in .json or .zip, in any letter case. */
bool bundle_is_named(const char *name);
/* Whether the file starts as a zip does. */
bool bundle_is_zip(int fd);
