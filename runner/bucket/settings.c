/* From a bucket's name and the environment to where its objects are. */
#include <stdlib.h>
#include <string.h>

#include "common/options.h"
#include "common/path.h"
#include "runner/bucket/bucket.h"

#define USUAL_ATTEMPTS 5
#define MOST_ATTEMPTS 100
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"

char *bucket_encode(const char *key)
{
    struct buffer encoded = {0};
    for (; *key; key++)
        buffer_format(&encoded, strchr(NAME_CHARACTERS "~/", *key) ? "%c" : "%%%02X",
                      (unsigned char)*key);
    return buffer_take(&encoded);
}

static int check_credentials(struct error *err)
{
    static const char *const needed[] = {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"};
    for (size_t i = 0; i < LENGTH(needed); i++) {
        if (setting_or(needed[i], NULL))
            continue;
        error_usage(err, "a bucket needs %s, which is not set", needed[i]);
        return error_fix(err, "for a profile or a role: eval \"$(aws configure export-credentials "
                              "--format env)\"");
    }
    if (strpbrk(setting_or("AWS_SESSION_TOKEN", ""), "\r\n"))
        return error_usage(err, "AWS_SESSION_TOKEN has a line break in it");
    return 0;
}

static char *locate(const char *name, const char *region, struct error *err)
{
    const char *endpoint = setting_or("AWS_ENDPOINT_URL_S3", setting_or("AWS_ENDPOINT_URL", NULL));
    const char *domain = text_starts(region, "cn-") ? "amazonaws.com.cn" : "amazonaws.com";
    /* Amazon's certificates do not cover a name with a dot. */
    if (!endpoint)
        return strchr(name, '.') ? format("https://s3.%s.%s/%s", region, domain, name)
                                 : format("https://%s.s3.%s.%s", name, region, domain);
    if ((text_starts(endpoint, "https://") || text_starts(endpoint, "http://")) &&
        !strpbrk(endpoint, "@?# \r\n"))
        return format("%s%s%s", endpoint, text_ends(endpoint, "/") ? "" : "/", name);
    error_usage(err, "AWS_ENDPOINT_URL must be a plain URL, such as https://s3.example.org:9000");
    return NULL;
}

int bucket_open(struct bucket *bucket, const char *name, struct error *err)
{
    const char *start = text_starts(name, "s3://") ? name + strlen("s3://") : name;
    const char *region = setting_or("AWS_REGION", setting_or("AWS_DEFAULT_REGION", "us-east-1"));
    auto_free char *tidy = path_tidy(start);
    auto_free char *own = copy_span(tidy, strspn(tidy, NAME_CHARACTERS));
    const char *prefix = tidy + strlen(own);
    if (!*own || *own == '.' || (*prefix && *prefix != '/'))
        return error_usage(err, "\"%s\" is no bucket: write NAME or s3://NAME/PREFIX", name);
    if (region[strspn(region, NAME_CHARACTERS)])
        return error_usage(err, "AWS_REGION is \"%s\", and no region is called that", region);
    char *end;
    long attempts = strtol(setting_or("AWS_MAX_ATTEMPTS", ""), &end, 10);
    if (*end || attempts < 0 || attempts > MOST_ATTEMPTS)
        return error_usage(err, "AWS_MAX_ATTEMPTS must be a number from 1 to %d", MOST_ATTEMPTS);
    auto_free char *url = check_credentials(err) < 0 ? NULL : locate(own, region, err);
    if (!url)
        return -1;
    auto_free char *encoded = bucket_encode(prefix);
    *bucket = (struct bucket){.name = format("s3://%s", tidy),
                              .url = format("%s%s", url, encoded),
                              .signing = format("aws:amz:%s:s3", region),
                              .attempts = attempts ? (int)attempts : USUAL_ATTEMPTS,
                              .connections = must(curl_share_init())};
    curl_share_setopt(bucket->connections, CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT);
    return 0;
}

void bucket_close(struct bucket *bucket)
{
    free_at(&bucket->name);
    free_at(&bucket->url);
    free_at(&bucket->signing);
    if (bucket->connections)
        curl_share_cleanup(take(bucket->connections));
}
