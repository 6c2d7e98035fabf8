#include "common/digest.h"

#include <errno.h>
#include <sodium/crypto_hash_sha256.h>
#include <sodium/utils.h>
#include <unistd.h>

#include "common/file.h"

static struct digest finish(crypto_hash_sha256_state *state)
{
    unsigned char raw[crypto_hash_sha256_BYTES];
    struct digest digest;
    crypto_hash_sha256_final(state, raw);
    sodium_bin2hex(digest.hex, sizeof(digest.hex), raw, sizeof(raw));
    return digest;
}

struct digest digest_bytes(const void *bytes, size_t length)
{
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, bytes, length);
    return finish(&state);
}

int digest_file(int fd, int copy, struct digest *digest)
{
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    unsigned char block[64 * KIB];
    ssize_t count;
    while ((count = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)))) > 0) {
        crypto_hash_sha256_update(&state, block, (size_t)count);
        if (copy >= 0 && write_all(copy, block, (size_t)count) < 0)
            return -1;
    }
    *digest = finish(&state);
    return (int)count;
}
