/* The one place where a forge's token leaves the process. */
#include <curl/curl.h>

#include "common/authorities.h"
#include "common/reply_headers.h"
#include "common/version.h"
#include "runner/forge/call.h"

#define CONNECT_SECONDS 10L
#define WHOLE_SECONDS 60L

struct request {
    CURL *curl;
    struct curl_slist *headers;
};

static void request_free(struct request *request)
{
    curl_easy_cleanup(request->curl);
    curl_slist_free_all(request->headers);
}

static void prepare(struct request *request, const struct forge_client *client, const char *url,
                    const char *body)
{
    const struct site *site = &client->site;
    CURL *curl = request->curl = must(curl_easy_init());
    authorities_use_hosts(curl);
    auto_free char *proof = format("Authorization: %s %s", site->forge->authorization, site->token);
    const char *const headers[] = {proof, "Accept: application/json",
                                   "Content-Type: application/json", "Expect:"};
    for (size_t i = 0; i < LENGTH(headers); i++)
        request->headers = must(curl_slist_append(request->headers, headers[i]));
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, request->headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "skep/" SKEP_VERSION);
    if (body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    if (client->authorities)
        curl_easy_setopt(curl, CURLOPT_CAINFO, client->authorities);
    /* It may be plain HTTP, which a proxy could read. */
    if (site->is_loopback)
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, WHOLE_SECONDS);
}

int forge_send(const struct forge_client *client, const char *url, const char *body,
               struct forge_reply *reply, struct error *err)
{
    cleanup(request_free) struct request request = {0};
    struct intake intake = {&reply->body, .limit = FORGE_LONGEST_REPLY};
    prepare(&request, client, url, body);
    curl_easy_setopt(request.curl, CURLOPT_WRITEFUNCTION, intake_add);
    curl_easy_setopt(request.curl, CURLOPT_WRITEDATA, &intake);
    curl_easy_setopt(request.curl, CURLOPT_HEADERFUNCTION, reply_headers_add);
    curl_easy_setopt(request.curl, CURLOPT_HEADERDATA, &reply->headers);
    CURLcode code = curl_easy_perform(request.curl);
    if (code == CURLE_OK) {
        curl_easy_getinfo(request.curl, CURLINFO_RESPONSE_CODE, &reply->status);
        return 0;
    }
    if (code == CURLE_WRITE_ERROR) {
        error_set(err, "the reply of %s is too long", client->site.api);
        return error_fix(err, "check that this is %s", client->site.forge->title);
    }
    error_set(err, "no answer came from %s: %s", client->site.api, curl_easy_strerror(code));
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
        return error_fix(err, "if it has an authority of its own, name that file in SSL_CERT_FILE");
    reply->may_pass = true;
    return error_fix(err, "check the address and the network, and repeat the command");
}
