/* Whatever a job, a commit or an operator chose is shown only in fenced blocks, where no renderer
 * makes HTML, a link or a mention of it. Outside them there are only words of ours. */
#include "runner/cli/markdown.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "common/display.h"
#include "common/utf8.h"

/* This bounds a fence too, which matters: some renderers count only 255 of its backticks. */
#define LONGEST_LINE 240
#define BLOCK_LIMIT (4 * KIB)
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
    auto_free char *line = format("%-11s %s", label, text);
    if (*text)
        block_add_span(block, line, strlen(line));
}

/* Shows the block, if it holds anything, and frees its text. */
static void block_show(struct block *block, const char *heading, const char *language)
{
    auto_free char *text = buffer_take(&block->text);
    auto_buffer struct buffer fence = {0};
    buffer_add_text(&fence, "```");
    while (strstr(text, buffer_text(&fence)))
        buffer_add_byte(&fence, '`');
    if (*text)
        printf("\n### %s\n\n%s%s\n%s%s\n", heading, buffer_text(&fence), language, text,
               buffer_text(&fence));
    if (block->cut)
        puts("\nThe rest is left out; `skep review` shows it.");
}

static void add_outcome(struct block *block, const cJSON *record)
{
    const cJSON *approval = json_get(record, "approval");
    block_add(block, "task", json_text(record, "title", ""));
    block_add(block, "summary", json_text(record, "summary", ""));
    block_add(block, "reason", json_text(record, "reason", ""));
    block_add(block, "caste", json_text(record, "caste", ""));
    block_add(block, "worker", json_text(record, "worker", ""));
    block_add(block, "base", json_text(record, "base", ""));
    block_add(block, "merge base", json_text(json_get(record, "diff_base"), "commit", ""));
    block_add(block, json_flag(approval, "forced") ? "forced" : json_text(approval, "verdict", ""),
              json_text(approval, "decided_by", json_text(approval, "actor", "")));
    block_add(block, "branch", json_text(record, "branch", ""));
}

static void add_checks(struct block *block, const cJSON *record)
{
    const cJSON *ours = json_get(record, "reverify");
    block_add(block, "claim", json_text(json_get(record, "verification"), "outcome", ""));
    block_add(block, "re-verify", json_text(ours, "outcome", ""));
    block_add(block, "details", json_text(ours, "details", ""));
    json_each (command, json_get(ours, "commands"))
        block_add(block, json_flag(ours, "pinned") ? "pin" : "not a pin", command->valuestring);
}

static void add_risks(struct block *block, const cJSON *record)
{
    /* Every flag comes before any path, so that a long list cannot crowd one out. */
    json_each (risk, json_get(record, "risks")) {
        auto_free char *text =
            format("%s: %s", json_text(risk, "flag", ""), json_text(risk, "meaning", ""));
        block_add(block, "flag", text);
    }
    json_each (risk, json_get(record, "risks")) {
        json_each (path, json_get(risk, "paths"))
            block_add(block, json_text(risk, "flag", ""), path->valuestring);
    }
}

static void add_denials(struct block *block, const cJSON *record)
{
    json_each (denial, json_get(record, "denials"))
        block_add(block, json_text(denial, "kind", ""), json_text(denial, "target", ""));
}

static void add_notes(struct block *block, const cJSON *record)
{
    json_each (note, json_get(record, "notes"))
        block_add(block, "note", note->valuestring);
}

static void add_artifacts(struct block *block, const cJSON *record)
{
    json_each (artifact, json_get(record, "artifacts")) {
        if (!text_is(json_text(artifact, "kind", NULL), "event_log"))
            block_add(block, "artifact", json_text(artifact, "name", ""));
    }
}

static void add_files(struct block *block, const cJSON *record)
{
    json_each (path, json_get(record, "changed_files"))
        block_add(block, "changed", path->valuestring);
}

static const struct section {
    const char *heading;
    void (*add)(struct block *block, const cJSON *record);
} sections[] = {
    {"Outcome", add_outcome}, {"Verification", add_checks}, {"Risk flags", add_risks},
    {"Denials", add_denials}, {"Notes", add_notes},         {"Artifacts", add_artifacts},
    {"Files", add_files},
};

static int show_diff(const cJSON *record, const char *path, struct error *err)
{
    auto_strings struct strings flags = {0};
    json_strings(record, "risk_flags", &flags);
    if (strings_has(&flags, "secret_leak")) {
        puts("\nThe diff is left out, as it may hold a secret.");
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
        format("Diff (+%" PRId64 " -%" PRId64 ")", json_integer(record, "lines_added", 0),
               json_integer(record, "lines_removed", 0));
    block_show(&block, heading, "diff");
    return 0;
}

int markdown_show(const cJSON *record, struct error *err)
{
    printf("## skep: %s\n\nRun `%s`\n", json_text(record, "state", ""),
           json_text(record, "task_id", ""));
    for (size_t i = 0; i < LENGTH(sections); i++) {
        struct block block = {.limit = BLOCK_LIMIT};
        sections[i].add(&block, record);
        block_show(&block, sections[i].heading, "text");
    }
    const char *patch = json_text(record, "patch", NULL);
    return patch ? show_diff(record, patch, err) : 0;
}
