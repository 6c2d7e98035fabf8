#include "runner/serve/certificate.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "runner/serve/link.h"
#include "sandbox/job/private_paths.h"

static int read_pem(const char *flag, const char *path, const char *label, struct buffer *text,
                    struct error *err)
{
    if (file_read(AT_FDCWD, path, LONGEST_PEM, text) < 0) {
        error_errno(err, "cannot read %s %s", flag, path);
        err->usage = true;
        return -1;
    }
    auto_free char *mark = format("%s-----", label);
    if (strstr(buffer_text(text), mark))
        return 0;
    error_usage(err, "%s %s has no %s in PEM form", flag, path, label);
    return error_fix(err, "check that the two files are not swapped; openssl converts other forms");
}

static int hide_key(const char *path, struct error *err)
{
    /* A pipe leaves nothing to hide. */
    auto_free char *real = realpath(path, NULL);
    if (!real || !file_is_regular(real))
        return 0;
    return private_paths_note(PRIVATE_KEY, real, err);
}

int certificate_read(struct certificate *certificate, const char *chain_path, const char *key_path,
                     struct error *err)
{
    if (!chain_path)
        return 0;
    if (read_pem("--tls-cert", chain_path, "CERTIFICATE", &certificate->chain, err) < 0 ||
        read_pem("--tls-key", key_path, "PRIVATE KEY", &certificate->key, err) < 0)
        return -1;
    /* A bundle has the key too, whichever file --tls-key names. */
    if (strstr(buffer_text(&certificate->chain), "PRIVATE KEY-----") &&
        hide_key(chain_path, err) < 0)
        return -1;
    const char *key = buffer_text(&certificate->key);
    if (!strstr(key, "BEGIN ENCRYPTED") && !strstr(key, "Proc-Type: 4,ENCRYPTED"))
        return hide_key(key_path, err);
    error_usage(err, "--tls-key %s is encrypted, and the server cannot ask for a passphrase",
                key_path);
    return error_fix(err, "give it a copy that has none: openssl pkey -in %s -out plain.key",
                     key_path);
}

void certificate_free(struct certificate *certificate)
{
    buffer_free(&certificate->chain);
    buffer_free(&certificate->key);
}
