/* The options of `skep project setup` that say how the project gets its dependencies. */
#pragma once

#include "runner/store/projects.h"
#include "runner/workspace/repository/repository.h"

struct setup_settings {
    const char *command, *lock_command, *trusted_ref; /* NULL to keep; blank to remove */
    struct setup more; /* its lists and time limit; the caller frees it */
};

/* clang-format off */
#define SETUP_OPTIONS(settings)                                                                    \
    {"setup-command", "CMD", "installs dependencies, once, for every job; '' removes it",          \
     .text = &(settings)->command, .completes = VALUE_FILE},                                       \
    {"setup-network", "HOST[:PORT]", "what that command may reach, such as @npm",                  \
     .list = &(settings)->more.network, .completes = VALUE_HOST},                                  \
    {"setup-env", "NAME", "a secret variable that it gets on the trusted ref only",                \
     .list = &(settings)->more.env},                                                               \
    {"setup-input", "PATTERN", "further files whose change makes it run again",                    \
     .list = &(settings)->more.inputs},                                                            \
    {"setup-timeout", "SECONDS", "its time limit (1800)",                                          \
     .duration_ms = &(settings)->more.timeout_ms},                                                 \
    {"lock-command", "CMD", "regenerates lock files after an audit bumps a pin",                   \
     .text = &(settings)->lock_command, .completes = VALUE_FILE},                                  \
    {"trusted-ref", "REF", "whose set-up is shared; the default branch by default",                \
     .text = &(settings)->trusted_ref}
/* clang-format on */

/* Checks the settings, and adds them to the project's. */
int setup_settings_apply(const struct setup_settings *settings, const struct repository *repository,
                         struct project *project, struct error *err);
