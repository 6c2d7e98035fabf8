/* Templates: named grants for a kind of task, added by the operator or learned from an approval.
 * A template owns its members. */
#pragma once

#include "policy/allowance.h"
#include "runner/store/store.h"

struct template
{
    char *name;
    char *repo;         /* NULL, like `repository`, if it serves any */
    char *repository;   /* its identity */
    char *instructions; /* may be NULL */
    char *caste;
    char *worker; /* may be NULL */
    bool learned;
    struct allowance allowance;
    cJSON *uses; /* for each recent run, the lines of allowance_describe that it used */
};

struct templates {
    struct template *items;
    size_t count;
};

/* Gives 0 if there is none of that name, and 1 if there is. */
int templates_lookup(const struct store *store, const char *name, struct template *template,
                     struct error *err);
/* The same, but that is an error. */
int templates_find(const struct store *store, const char *name, struct template *template,
                   struct error *err);
/* Those that serve a repository, or all if it is NULL, by name. */
int templates_list(const struct store *store, const char *repository, struct templates *templates,
                   struct error *err);
/* Those of that very repository whose instructions are similar. `caste` may be NULL for any. */
int templates_suggest(const struct store *store, const char *repository, const char *caste,
                      const char *instructions, struct templates *templates, struct error *err);
int templates_save(const struct store *store, const struct template *template, struct error *err);
int templates_remove(const struct store *store, const char *name, struct error *err);

cJSON *template_to_json(const struct template *template);
/* Appends the lines of allowance_describe that no recent run used; none if there was no run. */
void template_unused(const struct template *template, struct strings *lines);
void template_free(struct template *template);
void templates_free(struct templates *templates);
