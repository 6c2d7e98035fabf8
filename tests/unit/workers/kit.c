#include <fcntl.h>
#include <string.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/utf8.h"
#include "tests/support/shell.h"
#include "workers/kit/excerpt.h"
#include "workers/kit/heartbeat.h"

SCRATCH_SUITE(worker_kit);

static const struct task task = {.task_id = "task", .trace_id = "trace"};

Test(worker_kit, a_kept_file_serves_readers_of_the_old_file_and_the_new)
{
    cleanup(kept_file_close) struct kept_file file = {0};
    auto_error struct error err = {0};
    cr_assert_eq(kept_file_create(&file, AT_FDCWD, "folder/log", &err), 0);
    auto_close int reader = open("folder/log", O_RDONLY | O_CLOEXEC);
    cr_assert_eq(kept_file_append(&file, "a", 1, &err), 0);
    sh_ok("rm folder/log; mkfifo folder/log");
    cr_assert_eq(kept_file_restore(&file, &err), 0);
    cr_assert_eq(kept_file_append(&file, "b", 1, &err), 0);

    auto_buffer struct buffer seen = {0};
    cr_assert_eq(read_all(reader, KIB, &seen), 0);
    expect_text(seen.data, "ab");
    expect_text(sh_ok("cat folder/log"), "ab");
}

Test(worker_kit, heartbeats_and_other_events_stay_in_sequence)
{
    cleanup(journal_close) struct journal journal = {0};
    struct heartbeat heartbeat;
    auto_error struct error err = {0};
    cr_assert_eq(journal_open(&journal, AT_FDCWD, &task, &err), 0);
    cr_assert_eq(heartbeat_start(&heartbeat, &journal, 1, &err), 0);
    for (int i = 0; i < 2000; i++)
        journal_add(&journal, "other", json_object());
    sh_ok("until grep -q heartbeat .events/task.ndjson; do sleep 0.01; done");
    heartbeat_stop(&heartbeat);

    int64_t seq = 0;
    json_each (event, parsed(sh_ok("echo [; paste -sd, .events/task.ndjson; echo ]")))
        cr_assert_eq(json_integer(event, "seq", 0), ++seq);
    cr_assert_gt(seq, 2000);
}

Test(worker_kit, stopping_the_heartbeat_does_not_wait_for_a_beat)
{
    cleanup(journal_close) struct journal journal = {0};
    struct heartbeat heartbeat;
    auto_error struct error err = {0};
    cr_assert_eq(journal_open(&journal, AT_FDCWD, &task, &err), 0);
    int64_t start_ms = clock_steady_ms();
    cr_assert_eq(heartbeat_start(&heartbeat, &journal, 60000, &err), 0);
    heartbeat_stop(&heartbeat);
    cr_assert_lt(clock_steady_ms() - start_ms, 30000);
    cr_assert_eq(journal.count, 0);
}

Test(worker_kit, excerpts_never_split_a_character)
{
    auto_free char *head = excerpt_head("a€b", 3);
    expect_text(head, "a...");
    auto_buffer struct buffer tail = {0};
    for (int i = 0; i < 5000; i++)
        excerpt_follow(&tail, "€", strlen("€"));
    cr_assert_leq(tail.length, EXCERPT_TAIL);
    cr_assert_eq(utf8_valid_length(tail.data, tail.length), tail.length);
}

Test(worker_kit, the_last_line_passes_over_blanks_and_progress_bars)
{
    auto_free char *line = excerpt_last_line("first\n10%\r100%\r\n \n");
    expect_text(line, "100%");
}
