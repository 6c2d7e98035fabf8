#include "runner/serve/token.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/utf8.h"
#include "common/words.h"

#define SHORTEST 16
#define LONGEST KIB

static int create(const char *path, struct error *err)
{
    unsigned char bits[32];
    auto_close int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno == EEXIST ? 0 : error_errno(err, "cannot create the token file %s", path);
    if (getrandom(bits, sizeof(bits), 0) == sizeof(bits)) {
        auto_free char *line = format("%s\n", digest_bytes(bits, sizeof(bits)).hex);
        if (write_all(fd, line, strlen(line)) == 0 && fsync(fd) == 0)
            return 0;
    }
    error_errno(err, "cannot write the token file %s", path);
    unlink(path);
    return -1;
}

static int read_private(const char *path, struct buffer *text, struct error *err)
{
    auto_close int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return error_errno(err, "cannot read the token file %s", path);
    if (!S_ISREG(status.st_mode))
        return error_usage(err, "the token file %s is not a regular file", path);
    if (status.st_mode & 077) {
        auto_free char *quoted = words_quote(path);
        error_usage(err, "other users have access to the token file %s", path);
        return error_fix(err, "make it private: chmod 600 %s", quoted);
    }
    return read_all(fd, LONGEST, text) < 0 ? error_errno(err, "cannot read the token file %s", path)
                                           : 0;
}

int token_load(const char *path, struct digest *token, struct error *err)
{
    auto_buffer struct buffer text = {0};
    if (create(path, err) < 0 || read_private(path, &text, err) < 0)
        return -1;
    const char *bytes = buffer_text(&text);
    auto_free char *word = text_trim(bytes + utf8_bom_length(bytes, text.length));
    bool usable = strlen(word) >= SHORTEST && strlen(bytes) == text.length;
    for (const char *at = word; *at; at++)
        usable &= *at > ' ' && *at < 0x7f;
    if (!usable) {
        error_usage(err, "%s must hold one word of at least %d ASCII characters", path, SHORTEST);
        return error_fix(err, "delete it, and skep makes a token");
    }
    *token = digest_bytes(word, strlen(word));
    return 0;
}
