#include "sandbox/job/provider.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/file.h"
#include "common/path.h"
#include "common/utf8.h"

#define SAVED "providers.json"
#define LONGEST_KEY (16 * KIB)

cJSON *provider_to_json(const struct provider *provider)
{
    if (!provider->api)
        return json_string(NULL);
    cJSON *json = json_object();
    json_set_text(json, "kind", provider->api->kind);
    json_set_text(json, "endpoint", provider->endpoint);
    json_set_text(json, "model", provider->model);
    json_set_text(json, "api_key_env", provider->key_variable);
    json_set_text(json, "api_key_file", provider->key_file);
    return json;
}

void provider_from_json(const cJSON *json, struct provider *provider)
{
    *provider = (struct provider){
        .api =
            json_text(json, "endpoint", NULL) ? api_of_kind(json_text(json, "kind", NULL)) : NULL,
        .endpoint = json_copy_text(json, "endpoint"),
        .model = json_copy_text(json, "model"),
        .key_variable = json_copy_text(json, "api_key_env"),
        .key_file = json_copy_text(json, "api_key_file"),
    };
}

void provider_free(struct provider *provider)
{
    free_at(&provider->endpoint);
    free_at(&provider->model);
    free_at(&provider->key_variable);
    free_at(&provider->key_file);
    provider->api = NULL;
}

cJSON *providers_load(const char *state, struct error *err)
{
    auto_free char *path = state ? path_join(state, SAVED) : NULL;
    auto_buffer struct buffer text = {0};
    if (!path || !file_exists(AT_FDCWD, path))
        return json_list();
    auto_json cJSON *saved =
        file_read(AT_FDCWD, path, MIB, &text) < 0 ? NULL : json_unpack(buffer_text(&text), err);
    if (cJSON_IsArray(json_get(saved, "providers")))
        return json_copy(json_get(saved, "providers"));
    error_set(err, "%s is damaged or unreadable", path);
    error_fix(err, "remove it, and save each provider again: skep provider set --help");
    return NULL;
}

int providers_save(const char *state, const struct provider *provider, struct error *err)
{
    auto_close int directory = directory_open(AT_FDCWD, state);
    if (directory < 0 || flock(directory, LOCK_EX) < 0)
        return error_errno(err, "cannot lock %s", state);
    auto_json cJSON *earlier = providers_load(state, err);
    if (!earlier)
        return -1;
    auto_json cJSON *saved = json_object();
    cJSON *list = json_set(saved, "providers", json_list());
    json_append(list, provider_to_json(provider));
    json_each (other, earlier) {
        if (!text_is(json_text(other, "kind", NULL), provider->api->kind))
            json_append(list, json_copy(other));
    }
    auto_free char *packed = json_pack(saved);
    auto_close int fd =
        openat(directory, SAVED ".new", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0 || write_all(fd, packed, strlen(packed)) < 0 || fsync(fd) < 0 ||
        renameat(directory, SAVED ".new", directory, SAVED) < 0 || fsync(directory) < 0)
        return error_errno(err, "cannot write %s/" SAVED, state);
    return 0;
}

/* Pid 1 may yet be cloned from this process. */
static void wipe(char **text)
{
    if (*text)
        explicit_bzero(*text, strlen(*text));
    free_at(text);
}

char *provider_read_key(const struct provider *provider, struct error *err)
{
    const char *place = provider->key_file ? provider->key_file : provider->key_variable;
    struct buffer text = {0};
    if (!place)
        return copy_text("");
    int status = provider->key_file ? file_read(AT_FDCWD, place, LONGEST_KEY, &text) : 0;
    cleanup(wipe) char *content = text.data;
    if (status < 0) {
        error_errno(err, "cannot read the %s key from %s", provider->api->kind, place);
        err->usage = true;
        return NULL;
    }
    const char *value = provider->key_file ? content : getenv(place);
    auto_free char *key = text_trim(value ? value + utf8_bom_length(value, strlen(value)) : "");
    bool plain = !provider->key_file || strlen(buffer_text(&text)) == text.length;
    for (const char *at = key; *at; at++)
        plain &= *at > ' ' && *at <= '~';
    if (*key && plain)
        return take(key);
    error_usage(err,
                *key ? "%s holds more than one word of plain text, so it is no %s key"
                     : "%s is empty or unset, and it should hold the %s key",
                place, provider->api->kind);
    error_fix(err, "put the key alone there, or name another place: skep provider set --help");
    return NULL;
}

static const char *first_set(const char *const *variables)
{
    for (; *variables; variables++) {
        const char *value = getenv(*variables);
        if (value && *value)
            break;
    }
    return *variables;
}

static int from_environment(struct provider *provider, const struct api *api, struct error *err)
{
    const char *key = first_set(api->key_variables), *endpoint = first_set(api->endpoint_variables);
    provider->api = api;
    provider->key_variable = key ? copy_text(key) : NULL;
    provider->endpoint = api_endpoint(api, endpoint ? getenv(endpoint) : api->usual_endpoint, err);
    return provider->endpoint ? 0 : error_context(err, "%s", endpoint ? endpoint : api->kind);
}

static int refuse_missing(const struct api *api, struct error *err)
{
    if (!api) {
        error_usage(err, "no model provider is saved");
        return error_fix(err,
                         "save one: skep provider set --kind ollama --endpoint "
                         "http://127.0.0.1:11434 --model NAME; or, with a key in the "
                         "environment, run with --broker anthropic|openai|gemini --model NAME");
    }
    error_usage(err, "there is no %s key: %s is not set, and no such provider is saved", api->kind,
                api->key_variables[0]);
    return error_fix(err, "export %s, or: skep provider set --kind %s --api-key-file FILE",
                     api->key_variables[0], api->kind);
}

/* A key in one of the API's usual variables is for the URL that is set beside it, if one is. */
static int follow_url_variable(struct provider *provider, struct error *err)
{
    const struct api *api = provider->api;
    const char *variable = first_set(api->endpoint_variables);
    if (!variable || !provider->key_variable ||
        !text_among(provider->key_variable, api->key_variables))
        return 0;
    replace_text(&provider->endpoint, api_endpoint(api, getenv(variable), err));
    return provider->endpoint ? 0 : error_context(err, "%s", variable);
}

static int find(struct provider *provider, const struct api *api, const char *state,
                struct error *err)
{
    const char *usual_key = api ? first_set(api->key_variables) : NULL;
    if (usual_key && first_set(api->endpoint_variables))
        return from_environment(provider, api, err);
    auto_json cJSON *saved = providers_load(state, err);
    json_each (entry, saved) {
        provider_from_json(entry, provider);
        /* A key that was saved for one endpoint must not go to the maker's instead. */
        if (provider->api && (!api || provider->api == api) &&
            (!usual_key || text_is(provider->key_variable, usual_key)))
            return follow_url_variable(provider, err);
        provider_free(provider);
    }
    if (!saved)
        return -1;
    return usual_key || (api && !api->key_variables[0]) ? from_environment(provider, api, err)
                                                        : refuse_missing(api, err);
}

int provider_choose(struct provider *provider, const char *kind, const char *state,
                    struct error *err)
{
    if (kind && !api_of_kind(kind))
        return error_usage(
            err, "a provider's kind is anthropic, openai, gemini or ollama, not \"%s\"", kind);
    if (find(provider, api_of_kind(kind), state, err) < 0)
        return -1;
    cleanup(wipe) char *key = provider_read_key(provider, err);
    return key ? 0 : -1;
}

int provider_withhold(const struct provider *provider, struct strings *names,
                      struct strings *withheld, struct error *err)
{
    cleanup(wipe) char *key = provider_read_key(provider, err);
    if (!key || !provider->api)
        return key ? 0 : -1;
    auto_strings struct strings all = *names;
    *names = (struct strings){0};
    strings_each (name, &all) {
        const char *value = getenv(name);
        bool holds_it = text_is(provider->key_variable, name) ||
                        text_among(name, provider->api->key_variables) ||
                        (value && strlen(key) >= SHORTEST_REAL_KEY && strstr(value, key));
        strings_add_once(holds_it ? withheld : names, name);
    }
    return 0;
}

struct call_terms provider_terms(const struct provider *provider, const struct settings *settings)
{
    struct call_terms terms = {.most_tokens = settings->most_tokens,
                               .subscription = provider_is_subscription(provider)};
    if (provider->model)
        strings_add(&terms.models, provider->model);
    strings_merge(&terms.models, &settings->allowed_models);
    strings_merge(&terms.features, &settings->provider_features);
    return terms;
}
