#include "runner/store/templates.h"

#include "policy/templates.h"

cJSON *template_to_json(const struct template *template)
{
    cJSON *json = json_object();
    json_set_text(json, "name", template->name);
    json_set_text(json, "repo", template->repo);
    json_set_text(json, "repository", template->repository);
    json_set_text(json, "instructions", template->instructions);
    json_set_text(json, "caste", template->caste);
    json_set_text(json, "worker", template->worker);
    json_set_flag(json, "learned", template->learned);
    allowance_to_json(&template->allowance, json);
    json_set(json, "uses", template->uses ? json_copy(template->uses) : json_list());
    return json;
}

static void template_from_json(const cJSON *json, struct template *template)
{
    *template = (struct template){
        .name = json_copy_text(json, "name"),
        .repo = json_copy_text(json, "repo"),
        .repository = json_copy_text(json, "repository"),
        .instructions = json_copy_text(json, "instructions"),
        .caste = json_copy_text(json, "caste"),
        .worker = json_copy_text(json, "worker"),
        .learned = json_flag(json, "learned"),
        .uses = json_copy(json_get(json, "uses")),
    };
    allowance_from_json(json, &template->allowance);
}

void template_unused(const struct template *template, struct strings *lines)
{
    auto_strings struct strings all = {0};
    auto_strings struct strings used = {0};
    allowance_describe(&template->allowance, &all);
    json_each (use, template->uses)
        json_strings(use, "used", &used);
    strings_each (line, &all) {
        if (json_first(template->uses) && !strings_has(&used, line))
            strings_add(lines, line);
    }
}

void template_free(struct template *template)
{
    free_at(&template->name);
    free_at(&template->repo);
    free_at(&template->repository);
    free_at(&template->instructions);
    free_at(&template->caste);
    free_at(&template->worker);
    allowance_free(&template->allowance);
    json_free(&template->uses);
}

void templates_free(struct templates *templates)
{
    array_each (template, templates)
        template_free(template);
    free_at(&templates->items);
    templates->count = 0;
}

int templates_lookup(const struct store *store, const char *name, struct template *template,
                     struct error *err)
{
    auto_json cJSON *rows = json_list();
    if (store_query(store, "SELECT body FROM templates WHERE name = ?", VALUES(name), rows, err) <
        0)
        return -1;
    if (json_first(rows))
        template_from_json(json_first(rows), template);
    return json_first(rows) != NULL;
}

int templates_find(const struct store *store, const char *name, struct template *template,
                   struct error *err)
{
    int found = templates_lookup(store, name, template, err);
    if (found != 0)
        return found;
    error_usage(err, "there is no template called %s", name);
    return error_fix(err, "list them: skep template list");
}

int templates_list(const struct store *store, const char *repository, struct templates *templates,
                   struct error *err)
{
    auto_json cJSON *rows = json_list();
    if (store_query(
            store,
            "SELECT body FROM templates WHERE ?1 = '' OR repository IN ('', ?1) ORDER BY name",
            VALUES(repository ? repository : ""), rows, err) < 0)
        return -1;
    json_each (row, rows)
        template_from_json(row, array_add(templates));
    return 0;
}

int templates_suggest(const struct store *store, const char *repository, const char *caste,
                      const char *instructions, struct templates *templates, struct error *err)
{
    cleanup(templates_free) struct templates all = {0};
    if (templates_list(store, repository, &all, err) < 0)
        return -1;
    array_each (template, &all) {
        if (template->repository && template->instructions &&
            (!caste || text_is(template->caste, caste)) &&
            template_matches(template->instructions, instructions)) {
            *array_add(templates) = *template;
            *template = (struct template){0};
        }
    }
    return 0;
}

int templates_save(const struct store *store, const struct template *template, struct error *err)
{
    auto_json cJSON *json = template_to_json(template);
    auto_free char *packed = json_pack(json);
    return store_query(
        store, "REPLACE INTO templates (name, repository, body) VALUES (?, ?, ?)",
        VALUES(template->name, template->repository ? template->repository : "", packed), NULL,
        err);
}

int templates_remove(const struct store *store, const char *name, struct error *err)
{
    return store_query(store, "DELETE FROM templates WHERE name = ?", VALUES(name), NULL, err);
}
