/* The document caste: has a model draft a text from the instructions and the listed files. */
#include "castes/perform.h"

#include <string.h>
#include <strings.h>

#include "castes/document/phrases.h"
#include "castes/document/sources.h"
#include "castes/untrusted.h"
#include "common/pasted.h"
#include "common/prose.h"
#include "workers/provider/provider.h"

#define DRAFT_PATH ARTIFACTS_DIRECTORY "/draft.md"

static const char rules[] =
    "You write the document that the task asks for, in Markdown. Take its facts from the task and "
    "the files, and invent none: where one is lacking, say so. You cannot reach the "
    "web.\n" UNTRUSTED_RULE "\n"
    "Reply with the whole document and nothing else: no preface, and no code fence around it.";

/* What is asked for. */
struct commission {
    char *instructions;
    struct source_files files;
    struct strings phrases;
};

static void commission_free(struct commission *commission)
{
    free_at(&commission->instructions);
    source_files_free(&commission->files);
    strings_free(&commission->phrases);
}

static int commission_read(const struct work *work, struct commission *commission,
                           struct error *err)
{
    auto_free char *plain = pasted_plain(work->task->instructions);
    commission->instructions = pasted_unfence(plain, NULL);
    struct marker_list lists[] = {{.names = {"Files", "File"}},
                                  {.names = {"Must include"}, .of_phrases = true}};
    bool failed = marker_lists_read(commission->instructions, lists, LENGTH(lists), err) < 0 ||
                  source_files_read(&lists[0], work->top, &commission->files, err) < 0 ||
                  phrases_read(&lists[1], &commission->phrases, err) < 0;
    for (size_t i = 0; i < LENGTH(lists); i++)
        marker_list_free(&lists[i]);
    return failed ? -1 : 0;
}

/* So that the operator sees how the lists were understood. */
static void announce(const struct commission *commission, struct work *work)
{
    auto_strings struct strings steps = {0};
    array_each (file, &commission->files)
        strings_adopt(&steps, format("read %s", file->path));
    strings_add(&steps, "write " DRAFT_PATH);
    strings_each (phrase, &commission->phrases)
        strings_adopt(&steps, format("check for \"%s\"", phrase));
    work_planned(work, &steps);
}

static char *question(const struct commission *commission, const struct task *task)
{
    struct buffer text = {0};
    untrusted_add_memory(&text, task);
    array_each (file, &commission->files) {
        auto_free char *name = prose_line(file->path);
        untrusted_add(&text, name, file->text);
    }
    buffer_format(&text, "# Task\n%s\n", commission->instructions);
    if (commission->phrases.count)
        buffer_add_text(&text, "\nThe document must hold each of these, word for word:\n");
    strings_each (phrase, &commission->phrases)
        buffer_format(&text, "- %s\n", phrase);
    return buffer_take(&text);
}

/* Only a fence that says it holds Markdown is packaging: any other may be the document's own. */
static char *draft_in(const char *reply)
{
    const char *text = pasted_skip_blank_lines(provider_skip_thoughts(reply));
    auto_free char *label = copy_text("");
    auto_free char *inside = pasted_unfence(text, &label);
    if (strcasecmp(label, "markdown") == 0 || strcasecmp(label, "md") == 0)
        text = pasted_skip_blank_lines(inside);
    return format("%s%s", text, !*text || text_ends(text, "\n") ? "" : "\n");
}

/* What is wrong with a draft, or NULL. */
static char *fault_of(const char *draft, const struct strings *phrases)
{
    if (!*draft)
        return copy_text("is empty");
    auto_strings struct strings missing = {0};
    phrases_missing(phrases, draft, &missing);
    auto_free char *list = strings_join(&missing, "\", \"");
    return missing.count ? format("lacks \"%s\"", list) : NULL;
}

/* An empty reply does not replace a draft. */
static int ask(struct provider *provider, const struct strings *turns, char **draft,
               struct error *err)
{
    auto_free char *reply = provider_ask(provider, &(struct prompt){rules, turns, NULL}, err);
    if (!reply)
        return -1;
    auto_free char *written = draft_in(reply);
    if (*written)
        replace_text(draft, take(written));
    return 0;
}

/* Leaves the last draft in `*draft`, whether it passes or not. */
static int compose(const struct commission *commission, struct work *work, char **draft,
                   struct error *err)
{
    struct provider provider;
    auto_strings struct strings turns = {0};
    strings_adopt(&turns, question(commission, work->task));
    if (provider_open(&provider, &work->task->budget, &work->usage, err) < 0 ||
        ask(&provider, &turns, draft, err) < 0)
        return -1;
    auto_free char *fault = fault_of(*draft, &commission->phrases);
    if (!fault)
        return 0;

    work_note("the draft %s, so the model is asked to repair it", fault);
    strings_add(&turns, **draft ? *draft : "(nothing)");
    strings_adopt(&turns, format("That draft %s. Send the whole document again, with each required "
                                 "phrase in it word for word.",
                                 fault));
    if (ask(&provider, &turns, draft, err) < 0)
        return error_context(err, "the draft %s, and could not be repaired", fault);
    replace_text(&fault, fault_of(*draft, &commission->phrases));
    if (!fault)
        return 0;
    error_set(err, "the draft %s, even after a repair", fault);
    work_verified(work, OUTCOME_FAILED, err->cause, NULL);
    return error_fix(err, "reword the instructions, or choose a stronger model with --model");
}

int document_perform(struct work *work, struct error *err)
{
    cleanup(commission_free) struct commission commission = {0};
    if (commission_read(work, &commission, err) < 0)
        return -1;
    announce(&commission, work);
    work->heartbeat.phase = "draft";

    auto_free char *draft = copy_text("");
    int status = compose(&commission, work, &draft, err);
    const struct buffer content = {.data = draft, .length = strlen(draft)};
    if ((*draft && work_attach_bytes(work, DRAFT_PATH, &content, err) < 0) || status < 0)
        return -1;

    size_t files = commission.files.count, phrases = commission.phrases.count;
    auto_free char *checked =
        phrases ? format("it holds the %zu required phrase%s", phrases, plural(phrases))
                : copy_text("no phrase was required");
    work_verified(work, OUTCOME_PASSED, checked, NULL);
    work_summarise(work, "wrote draft.md from the instructions and %zu file%s; %s", files,
                   plural(files), checked);
    return 0;
}
