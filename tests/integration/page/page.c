/* The review page in Chromium. Each test makes runs, and a scene of page/scenes.py works the page.
 * Screenshots are left in build/integration/screenshots. */
#include <string.h>

#include "tests/system/serve/client.h"

SERVE_SUITE(page);

static void play(const char *scene)
{
    sh_ok("mkdir -p $BUILD/integration/screenshots\n"
          "python3 -B \"$SOURCE/tests/integration/page/scenes.py\" %s",
          scene);
}

static void make_usual_runs(void)
{
    put("repo/retry.py", "import time\n\n\ndef retry(call, tries=3):\n"
                         "    for attempt in range(tries):\n        try:\n"
                         "            return call()\n        except OSError:\n"
                         "            time.sleep(1)\n");
    put("repo/test_retry.py", "from retry import retry\n\nassert retry(lambda: 7) == 7\n");
    commit_in_repo("true");
    sh_ok("skep project setup repo --verify-command 'python3 -B test_retry.py'");
    /* This worker takes prose, and finds its steps by the first word. */
    sh_ok("sed -i 's|^exec(.*|exec(open(os.environ[\"GATE\"] + \"/\" + task[\"instructions\"]"
          ".split()[0]).read())|; s|\"2030[^\"]*\"|time.strftime(\"%%FT%%TZ\", time.gmtime())|' "
          "tools/worker.py");
    serve(PYTHON_JOBS);
    const char *const jobs[][2] = {
        {"Rename the helper in dir/", "change()"},
        {"Inline the retry loop", "edit('echo > retry.py')"},
        {"Regenerate the API client", "resumed or ask(['make', 'client']); change()"},
        {"Back off in retry(), and raise after the last try",
         "emit('command.start', {'command': 'python3 test_retry.py', 'purpose': 'verify'})\n"
         "write('retry.py', open('retry.py').read().replace('time.sleep(1)', 'if attempt == tries "
         "- 1:\\n                raise\\n            time.sleep(2 ** attempt)'))\n"
         "reach('pypi.test'); edit('true')\n"
         "result['summary'] = 'retry() now doubles its wait, and no longer swallows the error.'\n"
         "result['verification']['details'] = 'All tests pass.'"},
    };
    for (size_t i = 0; i < LENGTH(jobs); i++) {
        put(scratch_text("gate/%.*s", (int)strcspn(jobs[i][0], " "), jobs[i][0]), jobs[i][1]);
        await_end(submit(jobs[i][0], ""));
        if (i == 0)
            expect_code(post("/api/runs/$ID/approve", "{'actor': 'Ada'}"), 200);
    }
}

Test(page, reviews_and_decides_by_keyboard)
{
    make_usual_runs();
    play("keyboard");
    expect_has(sh_ok("git -C repo show skep/$ID:retry.py"), "2 ** attempt");
    expect_member(get("/api/runs/$ID"), "approval.actor", "api:Grace");
    expect_member(get("/api/ledger"), "entries.0.event", "denied");
    expect_member(get("/api/ledger"), "entries.1.event", "granted");
}

Test(page, is_legible_in_light_dark_and_narrow)
{
    make_usual_runs();
    play("looks");
}

Test(page, follows_a_run_across_a_restart_and_cancels_another)
{
    serve(PYTHON_JOBS);
    await_gate(submit("wait(); emit('command.start', {'command': 'second step'}); change()", ""));
    server_start("browser", "python3 -B \"$SOURCE/tests/integration/page/scenes.py\" live");
    wait_until("test -e watching || test -e browser.status");
    server_stop("serve", "KILL");
    serve(PYTHON_JOBS);
    put("gate/open", "");
    wait_until("test -e browser.status");
    expect_text(sh_ok("cat browser.log browser.status"), "0");

    sh_ok("rm gate/open");
    await_gate(submit("wait()", ""));
    play("cancel");
    expect_member(await_end("$ID"), "reason", "cancelled");
}

Test(page, shows_a_job_s_markup_as_text)
{
    serve(PYTHON_JOBS);
    await_end(submit("# <img src=x onerror=ran=1>\n"
                     "bad = '<img src=x onerror=ran=1><script>ran=1</script>'\n"
                     "print(bad); emit('command.start', {'command': bad, 'purpose': bad})\n"
                     "write('<img src=x>.txt', bad + '\\nif admin \\u202e:\\n' + 'x' * 5000)\n"
                     "write('blob', b'\\0\\1'); edit('chmod +x b.txt')\n"
                     "write('.artifacts/<b>.html', bad); artifact('.artifacts/<b>.html')\n"
                     "result['summary'] = result['verification']['details'] = bad\n"
                     "result['risk_flags'] = [bad]",
                     ""));
    play("markup");
    expect_has(sh_ok("cat downloads/*"), "<script>ran=1</script>");
}

Test(page, pages_through_many_runs)
{
    serve("");
    for (int i = 0; i < 51; i++)
        submit(scratch_text("Language: shell\n: job %d.", i), "'caste': 'script'");
    await_end("$ID");
    play("paging");
}
