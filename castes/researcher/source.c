#include "castes/researcher/source.h"

#include "common/prose.h"

const char *const source_outcome_names[] = {
    [SOURCE_FAILED] = "failed",       [SOURCE_DENIED] = "denied",
    [SOURCE_OVERSIZED] = "oversized", [SOURCE_REDIRECTED_AWAY] = "redirected-away",
    [SOURCE_FETCHED] = "fetched",
};

void source_remark(struct source *source, const char *pattern, ...)
{
    auto_free char *remark = FORMAT_ARGUMENTS(pattern);
    if (source->detail)
        replace_text(&remark, format("%s; %s", source->detail, remark));
    replace_text(&source->detail, prose_line(remark));
}

size_t sources_fetched(const struct sources *sources)
{
    size_t count = 0;
    array_each (source, sources)
        count += source->outcome == SOURCE_FETCHED;
    return count;
}

static cJSON *source_to_json(const struct source *source)
{
    cJSON *json = json_object();
    json_set_text(json, "url", source->url.text);
    json_set_flag(json, "allowed", source->allowed);
    json_set_flag(json, "fetched", source->outcome == SOURCE_FETCHED);
    json_set_text(json, "outcome", source_outcome_names[source->outcome]);
    json_set_text(json, "detail", source->detail);
    if (source->status)
        json_set_integer(json, "status", source->status);
    if (source->outcome != SOURCE_FETCHED)
        return json;
    json_set_text(json, "final_url", source->final_url);
    json_set_text(json, "fetched_at", source->fetched_at);
    json_set_text(json, "sha256", source->digest.hex);
    json_set_text(json, "body", source->body_path);
    return json;
}

cJSON *sources_to_json(const struct sources *sources)
{
    cJSON *list = json_list();
    array_each (source, sources)
        json_append(list, source_to_json(source));
    return list;
}

void sources_free(struct sources *sources)
{
    array_each (source, sources) {
        url_free(&source->url);
        free_at(&source->detail);
        free_at(&source->missing_grant);
        free_at(&source->final_url);
        free_at(&source->fetched_at);
        free_at(&source->content_type);
        buffer_free(&source->body);
        free_at(&source->body_path);
        page_free(&source->page);
    }
    free_at(&sources->items);
    sources->count = 0;
}
