#include "workers/baseline.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>

#include "common/beneath.h"
#include "common/file.h"
#include "common/path.h"
#include "common/process.h"
#include "workers/kit/commands.h"

#define COMMIT_ID_LENGTH 40
#define SYMBOLIC_REF "ref: "

/* Runs git at the top and off the record, for its output. */
static int ask_git(const struct baseline *baseline, const struct work *work, char *const *words,
                   struct buffer *out, struct error *err)
{
    auto_strings struct strings environment = {0};
    auto_strings struct strings argv = {0};
    work_git_at_top(work, &argv);
    for (char *const *word = words; *word; word++)
        strings_add(&argv, *word);
    relay_environment(&baseline->settings, &environment);
    auto_buffer struct buffer diagnostics = {0};
    int status = process_run(argv.items, environment.items, NULL, out, &diagnostics, err);
    if (status <= 0)
        return status;
    auto_free char *complaint = text_trim(buffer_text(&diagnostics));
    return error_set(err, "git %s failed: %s", words[0], complaint);
}

/* The content of a loose ref, or "". */
static char *read_ref(int top, const char *name)
{
    auto_free char *path = path_join(".git", name);
    auto_buffer struct buffer content = {0};
    return text_trim(file_read(top, path, KIB, &content) < 0 ? "" : buffer_text(&content));
}

static int resolve_head(struct baseline *baseline, const struct work *work, struct error *err)
{
    /* Reading the usual forms ourselves saves a process. */
    char **commit = &baseline->commit;
    *commit = read_ref(work->top_fd, "HEAD");
    if (text_starts(*commit, SYMBOLIC_REF))
        replace_text(commit, read_ref(work->top_fd, *commit + strlen(SYMBOLIC_REF)));
    if (strspn(*commit, "0123456789abcdef") == COMMIT_ID_LENGTH)
        return 0;

    auto_buffer struct buffer out = {0};
    if (ask_git(baseline, work, (char *[]){"rev-parse", "--verify", "HEAD", NULL}, &out, err) < 0)
        return error_context(err, "cannot find the workspace's base commit");
    replace_text(commit, text_trim(buffer_text(&out)));
    return 0;
}

static int copy_index(int top, const char *path, struct error *err)
{
    struct stat status;
    auto_close int from = open_regular(top, ".git/index", SIZE_MAX, &status, err);
    if (from < 0)
        return -1;
    auto_close int to = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    /* Git needs the index's own time to notice an edit made in the second of the checkout. */
    if (to < 0 || copy_all(from, to) < 0 ||
        futimens(to, (struct timespec[]){status.st_atim, status.st_mtim}) < 0)
        return error_errno(err, "cannot copy the index to %s", path);
    return 0;
}

int baseline_take(struct baseline *baseline, struct work *work, struct error *err)
{
    auto_free char *index = work_scratch_path(work, "index", err);
    if (!index || resolve_head(baseline, work, err) < 0)
        return -1;
    strings_adopt(&baseline->settings, format("GIT_INDEX_FILE=%s", index));
    /* A commit with no files may have been checked out with no index. */
    return file_exists(work->top_fd, ".git/index") ? copy_index(work->top_fd, index, err) : 0;
}

void baseline_free(struct baseline *baseline)
{
    free_at(&baseline->commit);
    strings_free(&baseline->settings);
}

/* The command line that lists the changes: against the base, less the bookkeeping folders. */
static void diff_arguments(const struct baseline *baseline, struct strings *argv)
{
    strings_split(argv, "diff-index --cached --name-status --no-renames -z", ' ');
    strings_add(argv, baseline->commit);
    strings_add(argv, "--");
    for (const char *const *name = contract_bookkeeping; *name; name++)
        strings_adopt(argv, format(":!%s", *name));
}

static void send_file_event(struct work *work, const char *path, char status)
{
    cJSON *payload = json_object();
    json_set_text(payload, "path", path);
    json_set_text(payload, "change",
                  status == 'A'   ? "created"
                  : status == 'D' ? "deleted"
                                  : "modified");
    journal_add(&work->journal, "file.changed", payload);
}

/* `listing` is a status letter and a path for each file, each ended by a NUL. */
static void record_changes(struct baseline *baseline, struct work *work,
                           const struct buffer *listing)
{
    struct strings changed = {0};
    const char *at = buffer_text(listing), *end = at + listing->length;
    while (end - at > 2) {
        const char *path = at + 2;
        if (!strings_has_sorted(&work->changed_files, path) &&
            baseline->file_events++ < FILE_EVENTS_LIMIT)
            send_file_event(work, path, *at);
        strings_add(&changed, path);
        at = path + strlen(path) + 1;
    }
    strings_sort(&changed);
    strings_free(&work->changed_files);
    work->changed_files = changed;
}

int baseline_compare(struct baseline *baseline, struct work *work, struct error *err)
{
    auto_strings struct strings diff = {0};
    diff_arguments(baseline, &diff);
    auto_buffer struct buffer unused = {0};
    auto_buffer struct buffer listing = {0};
    /* Staging is the one scan of the workspace: the diff reads only the index. */
    if (ask_git(baseline, work, (char *[]){"add", "--all", NULL}, &unused, err) < 0 ||
        ask_git(baseline, work, diff.items, &listing, err) < 0)
        return error_context(err, "cannot list the changed files");
    record_changes(baseline, work, &listing);
    return 0;
}
