#include "castes/registry.h"
#include "castes/program.h"
#include "tests/support/shell.h"
#include "workers/registry.h"

static void expect_same_names(struct strings *one, struct strings *other)
{
    cr_assert_eq(one->count, other->count);
    strings_sort(one);
    strings_sort(other);
    auto_free char *one_text = strings_join(one, " ");
    auto_free char *other_text = strings_join(other, " ");
    expect_text(one_text, other_text);
}

Test(caste_registry, has_exactly_the_contracts_names)
{
    auto_strings struct strings registered = {0};
    auto_strings struct strings contracted = {0};
    for (const struct caste *caste = castes; caste->name; caste++)
        strings_add(&registered, caste->name);
    for (const char *const *kind = contract_worker_kinds; *kind; kind++)
        strings_add(&contracted, *kind);
    expect_same_names(&registered, &contracted);
}

static bool runs_a_worker(const struct program *program)
{
    for (const struct worker *worker = workers; worker->name; worker++) {
        if (text_is(worker->program, program->name))
            return true;
    }
    return false;
}

static void expect_performs_its_castes(const struct program *program)
{
    auto_strings struct strings sent = {0};
    auto_strings struct strings performed = {0};
    for (const struct caste *caste = castes; caste->name; caste++) {
        if (text_is(caste->program, program->name) ||
            (caste->has_workers && runs_a_worker(program)))
            strings_add(&sent, caste->name);
    }
    for (const struct performer *performer = program->performers; performer->caste; performer++)
        strings_add(&performed, performer->caste);
    expect_same_names(&sent, &performed);
}

Test(caste_registry, sends_each_program_exactly_the_castes_that_it_performs)
{
    expect_performs_its_castes(&plain_program);
    expect_performs_its_castes(&web_program);
}
