#include "runner/complete/values.h"

#include <unistd.h>

#include "castes/registry.h"
#include "common/display.h"
#include "common/id.h"
#include "common/path.h"
#include "common/places.h"
#include "policy/hosts.h"
#include "runner/agent/adapters.h"
#include "runner/complete/help.h"
#include "runner/store/runs.h"
#include "runner/store/templates.h"

/* With nothing typed: as many as `skep status` lists. */
#define NEWEST_RUNS 20

#define AMONG(text, ...) text_among(text, (const char *const[]){__VA_ARGS__, NULL})

void value_offer(const char *typed, const char *word, const char *about)
{
    if (!text_starts(word, typed))
        return;
    auto_free char *headline = text_headline(about, 100);
    printf("%s\t", word);
    display_line(stdout, COLOUR_NONE, "%s", headline);
}

const char *values_kind(const struct slot *slot)
{
    if (AMONG(slot->name, "REPO", "DIR", "PATH_OR_URL"))
        return "directories";
    return AMONG(slot->name, "PATH", "FILE", "CMD") ? "files" : "words";
}

/* By the short id, unless what was typed starts only the whole one. */
static int offer_runs(const struct store *store, const char *typed, struct error *err)
{
    auto_json cJSON *records = runs_search(store, &(struct run_filter){.words = typed},
                                           *typed ? INT32_MAX : NEWEST_RUNS, err);
    json_each (record, records) {
        const char *id = json_text(record, "task_id", "");
        auto_free char *about =
            format("%s: %s", json_text(record, "state", ""), json_text(record, "title", ""));
        value_offer(typed, text_starts(id_short(id), typed) ? id_short(id) : id, about);
    }
    return records ? 0 : -1;
}

static int offer_templates(const struct store *store, const char *typed, struct error *err)
{
    cleanup(templates_free) struct templates templates = {0};
    int status = templates_list(store, NULL, &templates, err);
    for (size_t i = 0; i < templates.count; i++)
        value_offer(typed, templates.items[i].name, templates.items[i].caste);
    return status;
}

static int offer_adapters(const struct store *store, const char *typed, struct error *err)
{
    auto_json cJSON *adapters = adapters_list(store, err);
    json_each (adapter, adapters)
        value_offer(typed, json_text(adapter, "name", ""), json_text(adapter, "summary", ""));
    return adapters ? 0 : -1;
}

/* A key press must not make a state directory. */
static int offer_stored(int (*offer)(const struct store *, const char *, struct error *),
                        const char *typed, struct error *err)
{
    auto_free char *state = places_state(err);
    if (!state)
        return -1;
    auto_free char *database = path_join(state, "skep.db");
    if (access(database, F_OK) < 0)
        return 0;
    cleanup(store_close) struct store store = {0};
    return store_open(&store, state, err) < 0 ? -1 : offer(&store, typed, err);
}

static void offer_built_in(const struct slot *slot)
{
    for (const struct caste *caste = castes; caste->name; caste++) {
        if (text_is(slot->option, "--caste"))
            value_offer(slot->typed, caste->name, caste->summary);
    }
    for (const struct worker *worker = workers; worker->name; worker++) {
        if (AMONG(slot->option, "--worker", "--allow-worker") && !worker->internal)
            value_offer(slot->typed, worker->name, worker->summary);
    }
    auto_strings struct strings words = {0};
    if (text_is(slot->name, "HOST[:PORT]"))
        hosts_presets(&words);
    if (AMONG(slot->name, "KIND", "MODE") ||
        AMONG(slot->option, "--planning-protocol", "--ecosystem"))
        help_choices(slot->about, &words);
    strings_each (word, &words)
        value_offer(slot->typed, word, "");
}

int values_offer(const struct slot *slot, struct error *err)
{
    bool named = !*slot->option && text_is(slot->name, "NAME");
    /* A --run-id is one that the caller makes up. */
    if (text_is(slot->name, "ID") && !text_is(slot->option, "--run-id"))
        return offer_stored(offer_runs, slot->typed, err);
    if (text_is(slot->option, "--template") ||
        (named && text_is(slot->command, "template") && !text_is(slot->action, "add")))
        return offer_stored(offer_templates, slot->typed, err);
    if (text_is(slot->option, "--adapter") || (named && text_is(slot->action, "unregister")))
        return offer_stored(offer_adapters, slot->typed, err);
    offer_built_in(slot);
    return 0;
}
