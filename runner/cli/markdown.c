/* Whatever a job, a commit or an operator chose is shown only in fenced blocks, where no renderer
 * makes HTML, a link or a mention of it. Outside them there are only words of ours. */
#include "runner/cli/markdown.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "common/display.h"
#include "common/utf8.h"
#include "runner/cli/lineage.h"
#include "runner/cli/show.h"
#include "runner/record/export.h"
#include "runner/record/shapes.h"
#include "runner/record/tests_text.h"
#include "runner/travel/outward.h"

/* This bounds a fence too, which matters: some renderers count only 255 of its backticks. */
#define LONGEST_LINE 240
#define BLOCK_LIMIT (4 * KIB)
#define OUTPUT_LINES 15
#define DIFF_LIMIT (24 * KIB)

struct block {
    struct buffer text;
    size_t limit;
    bool cut;
};

static void block_add_span(struct block *block, const char *text, size_t length)
{
    if (block->cut)
        return;
    auto_buffer struct buffer line = {0};
    display_escape(&line, text, length);
    if (line.length > LONGEST_LINE) {
        buffer_resize(&line, utf8_valid_length(line.data, LONGEST_LINE));
        buffer_add_text(&line, "...");
    }
    block->cut = block->text.length + line.length >= block->limit;
    if (!block->cut)
        buffer_format(&block->text, "%s\n", buffer_text(&line));
}

/* The label also keeps a job's text from the start of a line, where bots look for commands. */
static void block_add(struct block *block, const char *label, const char *text)
{
    auto_free char *line = text && *text ? format("%-11s %s", label, text) : NULL;
    if (line)
        block_add_span(block, line, strlen(line));
}

/* Shows the block, if it holds anything, and frees its text. */
static void block_show(struct buffer *out, struct block *block, const char *heading,
                       const char *language)
{
    auto_free char *text = buffer_take(&block->text);
    auto_buffer struct buffer fence = {0};
    buffer_add_text(&fence, "```");
    while (strstr(text, buffer_text(&fence)))
        buffer_add_byte(&fence, '`');
    if (*text)
        buffer_format(out, "\n### %s\n\n%s%s\n%s%s\n", heading, buffer_text(&fence), language, text,
                      buffer_text(&fence));
    if (block->cut)
        buffer_add_text(out, "\nThe rest is left out; `skep review` shows it.\n");
}

static void add_lineage(void *block, const char *label, const char *text)
{
    block_add(block, label, text);
}

/* Every name comes before any output, so that a long one cannot crowd them out. */
static void add_tests(struct block *block, const struct record *record)
{
    const struct test_summary *tests = record->reverify.tests;
    struct test_list lists[TEST_LISTS];
    if (!tests)
        return;
    array_each (failure, &tests->failures)
        block_add(block,
                  !text_is(failure->check, "change") ? "base's test"
                  : failure->known                   ? "still fails"
                                                     : "fails",
                  failure->name);
    tests_lists(tests, lists);
    for (const struct test_list *list = lists; list < lists + TEST_LISTS; list++) {
        strings_each (name, list->names)
            block_add(block, list->label, name);
    }
}

static void add_test_output(struct block *block, const struct record *record)
{
    if (!record->reverify.tests)
        return;
    array_each (failure, &record->reverify.tests->failures) {
        auto_strings struct strings lines = {0};
        strings_split(&lines, failure->output ? failure->output : "", '\n');
        block_add(block, "fails", lines.count ? failure->name : NULL);
        for (size_t i = lines.count < OUTPUT_LINES ? 0 : lines.count - OUTPUT_LINES;
             i < lines.count; i++)
            block_add(block, "  |", lines.items[i]);
    }
}

static void add_outcome(struct block *block, const struct record *record)
{
    const struct approval *approval = record->approval;
    auto_free char *imported = lineage_import(record);
    block_add(block, "imported", imported);
    block_add(block, "task", record->title);
    block_add(block, "summary", record->summary);
    block_add(block, "reason", reason_name(record->reason));
    block_add(block, "caste", record->caste);
    block_add(block, "worker", record->worker);
    block_add(block, "base", record->base);
    block_add(block, "merge base", record->diff_base ? record->diff_base->commit : NULL);
    lineage_each(record, add_lineage, block);
    if (approval)
        block_add(block, approval->forced ? "forced" : verdict_name(approval->verdict),
                  approval->decided_by ? approval->decided_by : approval->actor);
    strings_each (name, &record->accepted)
        block_add(block, "accepted", name);
    block_add(block, "branch", record->branch);
}

static void add_checks(struct block *block, const struct record *record)
{
    const struct reverification *ours = &record->reverify;
    block_add(block, "claim", outcome_names[record->verification.outcome]);
    block_add(block, "re-verify", outcome_names[ours->outcome]);
    block_add(block, "details", ours->details);
    strings_each (command, &ours->commands)
        block_add(block, ours->pinned ? "pin" : "not a pin", command);
}

static void add_risks(struct block *block, const struct record *record)
{
    /* Every flag comes before any path, so that a long list cannot crowd one out. */
    array_each (risk, &record->risks) {
        auto_free char *text = format("%s: %s", risk->flag, risk->meaning);
        block_add(block, "flag", text);
    }
    array_each (risk, &record->risks) {
        strings_each (path, &risk->paths)
            block_add(block, risk->flag, path);
    }
}

static void add_denials(struct block *block, const struct record *record)
{
    array_each (denial, &record->denials)
        block_add(block, denial->kind, denial->target);
    array_each (grant, &record->grants) {
        strings_each (host, &grant->network)
            block_add(block, "granted", host);
    }
}

static void add_notes(struct block *block, const struct record *record)
{
    strings_each (note, &record->notes)
        block_add(block, "note", note);
}

static void add_artifacts(struct block *block, const struct record *record)
{
    array_each (artifact, &record->artifacts) {
        if (!text_is(artifact->kind, "event_log"))
            block_add(block, "artifact", artifact->name);
    }
}

static void add_files(struct block *block, const struct record *record)
{
    strings_each (path, &record->changed_files)
        block_add(block, "changed", path);
}

static const struct section {
    const char *heading;
    void (*add)(struct block *block, const struct record *record);
} sections[] = {
    {"Tests", add_tests},      {"Output of failing tests", add_test_output},
    {"Outcome", add_outcome},  {"Verification", add_checks},
    {"Risk flags", add_risks}, {"Denials", add_denials},
    {"Notes", add_notes},      {"Artifacts", add_artifacts},
    {"Files", add_files},
};

static int show_diff(struct buffer *out, const struct record *record, struct error *err)
{
    auto_export struct exported shown = record_export(record, AUDIENCE_OUTPUT);
    const char *path = shown.patch;
    if (shown.withheld) {
        buffer_add_text(out, "\nThe diff is left out, as it may hold a secret.\n");
        return 0;
    }
    /* One byte more than fits, so that the block notices a longer patch. */
    char start[DIFF_LIMIT + 1];
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, start, sizeof(start));
    if (length < 0)
        return error_errno(err, "cannot read the patch %s", path);
    struct block block = {.limit = DIFF_LIMIT};
    for (const char *line = start, *end = start + length; line < end;) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        block_add_span(&block, line, (size_t)((newline ? newline : end) - line));
        line = newline ? newline + 1 : end;
    }
    block.cut |= (size_t)length == sizeof(start);
    auto_free char *heading =
        format("Diff (+%" PRId64 " -%" PRId64 ")", record->lines_added, record->lines_removed);
    block_show(out, &block, heading, "diff");
    return 0;
}

int markdown_add(struct buffer *out, const struct record *whole, struct error *err)
{
    auto_record struct record *record = outward_record(whole);
    auto_free char *tests = record->reverify.tests ? tests_headline(record->reverify.tests) : NULL;
    buffer_format(out, "## skep: %s\n\n", state_word(record));
    if (tests)
        buffer_format(out, "**%s**\n\n", tests);
    buffer_format(out, "Run `%s`\n", record->task_id);
    for (size_t i = 0; i < LENGTH(sections); i++) {
        struct block block = {.limit = BLOCK_LIMIT};
        sections[i].add(&block, record);
        block_show(out, &block, sections[i].heading, "text");
    }
    return record->patch ? show_diff(out, record, err) : 0;
}

void markdown_add_error(struct buffer *out, const struct error *err)
{
    struct block block = {.limit = BLOCK_LIMIT};
    buffer_add_text(out, "## skep: error\n");
    block_add(&block, "cause", err->cause);
    block_add(&block, "fix", err->fix);
    block_show(out, &block, "What went wrong", "text");
    buffer_add_byte(out, '\n');
}

int markdown_show(const struct record *record, struct error *err)
{
    auto_buffer struct buffer page = {0};
    int status = markdown_add(&page, record, err);
    fputs(buffer_text(&page), stdout);
    return status;
}
