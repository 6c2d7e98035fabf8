/* A job's standard input and output, when they are not a terminal. */
#include "tests/system/sandbox/confined.h"

SANDBOX_SUITE(sandbox_streams);

Test(sandbox_streams, binary_data_passes_unchanged)
{
    sh_ok("head -c 3000000 /dev/urandom >../in");
    sh_ok("skep exec -- cat <../in >../out && cmp ../in ../out");
    sh_ok("cat ../in | skep exec -- cat | cmp - ../in");
    sh_ok("skep exec -- sh -c 'cat >&2' <../in 2>../out && cmp ../in ../out");
}

Test(sandbox_streams, the_names_in_dev_work_on_files_and_pipes)
{
    const char *command = job("", "cat /dev/stdin >/dev/stdout; echo error >/dev/stderr");
    put("../in", "input\n");
    expect_text(sh_ok("%s <../in >../out 2>../err && cat ../out ../err", command), "input\nerror");
    expect_text(sh_ok("cat ../in | %s 2>&1 | cat", command), "input\nerror");
}

Test(sandbox_streams, output_and_errors_to_one_file_stay_in_order)
{
    const char *script = "for i in $(seq 200); do echo out $i; echo error $i >&2; done";
    expect_text(sh_ok("%s >../out 2>&1; cat ../out", job("", script)),
                sh_ok("exec 2>&1; %s", script));
}

Test(sandbox_streams, an_input_file_cannot_be_written)
{
    const char *script = "echo changed >/proc/self/fd/0; chmod 600 /proc/self/fd/0";
    put("../in", "original\n");
    sh("%s <../in", job("", script));
    expect_text(sh_ok("cat ../in; stat -c %%a ../in"), "original\n644");
    expect_text(sh_ok("(%s) <../in; cat ../in; stat -c %%a ../in", script), "changed\n600");
}

Test(sandbox_streams, an_input_directory_leads_nowhere)
{
    const char *script = "cat /proc/self/fd/0/secret /proc/self/fd/0/../home/secret";
    put("../home/secret", "secret");
    struct ran ran = sh("%s <../home", job("", script));
    expect_status(ran, 1);
    expect_text(ran.out, "");
    expect_text(sh_ok("%s <../home", script), "secretsecret");
}

/* The next reader of that pipe may be a shell, as in `ssh host sh <script`. */
Test(sandbox_streams, an_input_pipe_cannot_be_written)
{
    const char *script = "chmod 600 /proc/self/fd/0; echo injected >/proc/self/fd/0";
    expect_text(sh_ok("true | { %s; cat; }", script), "injected");
    expect_text(sh_ok("true | { %s; cat; }", job("", script)), "");
}

Test(sandbox_streams, an_output_file_cannot_be_read_or_truncated)
{
    const char *script = "echo new >/dev/stdout";
    put("../log", "earlier\n");
    expect_text(sh_ok("%s >>../log; cat ../log", job("", script)), "earlier\nnew");
    expect_text(sh_ok("(%s) >>../log; cat ../log", script), "new");
}

Test(sandbox_streams, input_that_the_job_leaves_is_there_for_the_next_command)
{
    put("../in", "first\nsecond\n");
    expect_text(sh_ok("{ %s; cat; } <../in", job("", "read line")), "second");
    expect_text(sh_ok("cat ../in | { %s; cat; }", job("", "read line")), "second");
}

Test(sandbox_streams, input_that_never_ends_does_not_hold_up_the_exit)
{
    expect_text(sh_ok("mkfifo ../idle && skep exec -- echo ended <>../idle"), "ended");
    expect_text(sh_ok("skep exec -- head -c 3 </dev/zero | wc -c"), "3");
}

Test(sandbox_streams, a_broken_pipe_ends_the_job)
{
    struct ran ran = sh("{ env --default-signal skep exec -- yes; echo $? >&2; } | head -n 1");
    expect_text(ran.out, "y\n");
    expect_text(ran.err, "141\n");
}

Test(sandbox_streams, output_that_cannot_be_delivered_is_a_failure)
{
    struct ran ran = sh("skep exec -- echo lost >/dev/full");
    expect_status(ran, 125);
    expect_has(ran.err, "No space left");
}

Test(sandbox_streams, closed_streams_are_replaced)
{
    sh_ok("%s <&- >&- 2>&-", job("", "cat && echo output && echo error >&2"));
    expect_text(field(last_report(), "exit_code"), "0");
}
