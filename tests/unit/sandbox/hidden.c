#include <stdlib.h>

#include "sandbox/job.h"
#include "tests/support/shell.h"

static void enter(void)
{
    scratch_enter();
    put("tools/tool", "#!/bin/sh\n");
    put("tools/data", "");
    put("other/stray", "#!/bin/sh\n");
    setenv("PATH", scratch_text("%s/tools:/usr/bin:/bin", getenv("SCRATCH")), 1);
}

TestSuite(hidden, .init = enter, .fini = scratch_leave);

/* `tools` is how the job had that directory. */
static const char *advise(const char *tools, const char *output)
{
    const cJSON *report = parsed(scratch_text(
        "{\"policy\": {\"mounts\": [{\"path\": \"/usr\", \"kind\": \"bind\"}, "
        "{\"path\": \"/bin\", \"kind\": \"link\"}, {\"path\": \"%s/tools\", \"kind\": \"%s\"}]}}",
        getenv("SCRATCH"), tools));
    auto_free char *advice = job_advice_for_output(report, output);
    return scratch_text("%s", advice ? advice : "(none)");
}

Test(hidden, names_the_grant_however_the_failure_is_worded)
{
    const char *tool = scratch_text("%s/tools/tool", getenv("SCRATCH"));
    const char *outputs[] = {
        "sh: 1: tool: not found\n",
        "building\nbash: line 1: tool: command not found\ndone\n",
        "/usr/bin/env: \xe2\x80\x98tool\xe2\x80\x99: No such file or directory",
        "make: tool: No such file or directory\nmake: *** [Makefile:2: all] Error 127\n",
        "Error: spawn tool ENOENT",
        scratch_text("bash: ./x: %s: bad interpreter", tool),
    };
    for (size_t i = 0; i < LENGTH(outputs); i++)
        expect_has(advise("scratch", outputs[i]), scratch_text("grant it: --ro %s", tool));
}

Test(hidden, output_can_name_only_an_executable_on_path)
{
    const char *names[] = {
        "data", "stray", "../other/stray", "tools/tool",
        "..",   "/",     "absent",         scratch_text("%s/other/stray", getenv("SCRATCH"))};
    for (size_t i = 0; i < LENGTH(names); i++)
        expect_text(advise("scratch", scratch_text("sh: 1: %s: not found", names[i])), "(none)");
}

Test(hidden, says_nothing_where_no_grant_would_help)
{
    expect_text(advise("bind", "sh: 1: tool: not found"), "(none)");
    expect_text(advise("hidden", "sh: 1: tool: not found"), "(none)");
    expect_text(advise("scratch", "tool failed"), "(none)");
    expect_text(advise("scratch", NULL), "(none)");
}

static const char *advise_after_connecting(int port, const char *output)
{
    auto_free char *advice = job_advice_for_output(
        parsed(scratch_text("{\"connections\": [{\"port\": %d, \"bytes_received\": 900}]}", port)),
        output);
    return scratch_text("%s", advice ? advice : "(none)");
}

Test(hidden, an_untrusted_server_gets_the_variables_that_pass_on_an_authority)
{
    const char *complaint = "npm error reason: unable to get local issuer certificate";
    expect_has(advise_after_connecting(443, complaint), "SSL_CERT_FILE");
    expect_text(advise_after_connecting(80, complaint), "(none)");
    put("home/.npmrc", "\xef\xbb\xbf"
                       "cafile=/a.pem\n");
    put("home/.gitconfig", "[http]\n\tsslcainfo = /a.pem\n");
    setenv("HOME", scratch_text("%s/home", getenv("SCRATCH")), 1);
    unsetenv("NODE_EXTRA_CA_CERTS");
    unsetenv("GIT_SSL_CAINFO");
    expect_has(advise_after_connecting(443, complaint),
               "as NODE_EXTRA_CA_CERTS and GIT_SSL_CAINFO");
    expect_text(advise_after_connecting(443, "npm error 404"), "(none)");
    setenv("NODE_EXTRA_CA_CERTS", "/a.pem", 1);
    expect_has(advise_after_connecting(443, complaint), "in ~/.gitconfig;");
}
