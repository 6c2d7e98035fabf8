#include "tests/integration/runners/sample.h"

#include <stdlib.h>

#include "tests/integration/projects/project.h"

#define SAMPLES "tests/integration/runners/samples"

void sample_enter(const char *name)
{
    project_copy(scratch_text(SAMPLES "/%s", name), ".");
    commit_in_repo("cp \"$SOURCE/" SAMPLES "/compare\" .");
}

void sample_use(const char *programs)
{
    const char *prefix = sh_ok("realpath \"$BUILD/integration/%s\"", programs);
    setenv("PATH", scratch_text("%s/bin:%s", prefix, getenv("PATH")), 1);
    sh_ok("skep project setup repo --ro %s", prefix);
}

static const cJSON *listed(void)
{
    if (sh("test -e \"$EVIDENCE/tests.json\"").status)
        return NULL;
    return json_get(parsed(evidence("tests.json")), "tests");
}

const char *sample_tests(void)
{
    auto_buffer struct buffer lines = {0};
    json_each (test, listed())
        buffer_format(&lines, "%s %s\n", field(test, "status"), field(test, "name"));
    return scratch_text("%s", buffer_text(&lines));
}

const char *sample_check(const char *pin)
{
    setenv("PIN", pin, 1);
    run_commands("--verify \"$PIN\"", "echo >>a.txt");
    return sample_tests();
}

const char *sample_test(const char *name, const char *member)
{
    json_each (test, listed()) {
        if (text_is(field(test, "name"), name))
            return field(test, member);
    }
    return "there is no such test";
}

const char *sample_log(void)
{
    return evidence("verify.log");
}
