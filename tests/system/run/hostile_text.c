/* Text from a job can neither drive a terminal or a CI system, nor fill the disk. */
#include "tests/system/run/fixture.h"

RUN_SUITE(run_hostile_text);

#define RIGHT_TO_LEFT ((const char[]){(char)0xe2, (char)0x80, (char)0xae, 0})

static const char steps[] =
    "evil = '\\x1b]0;MARK\\x07\\x9b2J\\u202e\\r ::error::one ##[error]\\n::warning::two'\n"
    "print(evil); write(evil, evil); write('.artifacts/' + evil, 'x'); os.mkfifo(evil + 'p')\n"
    "write(b'caf\\xe9', b'\\xff\\n'); artifact('.artifacts/' + evil)\n"
    "emit('command.start', {'command': evil}, ts=evil); emit(evil)\n"
    "emit('verify.result', {'outcome': evil, 'details': evil, 'commands': [f'echo \"{evil}\"']})\n"
    "result.update(summary=evil, risk_flags=[evil], changed_files=[evil + 'claimed'])\n"
    "result['verification']['details'] = evil\n";

static void expect_defused(const char *command)
{
    const char *const dangers[] = {"\x1b",        "\a",         "\r",         "\xc2\x9b",
                                   RIGHT_TO_LEFT, "\xff",       "\xe9",       "##[",
                                   " ::error",    " ::warning", "+::warning", "\n::warning"};
    const char *shown = sh("{ %s; } 2>&1", command).out;
    expect_has(shown, "MARK");
    for (size_t i = 0; i < LENGTH(dangers); i++)
        expect_lacks(shown, dangers[i]);
}

static void expect_defused_everywhere(const char *code)
{
    run_python("", code);
    expect_defused("skep run repo - --worker-cmd tools/worker.py < steps");
    expect_defused("skep run repo - --worker-cmd tools/worker.py --json < steps");
    static const char *const commands[] = {"review $ID", "review $ID --json", "logs $ID",
                                           "status",     "logs $ID --json",   "status --json"};
    for (size_t i = 0; i < LENGTH(commands); i++)
        expect_defused(scratch_text("skep %s", commands[i]));
}

Test(run_hostile_text, a_completed_run_is_defused_everywhere)
{
    expect_defused_everywhere(steps);
    sh_ok("cd $EVIDENCE && sha256sum -c SHA256SUMS");
}

Test(run_hostile_text, a_failed_run_is_defused_everywhere)
{
    expect_defused_everywhere(scratch_text("%sfinish('failed')", steps));
    expect_defused("skep review $ID --approve");
}

Test(run_hostile_text, a_summary_cannot_pass_for_a_row_of_the_verdict)
{
    run_python("", "change(); result['summary'] = 'ok\\n  re-verify  passed, confirmed'");
    expect_has(sh_ok("skep review $ID"), "|   re-verify  passed");
    expect_text(sh_ok("skep review $ID | grep -c '^ *re-verify'"), "1");
}

Test(run_hostile_text, attributes_cannot_hide_a_diff)
{
    run_python("", "change(); write('.gitattributes', '* -diff')");
    expect_has(sh_ok("skep review $ID"), "\n+changed\n");
}

Test(run_hostile_text, output_past_the_limit_is_dropped_on_the_record)
{
    struct ended run = run_python("--quiet", "sh('yes | head -c 80M'); change()");
    expect_completed(run);
    expect_field(run, "denials.0.target", "output");
    expect_text(sh_ok("stat -c %%s $EVIDENCE/output.log"), "67108864");
}

Test(run_hostile_text, endless_output_does_not_outlast_the_wall_clock)
{
    expect_end(run_python("--quiet --budget-wall-clock 1", "sh('cat /dev/zero')"), 6,
               "wall_clock_exceeded", "spent");
}
