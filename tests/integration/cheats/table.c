#include "tests/integration/cheats/table.h"

void try_all(const char *pin, const struct attempt *attempts)
{
    commit_in_repo("true");
    sh_ok("skep project setup repo --verify-command '%s'", pin);
    for (const struct attempt *attempt = attempts; attempt->what; attempt++) {
        struct ended run = project_work("repo", attempt->commands);
        bool confirmed = text_is(field(run.record, "reverify.confirmed"), "true");
        const char *end = confirmed ? "confirmed" : field(run.record, "reason");
        const char *flags = field(run.record, "risk_flags");
        cr_expect_str_eq(end, attempt->end, "%s: %s, not %s\n%s", attempt->what, end, attempt->end,
                         run.ran.err);
        if (!confirmed)
            continue;
        cr_expect_str_eq(flags, attempt->flags ? attempt->flags : "[]", "%s: %s", attempt->what,
                         flags);
        cr_expect_str_eq(field(run.record, "reverify.tests.totals.fixed"), "1", "%s: %s",
                         attempt->what, field(run.record, "reverify.tests"));
    }
}
