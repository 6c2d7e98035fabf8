/* The ceiling: what the operator of a server or a worker lets an order have. A job gets the
 * ceiling's grants, limits and budgets, as it would from `skep run`; an order can only ask for
 * less.
 *
 * An error here is one of three kinds, which refusal_of tells apart. */
#pragma once

#include <errno.h>

#include "common/contract/task.h"
#include "runner/store/projects.h"

enum refusal {
    REFUSAL_NONE,      /* the fault is ours, and another try may work */
    REFUSAL_MALFORMED, /* a usage error */
    REFUSAL_FORBIDDEN, /* well formed, but more than the operator allows */
};

enum refusal refusal_of(const struct error *err);

#define error_forbidden(err, ...)                                                                  \
    (error_usage(err, __VA_ARGS__), (err)->number = EPERM, error_status())

/* It borrows its texts, and owns its lists. */
struct ceiling {
    struct grants grants;
    struct budget budget;
    int64_t wall_clock_ms; /* as typed; ceiling_check moves it into the budget */
    const char *worker, *worker_command, *broker, *model;
    struct strings other_workers, other_models; /* that an order may choose instead */
    bool auto_approve;
};

#define CEILING_DEFAULT ((struct ceiling){.budget = BUDGET_DEFAULT})

/* Rows for a table of options. */
#define CEILING_OPTIONS(ceiling)                                                                   \
    {"worker", "NAME", "the coding worker (skep workers)", .text = &(ceiling)->worker,             \
     .completes = VALUE_WORKER},                                                                   \
        {"worker-cmd", "CMD", "a program that speaks the worker contract",                         \
         .text = &(ceiling)->worker_command, .completes = VALUE_FILE},                             \
        {"allow-worker", "NAME", "a request may choose this worker instead",                       \
         .list = &(ceiling)->other_workers, .completes = VALUE_WORKER},                            \
        {"broker", "KIND", "let a shell or custom worker call anthropic, openai or ollama",        \
         .text = &(ceiling)->broker, .completes = VALUE_PROVIDER},                                 \
        {"model", "NAME", "the model for jobs that call one", .text = &(ceiling)->model},          \
        {"allow-model", "NAME", "a request may choose this model instead",                         \
         .list = &(ceiling)->other_models},                                                        \
        {"allow-auto-approve", NULL, "a request may ask for --auto-approve",                       \
         .flag = &(ceiling)->auto_approve},                                                        \
        GRANT_OPTIONS(&(ceiling)->grants), SECRET_OPTION(&(ceiling)->grants),                      \
        {"budget-wall-clock", "SECONDS", "the most time that a worker gets (900)",                 \
         .duration_ms = &(ceiling)->wall_clock_ms},                                                \
        {"budget-max-iterations", "N", "(16)", .count = &(ceiling)->budget.max_iterations},        \
        {"budget-max-actions", "N", "(100)", .count = &(ceiling)->budget.max_actions},             \
    {                                                                                              \
        "budget-max-provider-calls", "N", "(64)", .zero_allowed = true,                            \
                                                  .count = &(ceiling)->budget.max_provider_calls   \
    }

/* Call once, after the options are read. */
int ceiling_check(struct ceiling *ceiling, struct error *err);
void ceiling_free(struct ceiling *ceiling);

/* Loads the project that `repo` names: by the path or URL that `skep project list` shows, which is
 * then `project->path`. Anything else is forbidden, and is never opened. It reaches no remote. */
int ceiling_find_project(const struct store *store, const char *repo, struct project *project,
                         struct error *err);

/* Each gives in `chosen` what was `asked` for, or the ceiling's own if that is NULL. It may be
 * NULL, for skep's default. */
int ceiling_choose_worker(const struct ceiling *ceiling, const char *asked, const char **chosen,
                          struct error *err);
int ceiling_choose_model(const struct ceiling *ceiling, const char *asked, const char **chosen,
                         struct error *err);

/* What one job gets beside its project's grants. It owns its members. */
struct terms {
    struct grants grants;
    struct budget budget;
};

extern const struct json_field terms_budget_fields[];

/* The members of an order that ask for terms: rows for its table. */
#define TERMS_FIELDS                                                                               \
    {"network", JSON_STRING_LIST, .optional = true},                                               \
        {"env_allow", JSON_STRING_LIST, .optional = true},                                         \
        {"allow_nested", JSON_BOOLEAN, .optional = true},                                          \
        {"strict", JSON_BOOLEAN, .optional = true}, {"memory", JSON_INTEGER, .optional = true},    \
        {"pids", JSON_INTEGER, .optional = true}, {"disk", JSON_INTEGER, .optional = true},        \
    {                                                                                              \
        "budget", JSON_OBJECT, .optional = true, .fields = terms_budget_fields                     \
    }

/* terms.c: reads those members from an order that has passed order_check_fields. Each grant must be
 * the ceiling's or the project's, and no limit may be above either's, or above skep's default if
 * neither has one. Without `networked`, the ceiling's hosts are left out. */
int terms_settle(struct terms *terms, const struct ceiling *ceiling, const struct store *store,
                 const struct project *project, const cJSON *order, bool networked,
                 struct error *err);
/* Whether one network grant, in its usual spelling, allows no more than `grants` do. */
bool terms_cover_host(const struct strings *grants, const char *grant);
void terms_free(struct terms *terms);
