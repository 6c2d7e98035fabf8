#include "workers/provider/exchange.h"

#include <curl/curl.h>
#include <limits.h>
#include <stdlib.h>

#include "common/authorities.h"
#include "common/clock.h"
#include "common/reply_headers.h"
#include "common/text.h"
#include "common/version.h"
#include "workers/kit/clock.h"

/* Far longer than anyone waits. It keeps the arithmetic in range. */
#define LONGEST_DELAY_MS 1e12

static const char *header(const struct strings *received, const char *name)
{
    const char *value = reply_headers_find(received, name);
    return value ? value : "";
}

/* Negative unless the text is a number. */
static int64_t delay_ms(const char *text, double unit_ms)
{
    char *end;
    double delay = strtod(text, &end) * unit_ms;
    if (end == text || *end || !(delay >= 0))
        return -1;
    return (int64_t)(delay < LONGEST_DELAY_MS ? delay : LONGEST_DELAY_MS);
}

static int64_t retry_after_ms(const struct strings *received)
{
    int64_t delay = delay_ms(header(received, "retry-after-ms"), 1);
    if (delay < 0)
        delay = delay_ms(header(received, "retry-after"), 1000);
    if (delay >= 0)
        return delay;
    time_t date = curl_getdate(header(received, "retry-after"), NULL);
    return date < 0 ? -1 : (int64_t)date * 1000 - clock_wall_ms();
}

/* The rule of the providers' own clients. */
static bool may_retry(const struct strings *received, long status)
{
    const char *advice = header(received, "x-should-retry");
    if (text_is(advice, "true") || text_is(advice, "false"))
        return text_is(advice, "true");
    return status == 408 || status == 409 || status == 429 || status >= 500;
}

static int explain(CURLcode code, struct exchange *exchange, struct error *err)
{
    if (code == CURLE_OPERATION_TIMEDOUT) {
        error_set(err, "no reply came in the time allowed");
        return error_fix(err, "choose a faster model, or raise --budget-wall-clock");
    }
    if (code == CURLE_WRITE_ERROR)
        return error_set(err, "the response is over %zu MiB", RESPONSE_LIMIT / MIB);
    exchange->may_retry =
        code == CURLE_GOT_NOTHING || code == CURLE_PARTIAL_FILE || code == CURLE_RECV_ERROR;
    return error_set(err, "the connection failed: %s", curl_easy_strerror(code));
}

static struct curl_slist *header_list(const char *const *headers)
{
    struct curl_slist *list = must(curl_slist_append(NULL, "Content-Type: application/json"));
    /* Or libcurl holds back a long body, for an interim response that may never come. */
    list = must(curl_slist_append(list, "Expect:"));
    while (*headers)
        list = must(curl_slist_append(list, *headers++));
    return list;
}

/* libcurl's own time-out would count the time for which the job was stopped. */
static CURLcode perform(CURL *easy, int64_t deadline_ms)
{
    CURLM *multi = must(curl_multi_init());
    CURLMcode failure = curl_multi_add_handle(multi, easy);
    for (int running = 1; !failure && running && work_clock_ms() < deadline_ms;) {
        failure = curl_multi_poll(multi, NULL, 0, work_clock_until(deadline_ms, INT_MAX), NULL);
        if (!failure)
            failure = curl_multi_perform(multi, &running);
    }
    const CURLMsg *done = curl_multi_info_read(multi, &(int){0});
    CURLcode code = done      ? done->data.result
                    : failure ? CURLE_FAILED_INIT
                              : CURLE_OPERATION_TIMEDOUT;
    curl_multi_remove_handle(multi, easy);
    curl_multi_cleanup(multi);
    return code;
}

int exchange_post(const char *url, const char *const *headers, const char *body,
                  int64_t deadline_ms, struct exchange *exchange, struct error *err)
{
    *exchange = (struct exchange){.retry_after_ms = -1};
    CURL *easy = must(curl_easy_init());
    authorities_use_hosts(easy);
    struct curl_slist *list = header_list(headers);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PROXY, ""); /* none, whatever the environment says */
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "skep/" SKEP_VERSION);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, list);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, body);
    struct intake intake = {&exchange->body, .limit = RESPONSE_LIMIT};
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, intake_add);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &intake);
    auto_strings struct strings received = {0};
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, reply_headers_add);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, &received);

    CURLcode code = perform(easy, deadline_ms);
    if (code == CURLE_OK) {
        curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &exchange->status);
        exchange->may_retry = may_retry(&received, exchange->status);
        exchange->retry_after_ms = retry_after_ms(&received);
    }
    curl_easy_cleanup(easy);
    curl_slist_free_all(list);
    return code == CURLE_OK ? 0 : explain(code, exchange, err);
}

void exchange_free(struct exchange *exchange)
{
    buffer_free(&exchange->body);
}
