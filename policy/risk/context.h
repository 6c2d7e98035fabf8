/* The risks of a changed file that only the rest of the two trees can show. */
#pragma once

#include "policy/harness.h"

/* Gives one for each changed path, in an array that the caller frees. `hooks` has the files and
 * folders of the tree in which git looks for hooks. */
struct risk_context *risk_contexts(const struct harness_question *question,
                                   const struct strings *hooks);

/* Completes one of them, from both sides of its file, each of which ends in a NUL. */
void find_conflict_markers(const struct harness_question *question, const struct change *change,
                           struct risk_context *context);

/* The same: whether either side is one of skep's policies, by its name or its keys. */
void find_policy_file(const struct change *change, struct risk_context *context);

/* The parts of risk_contexts, each of which sets its own members. */
void find_deleted_tests(const struct harness_question *question, const struct divisions *divisions,
                        struct risk_context *contexts);
void find_hooks(const struct harness_question *question, const struct strings *hooks,
                struct risk_context *contexts);
