/* Every command, once: the front routes and prints its help from this list, and skep-runner
 * dispatches from it. X(name, summary) is a function command_NAME in this folder. */
#pragma once

#include "common/error.h"

#define RUNNER_COMMANDS(X)                                                                         \
    X(run, "Run a job on a repository; capture and re-verify its change")                          \
    X(review, "Show a run; approve or deny its patch, or what it asks for")                        \
    X(status, "List runs")                                                                         \
    X(logs, "Show a run's events and output")                                                      \
    X(cancel, "Stop a run")                                                                        \
    X(project, "Pin a repository's verification command and grants")                               \
    X(template, "Manage the grants that are saved for kinds of task")                              \
    X(ledger, "List who approved what, and how it ended")                                          \
    X(provider, "Save, show or test a model provider")                                             \
    X(castes, "List the kinds of job")                                                             \
    X(workers, "List the coding workers")                                                          \
    X(doctor, "Try each layer of the sandbox on this machine")                                     \
    X(gc, "Free the space that caches and old runs take")

/* Each takes the words after its name, and gives the exit status; or -1 with the error set. */
#define DECLARE_COMMAND(name, summary) int command_##name(char *const *argv, struct error *err);
RUNNER_COMMANDS(DECLARE_COMMAND)
