/* A plan: a request, checked and resolved against the registries, the repository and the project.
 * Whatever can be refused before a run exists is refused here. The struct owns all but `request`.
 */
#pragma once

#include "common/digest.h"
#include "policy/settings/adopted.h"
#include "policy/settings/machine.h"
#include "runner/inspector/inspector.h"
#include "runner/store/projects.h"
#include "runner/supervisor/plan/config_files.h"
#include "runner/supervisor/plan/request.h"
#include "runner/supervisor/plan/route.h"
#include "runner/workspace/repository/repository.h"
#include "runner/workspace/snapshot/history.h"
#include "sandbox/job.h"

struct plan {
    const struct request *request;
    const struct caste *caste;
    struct route route;
    struct strings installations; /* host paths that the route's programs need to see */
    struct repository repository;
    struct project project; /* with the policy laid over it */
    struct policy policy;
    struct machine machine;
    struct settings given;    /* the request's, checked */
    struct settings settings; /* with the project's and the defaults. `verify` is NULL for no pin */

    git_oid commit;
    git_oid tree;
    char *branch;                    /* that the ref names, or NULL */
    struct uncommitted *uncommitted; /* if `commit` is the operator's part; else NULL */
    struct strings left_out;         /* the notes on what that part lacks */
    struct {
        char *path; /* NULL if there is none */
        int claim;
    } scratch;               /* a folder in which that commit was made */
    struct fork fork;        /* from `diff_base`, if there is one */
    struct record *reviewed; /* that of `review_of`, or NULL */

    struct allowance asked;     /* by flags and by the template */
    struct allowance allowance; /* with approvals and the project's: what the worker gets */
    char *template;             /* the name of the one in use, or NULL */
    struct strings notes;
    struct provider provider;
    struct strings secrets; /* values to mask */
    struct strings hidden;  /* those of their hidden paths that lie in the repository, sorted */
    struct digest held_out; /* of those files; "" if there are none */
    struct config_files agent_config;
    struct history_rules history;
    struct strings carried;                     /* paths in the checkout, from its top */
    struct strings setup_paths, setup_programs; /* what the set-up command may name */
};

int plan_make(struct plan *plan, const struct store *store, const struct request *request,
              struct inspector *inspector, struct error *err);
void plan_free(struct plan *plan);

/* Its parts, each in the file of its name. */
int plan_session(struct plan *plan, struct error *err);
int plan_open_repository(struct plan *plan, const struct store *store, struct error *err);
int plan_follow_move(struct plan *plan, const struct store *store, struct error *err); /* moved.c */
int plan_subject(struct plan *plan, const struct store *store, struct error *err);
int plan_check_dirty(struct plan *plan, struct error *err); /* uncommitted.c */
/* uncommitted.c: for an attempt, which starts from the checkout as the first plan found it. */
int plan_share_uncommitted(struct plan *plan, const struct plan *first, struct error *err);
int plan_uncommitted(struct plan *plan, const struct store *store, struct inspector *inspector,
                     struct error *err);
/* uncommitted.c: once the run's secrets are known, lists the files of that part, and searches them.
 */
int plan_describe_uncommitted(struct plan *plan, struct inspector *inspector, struct error *err);
int plan_carry(struct plan *plan, const struct store *store, struct inspector *inspector,
               struct error *err);
int plan_held_out(struct plan *plan, struct inspector *inspector, struct error *err);
int plan_agent_config(struct plan *plan, const struct store *store, struct inspector *inspector,
                      struct error *err);
int plan_credentials(struct plan *plan, struct error *err);
int plan_model(struct plan *plan, const struct store *store, struct error *err);
void plan_typed_secrets(struct plan *plan);
int plan_permit(struct plan *plan, const struct store *store, struct error *err);
/* `tops` are the checkouts that the job may get a copy of. */
int plan_private_paths(struct plan *plan, const struct strings *tops, struct error *err);
int plan_check_imported_base(const struct plan *plan, struct error *err); /* imported.c */
int plan_check_unpinned(const struct plan *plan, struct error *err);      /* unpinned.c */
/* policy_origin.c: refuses a policy that comes from the change under test. */
int plan_check_policy(const struct plan *plan, struct inspector *inspector, struct error *err);
/* machine.c: the machine's ceiling, on the settings and then on all that was made of them. */
int plan_enter_machine(struct plan *plan, struct error *err);
int plan_fit_machine(struct plan *plan, const struct store *store, struct error *err);

/* policy_origin.c: whether a path from the top of the repository is that of the run's policy. */
bool plan_policy_is_at(const struct plan *plan, const char *path);
/* Whether the job is our own verifier, which runs the pin and nothing else. */
bool plan_job_is_pin(const struct plan *plan);
/* subject.c: whether the patch comes from our own audit and the lock command, and nothing else. */
bool plan_audits_alone(const struct plan *plan);
/* subject.c: whether the job runs on the merge of the commit and `diff_base`. */
bool plan_verifies_merge(const struct plan *plan);
/* subject.c: whether the job reviews a diff that is known to be empty, and so needs no model. */
bool plan_reviews_nothing(const struct plan *plan);
/* model.c: outside a run, adds the secrets that one with these settings would have, as far as this
 * process's environment tells. */
void plan_recall_secrets(const struct store *store, const struct settings *settings,
                         const struct project *project, struct strings *secrets);
