#include "tests/system/sandbox/confined.h"

#include <sys/stat.h>
#include <unistd.h>

#include "common/words.h"

void work_enter(void)
{
    scratch_enter();
    cr_assert_eq(mkdir("work", 0755), 0);
    cr_assert_eq(chdir("work"), 0);
}

const char *job(const char *options, const char *script)
{
    auto_free char *quoted = words_quote(script);
    return scratch_text("skep exec --report \"$SCRATCH/report.json\" --ro \"$BUILD/tests\" %s "
                        "-- sh -c %s",
                        options, quoted);
}

struct ran inside(const char *options, const char *script)
{
    return sh("%s", job(options, script));
}

const char *inside_ok(const char *options, const char *script)
{
    return sh_ok("%s", job(options, checked_script(script)));
}

void expect_confined(const char *options, const char *script)
{
    const char *told =
        scratch_text("if (%s) >&2; then echo allowed; else echo refused; fi", script);
    cr_assert_str_eq(inside_ok(options, told), "refused", "with '%s', a job could: %s", options,
                     script);
    sh_ok("%s", script);
}

const cJSON *last_report(void)
{
    return parsed(sh_ok("cat \"$SCRATCH/report.json\""));
}

const cJSON *entry_named(const cJSON *list, const char *name)
{
    json_each (entry, list) {
        if (text_is(field(entry, "name"), name))
            return entry;
    }
    cr_assert_fail("no entry is named %s in %s", name, field(list, ""));
    return NULL;
}
