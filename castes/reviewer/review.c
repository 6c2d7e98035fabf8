#include "castes/reviewer/review.h"

#include <ctype.h>
#include <string.h>

#include "workers/kit/excerpt.h"

#define SHOWN_PATH_LIMIT 200

const char *const verdict_names[] = {"ship", "ship with fixes", "do not ship", NULL};

static const char *const severities[] = {"critical", "high", "medium", "low", NULL};
/* The best verdict that a finding of each severity leaves. */
static const enum verdict best_verdicts[] = {VERDICT_DO_NOT_SHIP, VERDICT_SHIP_WITH_FIXES,
                                             VERDICT_SHIP_WITH_FIXES, VERDICT_SHIP};

static const struct json_field finding_fields[] = {
    {.key = "file", .kind = JSON_STRING},
    {.key = "line", .kind = JSON_INTEGER},
    {.key = "severity", .kind = JSON_STRING, .choices = severities},
    {.key = "reason", .kind = JSON_STRING},
    {0},
};

const struct json_field review_reply_fields[] = {
    {.key = "findings", .kind = JSON_LIST, .fields = finding_fields},
    {.key = "summary", .kind = JSON_STRING, .optional = true},
    {.key = "verdict", .kind = JSON_STRING, .choices = verdict_names},
    {0},
};

struct review review_new(void)
{
    return (struct review){.findings = json_list(), .unread = json_list()};
}

void review_free(struct review *review)
{
    strings_free(&review->summaries);
    json_free(&review->findings);
    json_free(&review->unread);
}

static void even_out(cJSON *object, const char *key)
{
    const char *written = json_text(object, key, NULL);
    if (!written)
        return;
    auto_free char *even = text_trim(written);
    for (char *at = even; *at; at++)
        *at = (char)(*at == '_' || *at == '-' ? ' ' : tolower((unsigned char)*at));
    json_set_text(object, key, even);
}

int review_check_reply(cJSON *reply, struct error *err)
{
    even_out(reply, "verdict");
    json_each (finding, json_get(reply, "findings"))
        even_out(finding, "severity");
    if (json_check(reply, review_reply_fields, err) < 0)
        return -1;
    json_each (finding, json_get(reply, "findings")) {
        auto_free char *reason = text_trim(json_text(finding, "reason", ""));
        if (!*reason)
            return error_set(err, "a finding has an empty reason");
        if (json_integer(finding, "line", 0) < 0)
            return error_set(err, "a finding's line is negative; use 0 for a whole file");
    }
    return 0;
}

/* The place of a checked field's value among its choices. */
static size_t choice(const cJSON *object, const char *key, const char *const *choices)
{
    size_t place = 0;
    while (choices[place + 1] && !text_is(json_text(object, key, NULL), choices[place]))
        place++;
    return place;
}

static void worsen(struct review *review, enum verdict verdict)
{
    if (verdict > review->verdict)
        review->verdict = verdict;
}

/* Models write git's prefixes from habit. NULL for a file outside the diff. */
static const char *path_of(const cJSON *finding, const struct strings *paths)
{
    static const char *const prefixes[] = {"", "./", "a/", "b/"};
    const char *named = json_text(finding, "file", "");
    for (size_t i = 0; i < LENGTH(prefixes); i++) {
        if (text_starts(named, prefixes[i]) &&
            strings_has_sorted(paths, named + strlen(prefixes[i])))
            return named + strlen(prefixes[i]);
    }
    return NULL;
}

/* Appends those of one severity, with only the fields that we know. */
static void copy_findings(cJSON *to, const cJSON *from, size_t severity,
                          const struct strings *paths)
{
    json_each (finding, from) {
        if (choice(finding, "severity", severities) != severity)
            continue;
        cJSON *copy = json_append(to, json_object());
        for (const struct json_field *field = finding_fields; field->key; field++)
            json_set(copy, field->key,
                     field == finding_fields ? json_string(path_of(finding, paths))
                                             : json_copy(json_get(finding, field->key)));
    }
}

static int refuse_stray(const cJSON *finding, struct error *err)
{
    auto_free char *shown = excerpt_head(json_text(finding, "file", ""), SHOWN_PATH_LIMIT);
    error_set(err, "a finding names \"%s\", which is not in the diff", shown);
    return error_fix(err, "run the review again, or choose a stronger model with --model");
}

int review_add_reply(struct review *review, const cJSON *reply, const struct strings *paths,
                     struct error *err)
{
    const cJSON *found = json_get(reply, "findings");
    json_each (finding, found) {
        if (!path_of(finding, paths))
            return refuse_stray(finding, err);
    }
    auto_json cJSON *earlier = review->findings;
    review->findings = json_list();
    for (size_t severity = 0; severities[severity]; severity++) {
        copy_findings(review->findings, earlier, severity, paths);
        copy_findings(review->findings, found, severity, paths);
    }
    const cJSON *gravest = json_first(review->findings);
    if (gravest)
        worsen(review, best_verdicts[choice(gravest, "severity", severities)]);
    worsen(review, (enum verdict)choice(reply, "verdict", verdict_names));
    strings_adopt(&review->summaries, text_trim(json_text(reply, "summary", "")));
    return 0;
}

void review_add_unread(struct review *review, const char *path, const char *reason)
{
    cJSON *entry = json_append(review->unread, json_object());
    json_set_text(entry, "file", path);
    json_set_text(entry, "reason", reason);
    worsen(review, VERDICT_SHIP_WITH_FIXES);
}
