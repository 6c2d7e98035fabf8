#include "runner/forge/call.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/display.h"
#include "common/mask.h"
#include "common/prose.h"
#include "common/reply_headers.h"

#define MOST_REDIRECTS 3
#define FIRST_PAUSE_MS 250
/* What GitHub asks of a client that is limited and not told for how long. */
#define UNTOLD_PAUSE_MS 60000
/* For all the calls of one command. */
#define PATIENCE_MS 90000
#define LONGEST_MESSAGE 300

void forge_reply_free(struct forge_reply *reply)
{
    strings_free(&reply->headers);
    buffer_free(&reply->body);
    *reply = (struct forge_reply){0};
}

void forge_call_free(struct forge_call *call)
{
    forge_reply_free(&call->reply);
}

/* Seconds, or an HTTP date as seconds since 1970; -1 for anything else. */
static int64_t header_seconds(const struct forge_reply *reply, const char *name, bool *is_date)
{
    const char *value = reply_headers_find(&reply->headers, name);
    struct tm time = {0};
    *is_date = value && strptime(value, "%a, %d %b %Y %H:%M:%S GMT", &time);
    if (*is_date)
        return timegm(&time);
    size_t digits = value ? strspn(value, "0123456789") : 0;
    return digits && digits <= 12 && !value[digits] ? strtoll(value, NULL, 10) : -1;
}

static const char *const *spent_limit(const struct forge_reply *reply)
{
    static const char *const names[][2] = {{"X-RateLimit-Remaining", "X-RateLimit-Reset"},
                                           {"RateLimit-Remaining", "RateLimit-Reset"}};
    for (size_t i = 0; i < LENGTH(names); i++) {
        if (text_is(reply_headers_find(&reply->headers, names[i][0]), "0"))
            return names[i];
    }
    return NULL;
}

static bool is_limited(const struct forge_reply *reply)
{
    return reply->status == 429 ||
           (reply->status == 403 &&
            (spent_limit(reply) || reply_headers_find(&reply->headers, "Retry-After") ||
             strcasestr(buffer_text(&reply->body), "rate limit")));
}

/* A moment is measured by the forge's own clock, as ours may differ. */
static int64_t pause_ms(const struct forge_reply *reply, int failures)
{
    bool is_date;
    int64_t now = header_seconds(reply, "Date", &is_date);
    if (!is_date)
        now = clock_wall_ms() / 1000;
    int64_t after = header_seconds(reply, "Retry-After", &is_date);
    if (after >= 0 && !is_date)
        return after * 1000;
    const char *const *limit = is_limited(reply) ? spent_limit(reply) : NULL;
    if (after < 0 && limit)
        after = header_seconds(reply, limit[1], &is_date);
    if (after >= 0)
        return after < now ? 0 : (after - now + 1) * 1000;
    return is_limited(reply) ? UNTOLD_PAUSE_MS : (int64_t)FIRST_PAUSE_MS * failures * failures;
}

int forge_wait(struct forge_client *client, const struct forge_reply *reply, int failures,
               struct error *err)
{
    int64_t pause = pause_ms(reply, failures);
    if (pause > PATIENCE_MS - client->waited_ms) {
        auto_free char *then = clock_text(clock_wall_ms() + pause);
        return error_fix(err,
                         "it asks for a wait of %" PRId64 " s; repeat the command after %.19sZ",
                         pause / 1000, then);
    }
    if (failures >= FORGE_TRIES)
        return error_context(err, "after %d tries", failures);
    if (client->progress && pause >= 2000)
        display_line(client->progress, COLOUR_NONE, "skep: waiting %" PRId64 " s, as %s asks",
                     pause / 1000, client->site.url);
    client->waited_ms += pause;
    poll(NULL, 0, (int)pause);
    error_clear(err);
    return 0;
}

/* The forges put their reasons in texts, lists, and objects of lists. */
static void gather_reasons(const cJSON *value, struct strings *reasons)
{
    if (cJSON_IsString(value) && *value->valuestring && reasons->count < 10)
        strings_add_once(reasons, value->valuestring);
    for (const cJSON *part = value ? value->child : NULL; part; part = part->next) {
        if (!text_is(part->string, "resource"))
            gather_reasons(part, reasons);
    }
}

/* Only JSON is quoted: a proxy's page may repeat the request. */
static char *reason_given(const struct forge_reply *reply, const struct strings *secrets)
{
    static const char *const keys[] = {"message", "errors", "error", "error_description"};
    auto_error struct error unreadable = {0};
    auto_strings struct strings reasons = {0};
    auto_json cJSON *json =
        json_parse(buffer_text(&reply->body), reply->body.length, JSON_LOSSY, &unreadable);
    for (size_t i = 0; cJSON_IsObject(json) && i < LENGTH(keys); i++)
        gather_reasons(json_get(json, keys[i]), &reasons);
    auto_free char *joined = strings_join(&reasons, "; ");
    auto_free char *line = prose_line(joined);
    auto_free char *masked = mask_text(secrets, line);
    return text_headline(masked, LONGEST_MESSAGE);
}

static int explain(const struct site *site, struct forge_reply *reply,
                   const struct strings *secrets, struct error *err)
{
    auto_free char *reason = reason_given(reply, secrets);
    const char *variable = site->token_variable, *scopes = site->forge->scopes;
    long status = reply->status;
    reply->may_pass = is_limited(reply) || status >= 500 || status == 408;
    error_set(err, "%s answered %ld%s%s%s", site->url, status,
              is_limited(reply) ? ", as its rate limit is reached" : "", *reason ? ": " : "",
              reason);
    if (reply->may_pass)
        return error_fix(err, "repeat the command later");
    if (status == 401)
        return error_fix(err, "the token in %s is wrong or has expired; make a new one", variable);
    if (status == 403)
        return error_fix(err, "the token in %s needs %s", variable, scopes);
    if (status == 404)
        return error_fix(err,
                         "check that this is %s and has the project %s; a private one is hidden "
                         "unless the token in %s has %s",
                         site->forge->title, site->project, variable, scopes);
    if (status / 100 == 3)
        return error_fix(err,
                         "the token follows no redirect out of %s; if the forge has moved, "
                         "change the remote's URL and %s",
                         site->api, site->forge->site_variable);
    return error_fix(err, "put that right on the forge, and repeat the command");
}

/* Where a reply leads, if that is within the API: a renamed project's does. Else NULL. */
static char *redirection(const struct site *site, const struct forge_call *call)
{
    const char *place = reply_headers_find(&call->reply.headers, "Location");
    long status = call->reply.status;
    if (!place || !(status == 307 || status == 308 || (!call->body && status / 100 == 3)))
        return NULL;
    int origin = (int)(strchrnul(site->api + strlen("https://"), '/') - site->api);
    auto_free char *url = format("%.*s%s", *place == '/' ? origin : 0, site->api, place);
    bool within = text_starts(url, site->api) && url[strlen(site->api)] == '/' &&
                  !strstr(url, "/..") && !strcasestr(url, "%2e");
    return within ? take(url) : NULL;
}

static int exchange(const struct forge_client *client, struct forge_call *call, struct error *err)
{
    auto_free char *url = format("%s/%s", client->site.api, call->path);
    auto_buffer struct buffer body = {0};
    if (call->body)
        json_print(&body, call->body, false);
    for (int redirects = 0; url && redirects <= MOST_REDIRECTS; redirects++) {
        forge_reply_free(&call->reply);
        if (client->send(client, url, body.data, &call->reply, err) < 0)
            return -1;
        replace_text(&url, redirection(&client->site, call));
    }
    return 0;
}

static cJSON *attempt(const struct forge_client *client, struct forge_call *call, struct error *err)
{
    struct forge_reply *reply = &call->reply;
    auto_strings struct strings secrets = {0};
    secrets_add(&secrets, client->site.token);
    if (exchange(client, call, err) < 0)
        return NULL;
    if (reply->status / 100 != 2) {
        explain(&client->site, reply, &secrets, err);
        return NULL;
    }
    auto_error struct error unreadable = {0};
    cJSON *json =
        json_parse(buffer_text(&reply->body), reply->body.length, JSON_LOSSY, &unreadable);
    if (json) {
        mask_json(&secrets, json);
        return json;
    }
    error_set(err, "the reply of %s is not JSON", client->site.api);
    error_fix(err, "check that this is %s, with no page for signing in before it",
              client->site.forge->title);
    return NULL;
}

cJSON *forge_call(struct forge_client *client, struct forge_call *call, struct error *err)
{
    for (int failures = 1;; failures++) {
        cJSON *json = attempt(client, call, err);
        if (json || !call->reply.may_pass || call->once ||
            forge_wait(client, &call->reply, failures, err) < 0)
            return json;
    }
}
