/* What a worker writes is parsed by the inspector, which knows no secret and may crash. */
#include <stdlib.h>
#include <string.h>

#include "tests/system/run/fixture.h"

RUN_SUITE(run_readers);

#define WITH_SECRET "--secret-env TOKEN"
/* `spell` writes every letter of the secret as an escape. */
#define SPELL                                                                                      \
    "token = os.environ['TOKEN']\n"                                                                \
    "def spell(text):\n"                                                                           \
    "    escaped = ''.join('\\\\u%04x' % ord(letter) for letter in token)\n"                       \
    "    return text.replace(json.dumps(token)[1:-1], escaped)\n"

static void expect_no_part_of_secret(struct ended run)
{
    const char *kept = sh_ok("cat $EVIDENCE/events.ndjson $EVIDENCE/record.json && skep logs $ID");
    expect_has(kept, "[masked]");
    cr_assert_null(strstr(kept, "zqzq"), "%s", kept);
    cr_assert_null(strstr(run.ran.err, "zqzq"), "%s", run.ran.err);
}

Test(run_readers, a_secret_is_masked_though_it_is_escaped_or_lies_across_a_cut)
{
    setenv("TOKEN", "zqzqzq it's \b::dummy 0123456789", 1);
    struct ended run =
        run_python(WITH_SECRET, SPELL
                   "append(spell(line('heartbeat', {'step': 'x' * 190 + token, token: [token]})))\n"
                   "append(spell(line('command.start', {'command': 'x' * 190 + token})))\n"
                   "append(spell(line('approval.requested', {'action': 'x' * 92 + token,\n"
                   "    'reason': 'x' * 4088 + token, 'decision': {'why': token},\n"
                   "    'commands': [['echo', token]]})))\n"
                   "result['verification']['details'] = 'x' * 16376 + token\n"
                   "result['risk_flags'] = ['x' * 90 + token]; result['summary'] = token\n"
                   "terminal('pending_approval'); write_result('pending_approval')\n"
                   "write(out, spell(open(out).read())); os._exit(0)");
    expect_field(run, "state", "pending_approval");
    expect_field(run, "pending.shell_commands", "[[\"echo\",\"[masked]\"]]");
    expect_field(run, "pending.decision.why", "[masked]");
    expect_no_part_of_secret(run);
}

Test(run_readers, an_older_workers_command_is_not_offered_if_it_holds_a_secret)
{
    const char *code = "emit('approval.requested', {'action': 'shell.run', 'reason':\n"
                       "    'shell.run requires approval for command: echo ' + os.getenv('TOKEN', "
                       "'a')}); finish('pending_approval')";
    setenv("TOKEN", "zqzqzq  dummy-0123456789", 1);
    expect_field(run_python("", code), "pending.shell_commands", "[[\"echo\",\"a\"]]");
    struct ended run = run_python(WITH_SECRET, code);
    expect_field(run, "pending.shell_commands", "[]");
    expect_no_part_of_secret(run);
}

Test(run_readers, a_secret_that_looks_like_json_leaves_the_events_whole)
{
    setenv("TOKEN", "123456789012", 1);
    expect_completed(run_python(WITH_SECRET, "emit('count', {'n': 123456789012}); change()"));
    expect_has(sh_ok("skep logs $ID"), " count");
}

/* Parsed, each takes some forty times its text. */
static struct ended run_with_numbers(int count)
{
    return run_python(
        "--memory 200M",
        scratch_text("change(); terminal(); write_result()\n"
                     "write(out, open(out).read()[:-1] + ',\"more\":[' + '0,' * %d + '0]}')\n"
                     "os._exit(0)",
                     count));
}

Test(run_readers, a_result_that_exhausts_the_inspector_fails_the_run)
{
    expect_completed(run_with_numbers(7000));
    /* Under ASan the inspector has no limit on memory. */
    if (sh("grep -q __asan_init $BUILD/libexec/skep/skep-inspector").status == 0)
        return;
    expect_end(run_with_numbers(7000000), 3, "inspector_failed",
               "the worker's result: the inspector ended");
    sh_ok("skep review $ID --check");
}

Test(run_readers, an_inspector_that_dies_while_the_job_runs_fails_the_run)
{
    run_start("", "wait(); change()");
    sh_ok("for child in $(cat /proc/$(cat pid)/task/*/children); do\n"
          "  if grep -qx skep-inspector /proc/$child/comm; then kill -KILL $child; fi\n"
          "done; : > gate/open");
    expect_end(run_await(), 3, "inspector_failed", "the worker's event log: the inspector ended");
}
