/* What an evidence folder holds. Nothing here follows a link, or blocks on what it finds. */
#pragma once

#include "common/digest.h"
#include "common/error.h"
#include "common/text.h"

#define DIGEST_LENGTH (sizeof(struct digest) - 1)

/* The sorted paths of all but directories. It owns them. */
struct inventory {
    struct strings files;   /* less SHA256SUMS */
    struct strings objects; /* those under objects/ */
};

int inventory_take(int folder, struct inventory *inventory, struct error *err);
void inventory_free(struct inventory *inventory);

/* Fails on anything but a regular file. */
int inventory_hash_file(int folder, const char *path, struct digest *digest, struct error *err);
struct digest inventory_hash_object_names(const struct inventory *inventory);
