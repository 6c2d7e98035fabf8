#include "policy/risk/context.h"

#include "policy/harness/files.h"

struct risk_context *risk_contexts(const struct harness_question *question,
                                   const struct strings *hooks)
{
    struct risk_context *contexts = allocate(question->changed->count + 1, sizeof(*contexts));
    auto_divisions struct divisions divisions = {0};
    harness_divide(question, &divisions);
    for (size_t i = 0; i < divisions.count; i++) {
        const struct division *division = &divisions.items[i];
        bool alters_tests = division->tests && !division->only_adds;
        bool remains = files_mode(&question->change, question->changed->items[i]);
        contexts[i].pin_file = division->reached && (division->harness || alters_tests);
        contexts[i].test_changed =
            (alters_tests && remains) || (division->harness && !division->reached);
    }
    find_deleted_tests(question, &divisions, contexts);
    find_hooks(question, hooks, contexts);
    return contexts;
}
