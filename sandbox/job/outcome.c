/* The parts of a report that both sides read or write. */
#include "sandbox/job.h"

const char *report_blind_spot(const cJSON *report)
{
    json_each (layer, json_get(report, "layers")) {
        if (text_is(json_text(layer, "name", NULL), "seccomp") &&
            text_is(json_text(layer, "status", NULL), "degraded"))
            return json_text(layer, "detail", "");
    }
    return NULL;
}

const char *report_excess(const cJSON *report)
{
    const char *limit = json_text(report, "ended_by", NULL);
    json_each (denial, json_get(report, "denials")) {
        if (text_is(json_text(denial, "kind", NULL), "limit") &&
            text_is(limit, json_text(denial, "target", "")))
            return json_text(denial, "hint", "");
    }
    return NULL;
}

int report_error(const cJSON *report, struct error *err)
{
    const cJSON *error = json_get(report, "error");
    if (!error)
        return 0;
    error_set(err, "%s", json_text(error, "cause", ""));
    err->fix = json_copy_text(error, "fix");
    return -1;
}

bool report_failed_at(const cJSON *report, const char *step)
{
    return text_is(json_text(json_get(report, "error"), "step", NULL), step);
}

cJSON *denial_new(const char *kind, const char *target, int64_t count, const char *hint)
{
    cJSON *denial = json_object();
    json_set_text(denial, "kind", kind);
    json_set_text(denial, "target", target);
    json_set_integer(denial, "count", count);
    json_set_text(denial, "hint", hint);
    return denial;
}

cJSON *layer_new(const char *name, const char *status, const char *detail, const char *fix)
{
    cJSON *layer = json_object();
    json_set_text(layer, "name", name);
    json_set_text(layer, "status", status);
    json_set_text(layer, "detail", detail);
    json_set_text(layer, "fix", fix);
    return layer;
}

bool denials_have(const cJSON *denials, const char *kind, const char *target)
{
    json_each (denial, denials) {
        if (text_is(json_text(denial, "kind", NULL), kind) &&
            text_is(json_text(denial, "target", NULL), target))
            return true;
    }
    return false;
}
