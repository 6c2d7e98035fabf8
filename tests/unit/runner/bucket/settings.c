#include <stdlib.h>

#include "runner/bucket/bucket.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(bucket_settings);

/* The URL, or the error. */
static const char *located(const char *name)
{
    setenv("AWS_ACCESS_KEY_ID", "id", 1);
    setenv("AWS_SECRET_ACCESS_KEY", "secret", 1);
    auto_error struct error err = {0};
    cleanup(bucket_close) struct bucket bucket = {0};
    cr_assert(bucket_open(&bucket, name, &err) == 0 || err.usage);
    return scratch_text("%s", bucket.url ? bucket.url : err.cause);
}

Test(bucket_settings, amazon_is_the_default)
{
    expect_text(located("logs"), "https://logs.s3.us-east-1.amazonaws.com");
    setenv("AWS_DEFAULT_REGION", "eu-west-1", 1);
    expect_text(located("s3://a.b/c d/"), "https://s3.eu-west-1.amazonaws.com/a.b/c%20d");
    setenv("AWS_REGION", "cn-north-1", 1);
    expect_text(located("logs"), "https://logs.s3.cn-north-1.amazonaws.com.cn");
}

Test(bucket_settings, an_endpoint_takes_the_bucket_as_a_path)
{
    setenv("AWS_ENDPOINT_URL", "http://store.test:9000/", 1);
    expect_text(located("logs"), "http://store.test:9000/logs");
    setenv("AWS_ENDPOINT_URL_S3", "https://other.test", 1);
    expect_text(located("logs"), "https://other.test/logs");
}

Test(bucket_settings, what_cannot_work_is_refused)
{
    expect_has(located("a@b.test"), "is no bucket");
    expect_has(located(""), "is no bucket");
    setenv("AWS_ENDPOINT_URL", "store.test", 1);
    expect_has(located("logs"), "must be a plain URL");
    setenv("AWS_REGION", "x.test/", 1);
    expect_has(located("logs"), "AWS_REGION");
}
