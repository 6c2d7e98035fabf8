/* Signed requests to a bucket, with retries. */
#include <curl/curl.h>
#include <fcntl.h>
#include <poll.h>
#include <sodium.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/beneath.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/options.h"
#include "common/path.h"
#include "common/process.h"
#include "runner/bucket/bucket.h"

#define CONNECT_SECONDS 10L
#define STALL_SECONDS 30L
#define FIRST_PAUSE_MS 250
#define LONGEST_PAUSE_MS 20000
#define LONGEST_ANSWER (16 * MIB)

struct transfer {
    CURL *curl;
    struct curl_slist *headers;
    int file;
    struct buffer answer;
    struct intake intake;
    char complaint[CURL_ERROR_SIZE];
};

static void transfer_free(struct transfer *transfer)
{
    curl_easy_cleanup(transfer->curl);
    curl_slist_free_all(transfer->headers);
    buffer_free(&transfer->answer);
}

static size_t read_file(char *bytes, size_t size, size_t count, void *context)
{
    ssize_t length = read(((struct transfer *)context)->file, bytes, size * count);
    return length < 0 ? CURL_READFUNC_ABORT : (size_t)length;
}

static void add_header(struct transfer *transfer, const char *name, const char *value)
{
    auto_free char *line = value ? format("%s: %s", name, value) : NULL;
    if (line)
        transfer->headers = must(curl_slist_append(transfer->headers, line));
}

/* libcurl signs the headers that we add, and would sign an upload without its hash as empty. */
static void prepare(struct transfer *transfer, const struct bucket *bucket, const char *key,
                    const struct digest *content)
{
    CURL *curl = transfer->curl = must(curl_easy_init());
    auto_free char *encoded = bucket_encode(key);
    auto_free char *url = format("%s/%s", bucket->url, encoded);
    const char *authorities = setting_or("AWS_CA_BUNDLE", NULL);
    add_header(transfer, "x-amz-content-sha256", content->hex);
    add_header(transfer, "x-amz-security-token", setting_or("AWS_SESSION_TOKEN", NULL));
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_SHARE, bucket->connections);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, bucket->signing);
    curl_easy_setopt(curl, CURLOPT_USERNAME, setting_or("AWS_ACCESS_KEY_ID", ""));
    curl_easy_setopt(curl, CURLOPT_PASSWORD, setting_or("AWS_SECRET_ACCESS_KEY", ""));
    if (authorities)
        curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->complaint);
    transfer->intake = (struct intake){&transfer->answer, .limit = LONGEST_ANSWER};
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, intake_add);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer->intake);
}

/* Only these elements are quoted: the rest of an error repeats the request, token and all. */
static char *element(const struct buffer *answer, const char *tag)
{
    const char *start = strstr(buffer_text(answer), tag);
    start = start ? start + strlen(tag) : "";
    return copy_span(start, strcspn(start, "<"));
}

/* Gives 1 for a fault that may pass. The error is set unless it gives 0. */
static int attempt(struct transfer *transfer, struct error *err)
{
    buffer_resize(&transfer->answer, 0);
    lseek(transfer->file, 0, SEEK_SET);
    CURLcode code = curl_easy_perform(transfer->curl);
    long status = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    if (code == CURLE_OK && status / 100 == 2)
        return 0;
    if (status < 300) {
        error_set(err, "%s", *transfer->complaint ? transfer->complaint : curl_easy_strerror(code));
        return code == CURLE_PEER_FAILED_VERIFICATION ? -1 : 1;
    }
    auto_free char *name = element(&transfer->answer, "<Code>");
    auto_free char *message = element(&transfer->answer, "<Message>");
    error_set(err, "HTTP %ld %.100s%s%.300s", status, name, *message ? ": " : "", message);
    if (status >= 500 || status == 408 || status == 429 || text_is(name, "RequestTimeout"))
        return 1;
    return error_fix(err, "check the bucket's name, AWS_REGION and the AWS credentials");
}

static int perform(struct transfer *transfer, const struct bucket *bucket, struct error *err)
{
    uint32_t pause_ms = FIRST_PAUSE_MS;
    for (int made = 1;; made++) {
        int outcome = attempt(transfer, err);
        if (outcome <= 0)
            return outcome;
        if (made == bucket->attempts)
            return error_context(err, "after %d attempt%s", made, plural((size_t)made));
        error_clear(err);
        poll(NULL, 0, (int)(pause_ms + randombytes_uniform(pause_ms)));
        pause_ms = pause_ms * 2 < LONGEST_PAUSE_MS ? pause_ms * 2 : pause_ms;
    }
}

static int put(const struct bucket *bucket, const char *key, int file, struct error *err)
{
    cleanup(transfer_free) struct transfer transfer = {.file = file};
    struct digest content;
    if (lseek(file, 0, SEEK_SET) < 0 || digest_file(file, -1, &content) < 0)
        return error_errno(err, "cannot read what is to be %s/%s", bucket->name, key);
    prepare(&transfer, bucket, key, &content);
    curl_easy_setopt(transfer.curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(transfer.curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)lseek(file, 0, SEEK_END));
    curl_easy_setopt(transfer.curl, CURLOPT_READFUNCTION, read_file);
    curl_easy_setopt(transfer.curl, CURLOPT_READDATA, &transfer);
    if (perform(&transfer, bucket, err) < 0)
        return error_context(err, "cannot upload %s/%s", bucket->name, key);
    return 0;
}

int bucket_put(const struct bucket *bucket, const char *key, const struct buffer *content,
               struct error *err)
{
    auto_close int file = memory_file(content->data, content->length);
    return put(bucket, key, file, err);
}

cJSON *bucket_peek(const struct bucket *bucket, const char *key)
{
    cleanup(transfer_free) struct transfer transfer = {.file = -1};
    auto_error struct error absent = {0};
    const struct digest nothing = digest_bytes("", 0);
    prepare(&transfer, bucket, key, &nothing);
    if (attempt(&transfer, &absent) != 0)
        return NULL;
    return json_parse(buffer_text(&transfer.answer), transfer.answer.length, JSON_EXACT, &absent);
}

int bucket_upload(const struct bucket *bucket, const char *folder, const char *prefix,
                  const char *name, struct error *err)
{
    auto_free char *path = path_join(folder, name);
    auto_free char *key = path_join(prefix, name);
    auto_close int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return error_errno(err, "cannot read %s", path);
    if (S_ISDIR(status.st_mode))
        return bucket_sync(bucket, path, key, NULL, err);
    return S_ISREG(status.st_mode) ? put(bucket, key, fd, err) : 0;
}

int bucket_sync(const struct bucket *bucket, const char *folder, const char *prefix,
                const char *last, struct error *err)
{
    auto_strings struct strings names = {0};
    if (directory_list(AT_FDCWD, folder, SIZE_MAX, &names) < 0)
        return error_errno(err, "cannot list %s", folder);
    strings_each (name, &names) {
        if (!text_is(last, name) && bucket_upload(bucket, folder, prefix, name, err) < 0)
            return -1;
    }
    return last ? bucket_upload(bucket, folder, prefix, last, err) : 0;
}
