#include "sandbox/job/distrust.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/path.h"

/* In the words of OpenSSL, GnuTLS, Node, Go and rustls. */
static const char *const complaints[] = {
    "certificate verify failed",    "certificate verification failed", "SSL certificate problem",
    "issuer certificate",           "self-signed certificate",         "self signed certificate",
    "verify the first certificate", "signed by unknown authority",     "UnknownIssuer",
};

static const struct setting {
    const char *file; /* under HOME */
    const char *key;
    const char *variable; /* that does the same */
} settings[] = {
    {".npmrc", "cafile", "NODE_EXTRA_CA_CERTS"},
    {".yarnrc", "cafile", "NODE_EXTRA_CA_CERTS"},
    {".yarnrc.yml", "httpsCaFilePath", "NODE_EXTRA_CA_CERTS"},
    {".config/pip/pip.conf", "cert", "PIP_CERT"},
    {".pip/pip.conf", "cert", "PIP_CERT"},
    {".gitconfig", "sslCAInfo", "GIT_SSL_CAINFO"},
    {".config/git/config", "sslCAInfo", "GIT_SSL_CAINFO"},
    {".cargo/config.toml", "cainfo", "CARGO_HTTP_CAINFO"},
    {".curlrc", "cacert", "CURL_CA_BUNDLE"},
};

static bool heard_from_a_server(const cJSON *report)
{
    json_each (connection, json_get(report, "connections")) {
        if (json_integer(connection, "port", 0) != 80 &&
            json_integer(connection, "bytes_received", 0))
            return true;
    }
    return false;
}

static bool complains(const char *output)
{
    for (size_t i = 0; i < LENGTH(complaints); i++) {
        if (strcasestr(output, complaints[i]))
            return true;
    }
    return false;
}

/* In each of these formats, a line starts with its key. */
static bool is_set(const struct setting *setting, const char *home)
{
    auto_free char *path = path_join(home, setting->file);
    auto_buffer struct buffer text = {0};
    auto_strings struct strings lines = {0};
    auto_close int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0 && read_all(fd, MIB, &text) == 0)
        strings_split(&lines, buffer_text(&text), '\n');
    strings_each (line, &lines) {
        const char *key = line + strspn(line, " \t-\xef\xbb\xbf");
        size_t length = strcspn(key, " \t=:");
        if (length == strlen(setting->key) && strncasecmp(key, setting->key, length) == 0)
            return true;
    }
    return false;
}

char *distrust_advice(const cJSON *report, const char *output)
{
    if (!heard_from_a_server(report) || (output && !complains(output)))
        return NULL;
    const char *home = getenv("HOME");
    auto_strings struct strings files = {0}, variables = {0};
    for (const struct setting *row = settings; home && row < settings + LENGTH(settings); row++) {
        if (!getenv(row->variable) && is_set(row, home)) {
            strings_adopt(&files, format("~/%s", row->file));
            strings_add_once(&variables, row->variable);
        }
    }
    if (!files.count)
        return output ? copy_text("if the server has your company's certificate authority, export "
                                  "that file's path to skep as SSL_CERT_FILE, or as the tool's own "
                                  "NODE_EXTRA_CA_CERTS, PIP_CERT, GIT_SSL_CAINFO or "
                                  "CARGO_HTTP_CAINFO")
                      : NULL;
    auto_free char *where = strings_join(&files, " and "),
                   *names = strings_join(&variables, " and ");
    return format("a job does not get the certificate authority in %s; if it needs that, export "
                  "the file's path as %s",
                  where, names);
}
