#include "tests/support/shell.h"
#include "workers/agents/agent.h"
#include "workers/registry.h"

Test(worker_adapter, a_row_has_a_default_command_exactly_if_its_program_is_known)
{
    for (const struct worker *worker = workers; worker->name; worker++) {
        bool known = agent_named(worker->name);
        cr_assert_eq(known, worker->default_command != NULL, "%s", worker->name);
        cr_assert(!known || (worker->command_variable && worker->install && worker->api), "%s",
                  worker->name);
    }
}
