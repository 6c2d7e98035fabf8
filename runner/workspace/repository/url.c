#include "runner/workspace/repository/url.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>

#include "common/buffer.h"
#include "common/file.h"

static const struct scheme {
    const char *prefix;
    bool has_host;
    bool has_user; /* elsewhere, a user's name alone is often a token */
} schemes[] = {
    {"https://", true, false}, {"http://", true, false},  {"ssh://", true, true},
    {"git://", true, false},   {"file://", false, false},
};

bool url_recognise(const char *text)
{
    return strstr(text, "://") ||
           (text[strcspn(text, ":/")] == ':' && !file_exists(AT_FDCWD, text));
}

static int refuse_form(struct error *err)
{
    error_usage(err, "REPO is neither a path that exists nor a git URL that skep accepts");
    return error_fix(err, "write https://HOST/PATH, ssh://USER@HOST/PATH, USER@HOST:PATH or "
                          "file:///PATH");
}

static int refuse_secret(struct error *err)
{
    error_usage(err, "the URL may hold a password or a token, and skep stores none");
    return error_fix(err, "leave out the credentials and any query; git gets them from your "
                          "credential helper or your SSH agent");
}

/* [USER@]HOST[:PORT]. Git passes it to ssh, where a leading hyphen would start an option. */
static int check_authority(const char *authority, bool has_user, struct error *err)
{
    const char *at = strrchr(authority, '@'), *host = at ? at + 1 : authority;
    if (at && (!has_user || authority + strcspn(authority, ":%") < at))
        return refuse_secret(err);
    const char *bracket = *host == '[' ? strchr(host, ']') : NULL;
    const char *port = strchr(bracket ? bracket : host, ':');
    /* This is how a password with a slash in it looks. */
    if (port && port[1 + strspn(port + 1, "0123456789")])
        return refuse_secret(err);
    bool option = *authority == '-' || host[*host == '['] == '-';
    return !*host || host == port || option || strpbrk(host, " %") ? refuse_form(err) : 0;
}

static int check_scp_style(const char *text, struct error *err)
{
    const char *colon = text + strcspn(text, ":[");
    if (*colon == '[')
        colon = strstr(colon, "]:") ? strstr(colon, "]:") + 1 : "";
    /* Two colons name a helper program, such as ext, which runs a command. */
    if (*colon != ':' || colon[1] == ':' || colon[1] == '-' || !colon[1])
        return refuse_form(err);
    const char *at = strchr(colon, '@');
    if (at && (strchr(at, ':') || at < strchrnul(colon, '/')))
        return refuse_secret(err);
    auto_free char *authority = copy_span(text, (size_t)(colon - text));
    return check_authority(authority, true, err);
}

static int check(const char *text, struct error *err)
{
    for (const char *at = text; *at; at++) {
        if (iscntrl((unsigned char)*at))
            return refuse_form(err);
    }
    for (size_t i = 0; i < LENGTH(schemes); i++) {
        if (!text_starts(text, schemes[i].prefix))
            continue;
        const char *rest = text + strlen(schemes[i].prefix);
        if (!schemes[i].has_host)
            return *rest == '/' ? 0 : refuse_form(err);
        auto_free char *authority = copy_span(rest, strcspn(rest, "/"));
        return strpbrk(rest, "?#") ? refuse_secret(err)
                                   : check_authority(authority, schemes[i].has_user, err);
    }
    return strstr(text, "://") ? refuse_form(err) : check_scp_style(text, err);
}

char *url_accept(const char *text, struct error *err)
{
    if (check(text, err) < 0)
        return NULL;
    size_t length = strlen(text);
    while (text[length - 1] == '/' && text[length - 2] != ':')
        length--;
    return copy_span(text, length);
}

char *url_hide_credentials(const char *text)
{
    struct buffer safe = {0};
    for (const char *mark; (mark = strstr(text, "://"));) {
        const char *rest = mark + strlen("://");
        /* Between quotes, a password may hold a space. */
        size_t word = strcspn(rest, " \t\r\n"), quoted = strcspn(rest, "'\r\n");
        const char *at = memrchr(rest, '@', rest[quoted] == '\'' && quoted > word ? quoted : word);
        const char *host = at ? at + 1 : rest;
        buffer_add(&safe, text, (size_t)(rest - text));
        buffer_add(&safe, host, strcspn(host, "? \t\r\n"));
        text = host + strcspn(host, " \t\r\n");
    }
    buffer_add_text(&safe, text);
    return buffer_take(&safe);
}
