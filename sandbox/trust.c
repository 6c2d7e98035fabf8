#include "sandbox/trust.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/authorities.h"
#include "common/file.h"
#include "common/path.h"
#include "common/places.h"
#include "policy/given_variables.h"

#define BUNDLE JOB_ROOT "/certificates.pem"
#define COPIES JOB_ROOT "/trust"
#define DIRECTORIES "SSL_CERT_DIR"
#define MOST_IN_DIRECTORY 2000
#define LARGEST_BUNDLE (16 * MIB)

static const char *const system_bundles[] = {AUTHORITY_BUNDLES, NULL};

static const char *const variables[] = {
    "SSL_CERT_FILE", /* OpenSSL, Go, Ruby, uv and rustls */
    "CURL_CA_BUNDLE",    "GIT_SSL_CAINFO",      "REQUESTS_CA_BUNDLE",
    "PIP_CERT",          "NODE_EXTRA_CA_CERTS", "npm_config_cafile",
    "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE",       "DENO_CERT"};

/* Passed on like those, but set only if the operator has them. */
static const char *const other_variables[] = {
    "NPM_CONFIG_CAFILE",       "NIX_SSL_CERT_FILE",  "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
    "CONDA_SSL_VERIFY",        "BUNDLE_SSL_CA_CERT", "HEX_CACERTS_PATH",
    "YARN_HTTPS_CA_FILE_PATH", "COMPOSER_CAFILE"};

/* Appends the certificates of a PEM file, and nothing else: a private key may lie beside them. */
static void read_certificates(const struct job *job, const char *path, struct buffer *out)
{
    static const char *const labels[] = {"CERTIFICATE-----", "TRUSTED CERTIFICATE-----"};
    auto_free char *real = path_resolve(path);
    auto_buffer struct buffer text = {0};
    strings_each (spelled, &job->grants.hide) {
        auto_free char *hidden = path_resolve(spelled);
        if (path_within(real, hidden))
            return;
    }
    if (!file_is_regular(real) || file_read(AT_FDCWD, real, LARGEST_BUNDLE, &text) < 0)
        return;
    for (const char *at = buffer_text(&text); (at = strstr(at, "-----BEGIN "));) {
        at += strlen("-----BEGIN ");
        for (size_t i = 0; i < LENGTH(labels); i++) {
            const char *body = text_starts(at, labels[i]) ? at + strlen(labels[i]) : NULL;
            int length = body ? (int)strcspn(body, "-") : 0;
            if (body && text_starts(body + length, "-----END "))
                buffer_format(out, "-----BEGIN %s%.*s-----END %s\n", labels[i], length, body,
                              labels[i]);
        }
    }
}

static bool copy_certificates(struct view *view, const struct job *job, const char *path,
                              const char *target)
{
    auto_buffer struct buffer text = {0};
    read_certificates(job, path, &text);
    if (text.length)
        view_add_text(view, MOUNT_FILE, target, buffer_text(&text));
    return text.length;
}

static bool is_shown_system_bundle(const struct view *view, const char *path)
{
    auto_free char *real = text_among(path, system_bundles) ? realpath(path, NULL) : NULL;
    return real && view_shows(view, path) && view_shows(view, real);
}

/* Where a company has an authority, a dozen variables name one large file. So `copies` keeps where
 * each path's certificates went. */
static void pass_file(struct view *view, const struct job *job, const char *name, cJSON *copies)
{
    const char *path = getenv(name);
    if (!path || !*path)
        return;
    auto_free char *target = path_join(COPIES, name);
    const char *there = is_shown_system_bundle(view, path) ? path : json_text(copies, path, NULL);
    if (there)
        view_add_text(view, MOUNT_LINK, target, there);
    else if (copy_certificates(view, job, path, target))
        json_set_text(copies, path, target);
    else
        return;
    strings_adopt(&view->variables, format("%s=%s", name, target));
}

/* OpenSSL finds a certificate there by the name of its file. */
static void pass_directories(struct view *view, const struct job *job)
{
    const char *value = getenv(DIRECTORIES);
    auto_strings struct strings directories = {0}, passed = {0};
    strings_split(&directories, value ? value : "", ':');
    strings_each (directory, &directories) {
        auto_strings struct strings names = {0};
        auto_free char *copy = format(COPIES "/%zu", passed.count);
        if (text_is(directory, "/etc/ssl/certs") || job_always_sees(directory))
            strings_add(&passed, directory);
        else
            directory_list(AT_FDCWD, directory, MOST_IN_DIRECTORY, &names);
        strings_each (name, &names) {
            auto_free char *path = path_join(directory, name), *target = path_join(copy, name);
            if (copy_certificates(view, job, path, target))
                strings_add_once(&passed, copy);
        }
    }
    auto_free char *joined = strings_join(&passed, ":");
    if (passed.count)
        strings_adopt(&view->variables, format(DIRECTORIES "=%s", joined));
}

void trust_pass_on(struct view *view, const struct job *job)
{
    if (!job->grants.network.count && !job->grants.credentials.count && !job->grantable)
        return;
    auto_json cJSON *copies = json_object();
    for (size_t i = 0; i < LENGTH(variables); i++)
        pass_file(view, job, variables[i], copies);
    for (size_t i = 0; i < LENGTH(other_variables); i++)
        pass_file(view, job, other_variables[i], copies);
    pass_directories(view, job);
}

bool trust_passes_on(const struct view *view, const char *name)
{
    const char *value = given_variable(&view->variables, name);
    return value && strstr(value, COPIES);
}

/* Only a file that the job could read anyway. */
static void add_shown(struct strings *files, const struct view *view, const char *path)
{
    auto_free char *real = path ? realpath(path, NULL) : NULL;
    if (real && view_shows(view, real))
        strings_add_once(files, real);
}

void trust_show(struct view *view, const struct job *job, const char *authority)
{
    auto_strings struct strings files = {0};
    for (size_t i = 0; system_bundles[i]; i++)
        add_shown(&files, view, system_bundles[i]);
    size_t of_system = files.count;
    /* We set these, so the roots that the operator meant to pass with them go into the bundle. */
    for (size_t i = 0; i < LENGTH(variables); i++) {
        const char *given = given_variable(&job->grants.env, variables[i]);
        if (given)
            add_shown(&files, view, given);
    }
    auto_buffer struct buffer bundle = {0};
    strings_each (path, &files) {
        file_read(AT_FDCWD, path, LARGEST_BUNDLE, &bundle);
        buffer_add_byte(&bundle, '\n');
    }
    array_each (copy, view) {
        if (copy->kind == MOUNT_FILE && path_within(copy->target, COPIES) &&
            !strstr(buffer_text(&bundle), copy->content))
            buffer_add_text(&bundle, copy->content);
    }
    /* A file with a NUL in it must not cut the authority off. */
    auto_free char *text = format("%s\n%s", buffer_text(&bundle), authority);
    view_add_text(view, MOUNT_FILE, BUNDLE, text);
    for (size_t i = 0; i < LENGTH(other_variables); i++) {
        if (trust_passes_on(view, other_variables[i]))
            strings_adopt(&view->variables, format("%s=" BUNDLE, other_variables[i]));
    }
    for (size_t i = 0; i < of_system; i++)
        view_add_text(view, MOUNT_FILE, files.items[i], text);
}

void trust_add_variables(struct strings *environment)
{
    for (size_t i = 0; i < LENGTH(variables); i++)
        strings_adopt(environment, format("%s=" BUNDLE, variables[i]));
}
