/* The supervisor's calls, against an inspector that answers with whatever bytes a test chooses. */
#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>

#include "common/file.h"
#include "common/path.h"
#include "common/process.h"
#include "runner/workspace/change/patch.h"
#include "runner/workspace/job/workspace.h"
#include "tests/support/shell.h"

static struct inspector inspector;
static struct buffer frames;
static struct message fields;
static struct error err;
static const struct strings no_directories;
static const struct objects objects = {&inspector, &no_directories, NULL};
static const git_oid tree;

static void enter(void)
{
    scratch_enter();
    inspector = INSPECTOR_NONE;
    sh_ok("ln -s \"$BUILD/tests/hostile-inspector\" hostile");
}

static void leave(void)
{
    inspector_stop(&inspector);
    error_clear(&err);
    scratch_leave();
}

TestSuite(inspector_answers, .init = enter, .fini = leave);

static void add_header(uint32_t frame, size_t length)
{
    const uint32_t header[] = {frame, (uint32_t)length};
    buffer_add(&frames, header, sizeof(header));
}

/* Moves `fields` into a frame. */
static void add_frame(uint32_t frame)
{
    add_header(frame, fields.bytes.length);
    buffer_add(&frames, fields.bytes.data, fields.bytes.length);
    message_free(&fields);
}

/* Starts an inspector that answers with the frames so far. */
static void start(void)
{
    auto_free char *program = path_absolute("hostile");
    inspector_stop(&inspector);
    error_clear(&err);
    put_bytes("hostile.frames", buffer_text(&frames), frames.length);
    buffer_free(&frames);
    cr_assert_eq(inspector_start_program(&inspector, program, &err), 0, "%s", err.cause);
}

static int follow(void)
{
    struct tree_stop stop;
    start();
    return tree_follow(objects, &tree, "dir", &stop, &err);
}

static void put_stop(int64_t length)
{
    message_put_number(&fields, length);
    message_put_number(&fields, GIT_FILEMODE_TREE);
}

static void expect_failure(int status, const char *words)
{
    cr_assert_eq(status, -1);
    expect_has(err.cause, words);
    cr_assert(inspector_failed(&err), "%s", err.cause);
}

Test(inspector_answers, a_length_is_held_to_the_path_that_was_asked_about)
{
    put_stop(3);
    add_frame(FRAME_ANSWER);
    cr_assert_eq(follow(), 0, "%s", err.cause);
    put_stop(4);
    add_frame(FRAME_ANSWER);
    expect_failure(follow(), "malformed");
}

Test(inspector_answers, a_frame_of_another_kind_is_malformed)
{
    static const uint32_t kinds[] = {0, FRAME_REQUEST, FRAME_PART, FRAME_REFUSAL, UINT32_MAX};
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        put_stop(3);
        add_frame(kinds[i]);
        expect_failure(follow(), "malformed");
    }
}

Test(inspector_answers, one_that_is_absent_cut_short_or_too_large_is_a_failure)
{
    expect_failure(follow(), "the inspector ended");
    add_header(FRAME_ANSWER, 18);
    expect_failure(follow(), "the inspector ended");
    add_header(FRAME_ANSWER, MESSAGE_LIMIT + 1);
    expect_failure(follow(), "passes the limit of 64 MiB");
}

Test(inspector_answers, a_refusal_is_no_failure_whatever_its_words)
{
    message_put_error(&fields,
                      &(struct error){"the inspector ended", "try again", .number = ENOENT});
    add_frame(FRAME_REFUSAL);
    cr_assert_eq(follow(), -1);
    cr_assert(!inspector_failed(&err) && err.number == ENOENT);
    expect_text(err.fix, "try again");
}

static int list_written(const char *paths, struct strings *written)
{
    auto_strings struct strings claimed = {0};
    auto_strings struct strings skipped = {0};
    const struct snapshot snapshot = {.inspector = &inspector, .files = "/absent"};
    const struct workspace workspace = {&snapshot, .folder = "/absent"};
    strings_split(&claimed, paths, ' ');
    message_put_strings(&fields, &claimed);
    message_put_strings(&fields, NULL);
    message_put_flag(&fields, true);
    add_frame(FRAME_ANSWER);
    start();
    auto_inspection struct inspection listing = {0};
    return workspace_list_written(&workspace, &listing, NULL, 2, written, &skipped, &err);
}

Test(inspector_answers, a_list_of_files_stays_within_the_workspace_and_its_limit)
{
    auto_strings struct strings written = {0};
    expect_failure(list_written("a ../skep.db", &written), "malformed");
    expect_failure(list_written("a /etc/passwd", &written), "malformed");
    expect_failure(list_written("a b c", &written), "malformed");
    cr_assert_eq(written.count, 0);
    cr_assert_eq(list_written("a b", &written), 0);
    cr_assert_eq(written.count, 2);
}

static void put_item(enum patch_item item, const char *text)
{
    message_put_number(&fields, item);
    message_put_text(&fields, text);
    if (item == PATCH_FILE)
        message_put_flag(&fields, false);
    if (item == PATCH_RISK)
        message_put_text(&fields, "a");
    add_frame(FRAME_PART);
}

static int compare(struct patch_summary *summary)
{
    auto_close int fd = memory_file(NULL, 0);
    auto_strings struct strings secrets = {0};
    strings_add(&secrets, "hunter2");
    message_put_number(&fields, 0);
    message_put_number(&fields, 0);
    add_frame(FRAME_ANSWER);
    start();
    patch_summary_free(summary);
    return patch_write(objects, &(struct patch_request){&tree, &tree, fd, .secrets = &secrets},
                       summary, &err);
}

Test(inspector_answers, a_patch_has_only_known_flags_and_content_only_for_a_file)
{
    cleanup(patch_summary_free) struct patch_summary summary = {0};
    put_item(PATCH_RISK, risk_kinds[0].name);
    cr_assert_eq(compare(&summary), 0, "%s", err.cause);
    put_item(PATCH_RISK, "invented");
    expect_failure(compare(&summary), "malformed");
    put_item(PATCH_CONTENT, "of no file");
    expect_failure(compare(&summary), "malformed");
    put_item(PATCH_SKIPPED, "not hidden");
    expect_failure(compare(&summary), "malformed");
    put_item(PATCH_FILE, "../outside");
    expect_failure(compare(&summary), "malformed");
}

Test(inspector_answers, a_secret_is_found_across_parts_but_not_across_files)
{
    cleanup(patch_summary_free) struct patch_summary summary = {0};
    put_item(PATCH_FILE, "a");
    put_item(PATCH_CONTENT, "a long line that ends in hun");
    put_item(PATCH_CONTENT, "ter2, and again in hun");
    put_item(PATCH_FILE, "b");
    put_item(PATCH_CONTENT, "ter2");
    cr_assert_eq(compare(&summary), 0, "%s", err.cause);
    cr_assert(summary.files.items[0].holds_secret && !summary.files.items[1].holds_secret);
}

Test(inspector_answers, a_cancellation_ends_the_wait_and_is_no_failure)
{
    auto_close int cancellation = eventfd(1, EFD_CLOEXEC);
    auto_inspection struct inspection inspection = {&inspector, .operation = "attempt"};
    auto_message struct message request = {0};
    auto_message struct message answer = {0};
    message_put_text(&request, "spin");
    message_put_text(&request, "");
    start();
    inspector.cancellations[1] = cancellation;
    cr_assert_eq(inspect(&inspection, &request, &answer, &err), -1);
    cr_assert(err.number == ECANCELED && !inspector_failed(&err), "%s", err.cause);
}
