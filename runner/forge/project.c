#include "runner/forge/project.h"

#include <inttypes.h>
#include <string.h>

#include "common/options.h"
#include "common/reply_headers.h"
#include "runner/forge/location.h"

#define MOST_PAGES 100
#define LONGEST_NAME 1024
#define STATUS_CONTEXT "skep"
#define NO_COMMIT "0000000000000000000000000000000000000000"

static const cJSON *value_at(const cJSON *json, const char *path)
{
    auto_strings struct strings keys = {0};
    strings_split(&keys, path, '.');
    strings_each (key, &keys)
        json = cJSON_IsObject(json) ? json_get(json, key) : NULL;
    return json;
}

/* NULL unless it is a text that could be a name. */
static const char *name_at(const cJSON *json, const char *path)
{
    const char *text = cJSON_GetStringValue(value_at(json, path));
    return text && *text && strlen(text) <= LONGEST_NAME ? text : NULL;
}

/* 0 unless it is a whole number above that. */
static int64_t id_at(const cJSON *json, const char *path)
{
    const cJSON *value = value_at(json, path);
    double number = cJSON_IsNumber(value) ? value->valuedouble : 0;
    return number >= 1 && number < 0x1p53 && number == (double)(int64_t)number ? (int64_t)number
                                                                               : 0;
}

static int refuse_reply(const struct forge_project *project, const char *what, struct error *err)
{
    const struct site *site = &project->client.site;
    error_set(err, "the reply of %s does not describe %s", site->api, what);
    return error_fix(err, "check that this is %s", site->forge->title);
}

int forge_project_open(struct forge_project *project, struct error *err)
{
    struct site *site = &project->client.site;
    const struct forge *forge = site->forge;
    auto_free char *encoded = location_encode(site->project, forge->has_subgroups ? "" : "/");
    auto_free char *path = format("%s/%s", forge->projects, encoded);
    auto_forge_call struct forge_call call = {.path = path};
    auto_json cJSON *json = forge_call(&project->client, &call, err);
    if (!json)
        return error_context(err, "cannot read the project %s", site->project);
    const char *name = name_at(json, forge->project_name);
    project->id = id_at(json, "id");
    if (!project->id || !name || !strchr(name, '/') || !location_path_is_plain(name))
        return refuse_reply(project, "a project", err);
    /* It may have been renamed. */
    replace_text(&site->project, copy_text(name));
    project->path = forge->has_subgroups ? format("%s/%" PRId64, forge->projects, project->id)
                                         : format("%s/%s", forge->projects, name);
    project->default_branch = copy_or_null(name_at(json, "default_branch"));
    bool archived = json_flag(json, "archived");
    if (!archived && !cJSON_IsFalse(value_at(json, forge->takes_pulls)))
        return 0;
    error_set(err, "%s/%s %s", site->url, name,
              archived ? "is archived" : "takes no pull requests");
    return error_fix(err, "change that in the project's settings, or leave out --pr");
}

/* A project's `permissions` are its user's, not the token's, and are all false for GitHub's
 * Actions. So this sends what is too faulty to make anything: a forge looks at the token first. */
int forge_check_writing(struct forge_project *project, struct error *err)
{
    const char *const targets[] = {project->client.site.forge->pulls, "statuses/" NO_COMMIT};
    auto_json cJSON *faulty = json_object();
    cJSON_AddObjectToObject(faulty, "state");
    for (size_t i = 0; i < LENGTH(targets); i++) {
        auto_free char *path = format("%s/%s", project->path, targets[i]);
        auto_forge_call struct forge_call call = {.path = path, .body = faulty, .once = true};
        cJSON_Delete(forge_call(&project->client, &call, err));
        if (call.reply.status == 403 && !call.reply.may_pass)
            return error_context(err, "the token cannot write to %s", project->client.site.project);
        error_clear(err);
    }
    return 0;
}

void forge_project_close(struct forge_project *project)
{
    site_free(&project->client.site);
    free_at(&project->client.authorities);
    free_at(&project->path);
    free_at(&project->default_branch);
}

int forge_find_branch(struct forge_project *project, const char *name, char **found,
                      struct error *err)
{
    const struct forge *forge = project->client.site.forge;
    auto_free char *encoded = location_encode(name, forge->has_subgroups ? "" : "/");
    auto_free char *path = format("%s/%s/%s", project->path, forge->branches, encoded);
    auto_forge_call struct forge_call call = {.path = path};
    auto_json cJSON *json = forge_call(&project->client, &call, err);
    *found = copy_or_null(name_at(json, "name"));
    if (json)
        return *found ? 0 : refuse_reply(project, "a branch", err);
    if (call.reply.status != 404)
        return error_context(err, "cannot look for the branch %s", name);
    error_clear(err);
    return 0;
}

void pull_free(struct pull *pull)
{
    free_at(&pull->url);
    free_at(&pull->base);
    *pull = (struct pull){0};
}

/* The URL is made here, so that no reply chooses what the operator clicks on. */
static int read_pull(const struct forge_project *project, const cJSON *json, struct pull *pull,
                     struct error *err)
{
    const struct site *site = &project->client.site;
    const char *state = name_at(json, "state"), *base = name_at(json, site->forge->base_branch);
    int64_t number = id_at(json, site->forge->number);
    if (!number || !base || !state ||
        !text_among(state, CHOICES("open", "opened", "locked", "closed", "merged")))
        return refuse_reply(project, "a pull request", err);
    pull->number = number;
    pull->base = copy_text(base);
    pull->url =
        format("%s/%s/%s/%" PRId64, site->url, site->project, site->forge->pull_page, number);
    pull->state = text_is(state, "merged") || name_at(json, "merged_at") ? "merged"
                  : text_is(state, "closed")                             ? "closed"
                                                                         : "open";
    return 0;
}

/* A fork may have a branch of the same name, and so may have this project, for earlier work. */
static int consider(const struct forge_project *project, const struct pull_query *query,
                    const cJSON *json, struct pull *best, struct error *err)
{
    const struct forge *forge = project->client.site.forge;
    cleanup(pull_free) struct pull pull = {0};
    if (!id_at(json, forge->number))
        return refuse_reply(project, "a pull request", err);
    if (!text_is(name_at(json, forge->head_branch), query->branch) ||
        id_at(json, forge->head_project) != project->id)
        return 0;
    if (read_pull(project, json, &pull, err) < 0)
        return -1;
    bool is_ours = text_is(name_at(json, forge->head_commit), query->commit) ||
                   strstr(json_text(json, forge->body, ""), query->mark) ||
                   text_is(query->url, pull.url);
    if (is_ours && (!best->number || text_is(pull.state, "open"))) {
        pull_free(best);
        *best = pull;
        pull = (struct pull){0};
    }
    return 0;
}

static char *listing_path(const struct forge_project *project, const char *branch)
{
    const struct site *site = &project->client.site;
    const struct forge *forge = site->forge;
    struct buffer path = {0};
    auto_free char *encoded = location_encode(branch, "");
    buffer_format(&path, "%s/%s?%s", project->path, forge->pulls, forge->listing);
    if (forge->filter)
        buffer_format(&path, "&%s=", forge->filter);
    if (forge->filter_with_owner)
        buffer_format(&path, "%.*s:", (int)strcspn(site->project, "/"), site->project);
    if (forge->filter)
        buffer_add_text(&path, encoded);
    return buffer_take(&path);
}

/* Only whether there is one is taken from the reply: its link may lead anywhere. */
static bool has_next_page(const struct forge_reply *reply)
{
    const char *links = reply_headers_find(&reply->headers, "Link");
    return (links && strstr(links, "rel=\"next\"")) ||
           !text_is_blank(reply_headers_find(&reply->headers, "X-Next-Page"));
}

int forge_find_pull(struct forge_project *project, const struct pull_query *query,
                    struct pull *pull, struct error *err)
{
    auto_free char *listing = listing_path(project, query->branch);
    for (int page = 1; page <= MOST_PAGES; page++) {
        auto_free char *path = format("%s&page=%d", listing, page);
        auto_forge_call struct forge_call call = {.path = path};
        auto_json cJSON *json = forge_call(&project->client, &call, err);
        if (!json)
            return error_context(err, "cannot list the pull requests");
        if (!cJSON_IsArray(json))
            return refuse_reply(project, "a list of pull requests", err);
        const char *oldest = NULL;
        json_each (item, json) {
            if (consider(project, query, item, pull, err) < 0)
                return -1;
            oldest = name_at(item, "created_at");
        }
        /* Without a filter, the rest could be the project's whole past. */
        bool is_past =
            !project->client.site.forge->filter && oldest && strcmp(oldest, query->since) < 0;
        if (pull->number || is_past || !json_first(json) || !has_next_page(&call.reply))
            return 0;
    }
    error_set(err, "the list of pull requests goes on beyond %d pages", MOST_PAGES);
    return error_fix(err, "use --push alone, and open the pull request by hand");
}

int forge_open_pull(struct forge_project *project, const struct pull_query *query, const char *base,
                    const char *title, const char *body, struct pull *pull, struct error *err)
{
    const struct forge *forge = project->client.site.forge;
    auto_free char *path = format("%s/%s", project->path, forge->pulls);
    auto_json cJSON *request = json_object();
    json_set_text(request, "title", title);
    json_set_text(request, forge->head, query->branch);
    json_set_text(request, forge->base, base);
    json_set_text(request, forge->body, body);
    for (int failures = 1;; failures++) {
        auto_forge_call struct forge_call call = {.path = path, .body = request, .once = true};
        auto_json cJSON *json = forge_call(&project->client, &call, err);
        pull->is_new = json != NULL;
        if (json)
            return read_pull(project, json, pull, err);
        long status = call.reply.status;
        bool again =
            call.reply.may_pass && forge_wait(&project->client, &call.reply, failures, err) == 0;
        if (again && forge_find_pull(project, query, pull, err) < 0)
            return -1;
        auto_error struct error unlisted = {0};
        if (!again && (status == 409 || status == 422))
            forge_find_pull(project, query, pull, &unlisted);
        if (pull->number) {
            error_clear(err);
            return 0;
        }
        if (!again)
            return -1;
    }
}

int forge_set_status(struct forge_project *project, const char *commit,
                     const struct commit_status *status, const char *url, struct error *err)
{
    const struct forge *forge = project->client.site.forge;
    auto_free char *path = format("%s/statuses/%s", project->path, commit);
    auto_json cJSON *request = json_object();
    json_set_text(request, "state",
                  text_is(status->state, "failure") ? forge->failure : status->state);
    json_set_text(request, forge->context, STATUS_CONTEXT);
    json_set_text(request, "description", status->description);
    json_set_text(request, "target_url", url);
    for (int failures = 1;; failures++) {
        auto_forge_call struct forge_call call = {.path = path, .body = request};
        auto_json cJSON *json = forge_call(&project->client, &call, err);
        if (json)
            return id_at(json, "id") ? 0 : refuse_reply(project, "a status", err);
        if (forge->same_status && strstr(buffer_text(&call.reply.body), forge->same_status)) {
            error_clear(err);
            return 0;
        }
        /* GitLab says this while something else sets a status of the commit. */
        if (call.reply.status != 409 ||
            forge_wait(&project->client, &call.reply, failures, err) < 0)
            return -1;
    }
}
