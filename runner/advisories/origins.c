#include "runner/advisories/origins.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

#include "common/formats/bundle.h"
#include "common/formats/versions.h"
#include "common/path.h"

#define EXPORT_NAME "all.zip"
#define LONGEST_NAME 100

static void url_release(CURLU **url)
{
    curl_url_cleanup(*url);
}

/* "" if the URL has no such part. */
static char *url_part(CURLU *url, CURLUPart which)
{
    char *part = NULL;
    char *copy = copy_text(curl_url_get(url, which, &part, 0) == CURLUE_OK ? part : "");
    curl_free(part);
    return copy;
}

/* An export has its ecosystem's name, however it was asked for, so that it is stored once. */
static char *stored_name(const char *path)
{
    auto_free char *folder = path_parent(path);
    enum ecosystem ecosystem;
    if (text_is(path_name(path), EXPORT_NAME) && ecosystem_find(path_name(folder), &ecosystem))
        return format("%s.zip", ecosystem_name(ecosystem));
    const char *base = path_name(path);
    size_t length = strlen(base);
    char *name = format("extra-%s", base + (length > LONGEST_NAME ? length - LONGEST_NAME : 0));
    for (char *at = name; *at; at++) {
        if (!isalnum((unsigned char)*at) && !strchr(".-", *at))
            *at = '_';
    }
    return name;
}

static void add_origin(struct origins *origins, CURLU *base, const char *path)
{
    static const CURLUPart secret_parts[] = {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY,
                                             CURLUPART_FRAGMENT};
    cleanup(url_release) CURLU *url = must(curl_url_dup(base));
    auto_free char *query = url_part(url, CURLUPART_QUERY);
    struct origin *origin = array_add(origins);
    curl_url_set(url, CURLUPART_PATH, path, 0);
    origin->url = url_part(url, CURLUPART_URL);
    for (size_t i = 0; i < LENGTH(secret_parts); i++)
        curl_url_set(url, secret_parts[i], NULL, 0);
    origin->shown = url_part(url, CURLUPART_URL);
    origin->file = stored_name(path);
    origin->has_query = *query;
}

static int choose_ecosystems(const struct strings *given, bool *chosen, struct error *err)
{
    auto_strings struct strings names = {0};
    strings_each (list, given)
        strings_split(&names, list, ',');
    for (enum ecosystem ecosystem = 0; ecosystem < ECOSYSTEM_COUNT; ecosystem++)
        chosen[ecosystem] = !names.count;
    strings_each (name, &names) {
        enum ecosystem ecosystem;
        if (!ecosystem_find(name, &ecosystem)) {
            error_usage(err, "--ecosystem: there is no ecosystem called %s", name);
            return error_fix(err, "choose from PyPI, npm, Go and crates.io");
        }
        chosen[ecosystem] = true;
    }
    return 0;
}

/* No message repeats the text: there is no telling where a malformed URL has its password. */
static int parse_url(CURLU *url, const char *from, struct error *err)
{
    if (strncasecmp(from, "http://", strlen("http://")) != 0 &&
        strncasecmp(from, "https://", strlen("https://")) != 0) {
        error_usage(err, "--from needs a URL that starts with https:// or http://");
        return error_fix(err, "for a local file or folder, use: skep run --advisories PATH");
    }
    CURLUcode code = curl_url_set(url, CURLUPART_URL, from, 0);
    auto_free char *path = url_part(url, CURLUPART_PATH);
    if (code == CURLUE_OK && !strchr(path, '@'))
        return 0;
    error_usage(err, "--from is not a usable URL: %s",
                code == CURLUE_OK ? "its path has an @" : curl_url_strerror(code));
    return error_fix(err, "percent-encode special characters, such as / as %%2F and @ as %%40");
}

int origins_choose(const char *from, const struct strings *ecosystems, struct origins *origins,
                   struct error *err)
{
    cleanup(url_release) CURLU *url = must(curl_url());
    bool chosen[ECOSYSTEM_COUNT];
    if (parse_url(url, from, err) < 0 || choose_ecosystems(ecosystems, chosen, err) < 0)
        return -1;
    auto_free char *path = url_part(url, CURLUPART_PATH);
    if (bundle_is_named(path)) {
        if (ecosystems->count)
            return error_usage(err, "--from names one file, so --ecosystem has nothing to choose");
        add_origin(origins, url, path);
        return 0;
    }
    for (enum ecosystem ecosystem = 0; ecosystem < ECOSYSTEM_COUNT; ecosystem++) {
        auto_free char *export = format("%s%s%s/" EXPORT_NAME, path,
                                        text_ends(path, "/") ? "" : "/", ecosystem_name(ecosystem));
        if (chosen[ecosystem])
            add_origin(origins, url, export);
    }
    return 0;
}

void origins_free(struct origins *origins)
{
    array_each (origin, origins) {
        free(origin->url);
        free(origin->shown);
        free(origin->file);
    }
    free(origins->items);
}
