/* From a bucket's name and the AWS settings to where its objects are. */
#include <stdlib.h>
#include <string.h>

#include "common/options.h"
#include "common/path.h"
#include "runner/bucket/parts.h"

#define USUAL_ATTEMPTS 5
#define MOST_ATTEMPTS 100
/* Before this version, every upload is signed as if it were empty. */
#define CURL_SIGNS_UPLOADS 0x075700
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"

char *bucket_encode(const char *key)
{
    struct buffer encoded = {0};
    for (; *key; key++)
        buffer_format(&encoded, strchr(NAME_CHARACTERS "~/", *key) ? "%c" : "%%%02X",
                      (unsigned char)*key);
    return buffer_take(&encoded);
}

static int locate(struct bucket *bucket, struct profile profile, const char *name,
                  const char *prefix, struct error *err)
{
    const char *region = bucket->region, *s3, *sts = NULL;
    const char *domain = text_starts(region, "cn-") ? "amazonaws.com.cn" : "amazonaws.com";
    if (profile_endpoint(profile, "s3", &s3, err) < 0 ||
        (bucket->credentials->role && profile_endpoint(profile, "sts", &sts, err) < 0))
        return -1;
    auto_free char *encoded = bucket_encode(prefix);
    bucket->sts_url = sts ? copy_text(sts) : format("https://sts.%s.%s/", region, domain);
    if (s3)
        bucket->url = format("%s%s%s%s", s3, text_ends(s3, "/") ? "" : "/", name, encoded);
    else if (strchr(name, '.')) /* Amazon's certificates do not cover a name with a dot. */
        bucket->url = format("https://s3.%s.%s/%s%s", region, domain, name, encoded);
    else
        bucket->url = format("https://%s.s3.%s.%s%s", name, region, domain, encoded);
    return 0;
}

static int configure(struct bucket *bucket, const char *name, const char *prefix, struct error *err)
{
    cleanup(aws_files_free) struct aws_files files = {0};
    if (aws_files_read(&files, err) < 0)
        return -1;
    const struct profile profile = {
        &files, setting_or("AWS_PROFILE", setting_or("AWS_DEFAULT_PROFILE", "default"))};
    const char *region =
        setting_or("AWS_REGION", profile_setting(profile, "AWS_DEFAULT_REGION", "region"));
    const char *authorities = profile_setting(profile, "AWS_CA_BUNDLE", "ca_bundle");
    const char *most = profile_setting(profile, "AWS_MAX_ATTEMPTS", "max_attempts");
    if (region && region[strspn(region, NAME_CHARACTERS)])
        return error_set(
            err, "AWS_REGION or the profile's region is \"%s\", and no region is called that",
            region);
    char *end;
    long attempts = strtol(most ? most : "", &end, 10);
    if (*end || attempts < 0 || attempts > MOST_ATTEMPTS)
        return error_set(
            err, "AWS_MAX_ATTEMPTS or the profile's max_attempts must be a number from 1 to %d",
            MOST_ATTEMPTS);
    bucket->region = copy_text(region ? region : "us-east-1");
    bucket->authorities = authorities ? aws_files_path(authorities) : NULL;
    bucket->attempts = attempts ? (int)attempts : USUAL_ATTEMPTS;
    bucket->credentials = credentials_choose(profile, err);
    return bucket->credentials ? locate(bucket, profile, name, prefix, err) : -1;
}

int bucket_open(struct bucket *bucket, const char *name, struct error *err)
{
    const char *start = text_starts(name, "s3://") ? name + strlen("s3://") : name;
    auto_free char *tidy = path_tidy(start);
    auto_free char *own = copy_span(tidy, strspn(tidy, NAME_CHARACTERS));
    const char *prefix = tidy + strlen(own);
    *bucket = (struct bucket){0};
    if (!*own || *own == '.' || (*prefix && *prefix != '/'))
        return error_usage(err, "\"%s\" is no bucket: write NAME or s3://NAME/PREFIX", name);
    const curl_version_info_data *curl = curl_version_info(CURLVERSION_NOW);
    if (curl->version_num < CURL_SIGNS_UPLOADS) {
        error_usage(err, "libcurl %s cannot sign an upload to a bucket", curl->version);
        return error_fix(err, "build skep with libcurl 7.87 or later");
    }
    if (configure(bucket, own, prefix, err) < 0) {
        bucket_close(bucket);
        err->usage = true;
        return -1;
    }
    bucket->name = format("s3://%s", tidy);
    bucket->connections = must(curl_share_init());
    curl_share_setopt(bucket->connections, CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT);
    return 0;
}

void bucket_close(struct bucket *bucket)
{
    free_at(&bucket->name);
    free_at(&bucket->url);
    free_at(&bucket->sts_url);
    free_at(&bucket->region);
    free_at(&bucket->authorities);
    credentials_free(&bucket->credentials);
    if (bucket->connections)
        curl_share_cleanup(take(bucket->connections));
}
