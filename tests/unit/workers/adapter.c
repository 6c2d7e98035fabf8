#include "workers/adapter.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(worker_adapter);

Test(worker_adapter, a_new_agent_needs_only_a_row)
{
    const struct worker row = {
        .name = "new",
        .command_variable = "SKEP_NEW_CMD",
        .default_command = "sh -c",
        .arguments = (const char *const[]){"cat > prompt", NULL},
        .prompt_on_stdin = true,
    };
    sh_ok("git init -q; git -c user.name=T -c user.email=t@example.org commit -qm 0 --allow-empty");
    struct task task = {.task_id = "task", .trace_id = "trace"};
    task.instructions = (char *)scratch_text("%0*d", 200000, 0);

    cleanup(work_free) struct work work = {0};
    auto_error struct error err = {0};
    cr_assert_eq(work_begin(&work, &task, row.name, &err), 0);
    cr_assert_eq(adapter_perform(&row, &work, &err), 0, "%s", err.cause);
    expect_text(sh_ok("wc -c < prompt"), "200000");
    expect_text(work.summary, "changed 1 file");
}

Test(worker_adapter, every_built_worker_but_the_default_has_a_command)
{
    for (const struct worker *worker = workers; worker->name; worker++) {
        if (worker->built && !text_is(worker->name, DEFAULT_WORKER))
            cr_assert_not_null(worker->command_variable, "%s", worker->name);
    }
}
