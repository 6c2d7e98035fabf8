/* A plan: a request, checked and resolved against the registries, the repository and the project.
 * Whatever can be refused before a run exists is refused here. The struct owns its members. */
#pragma once

#include "castes/registry.h"
#include "runner/inspector/inspector.h"
#include "runner/store/projects.h"
#include "runner/supervisor/request.h"
#include "runner/workspace/repository/repository.h"

/* The program that does the job. */
struct route {
    char *name;            /* for the record; NULL for a caste that has only one way */
    char *own_program;     /* the host path of a built-in worker; NULL for any other */
    char *adapter_command; /* what an adapter runs, resolved; else NULL */
    const char *api;       /* as in the workers' registry */
    bool limits_commands;  /* it can be held to a shell allow-list */
    bool resumed; /* its command was resolved for an earlier run, and is not resolved again */
    struct strings argv;        /* without the contract's arguments */
    struct strings programs;    /* host paths that it needs to see */
    struct strings environment; /* NAME=VALUE */
};

struct plan {
    const struct caste *caste;
    struct route route;
    struct repository repository;
    struct project project;
    git_oid commit;
    git_oid tree;
    git_oid merge_base; /* with the request's `diff_base`, if it has one */
    git_oid merge_base_tree;
    cJSON *reviewed;            /* the record of the request's `review_of`, or NULL */
    char *advisories;           /* a host path, for audit; else NULL */
    char *pin;                  /* or NULL */
    struct grants own_grants;   /* the request's, checked */
    struct grants grants;       /* with the project's. For the network, see `allowance` */
    struct allowance asked;     /* by flags and by the template */
    struct allowance allowance; /* with approvals and the project's: what the worker gets */
    char *template;             /* the name of the one in use, or NULL */
    struct strings notes;
    struct provider provider;
    struct strings secrets; /* values to mask */
    struct strings hidden;  /* those of their hidden paths that lie in the repository, sorted */
    struct strings carried; /* directories of the checkout, from its top */
    struct strings setup_paths, setup_programs; /* what the set-up command may name */
    struct strings checkouts; /* the tops that hidden paths may have been given from */
    bool overlay;
    int64_t verify_timeout_ms;
};

int plan_make(struct plan *plan, const struct store *store, const struct request *request,
              struct inspector *inspector, struct error *err);
void plan_free(struct plan *plan);

/* Checks grants that the operator typed for a repository. A relative --hide may be meant from the
 * top of the repository, from its subdirectory or from here, so all are hidden. */
int plan_check_grants(struct grants *grants, const struct repository *repository,
                      struct error *err);

/* setup/carry.c: checks the directories that the operator typed, and spells them from the top. */
int carry_check(struct strings *paths, const struct repository *repository, struct error *err);
int plan_carry(struct plan *plan, const struct store *store, struct inspector *inspector,
               struct error *err);

/* subject.c */
int plan_subject(struct plan *plan, const struct store *store, const struct request *request,
                 struct error *err);
/* Whether the job is the review of a diff that is known to be empty, and so needs no model. */
bool plan_reviews_nothing(const struct plan *plan, const struct request *request);

/* source.c: opens the repository, and brings a mirror up to date. */
int plan_open_source(struct plan *plan, const struct store *store, const struct request *request,
                     struct error *err);
/* Adds to the loaded project what those of the directories above it take away. */
int plan_inherit_restrictions(struct plan *plan, const struct store *store, struct error *err);

/* permit.c */
int plan_permit(struct plan *plan, const struct store *store, const struct request *request,
                struct error *err);

/* model.c */
int plan_model(struct plan *plan, const struct store *store, const struct request *request,
               struct error *err);

/* route.c */
int route_choose(struct route *route, const struct caste *caste, const struct request *request,
                 const struct grants *grants, struct error *err);
struct worker;
/* The very program that the operator's shell would run. The caller frees the command. */
char *route_locate_agent(const struct worker *worker, struct error *err);
void route_free(struct route *route);
