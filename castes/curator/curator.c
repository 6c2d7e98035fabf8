/* The curator caste: turns the items of an inbox into proposals for a project's memory. */
#include <fcntl.h>

#include "castes/perform.h"
#include "common/contract/inputs.h"
#include "common/file.h"
#include "policy/inbox.h"
#include "policy/notes.h"

#define GIVEN_INBOX JOB_INPUT "/" INPUT_INBOX

/* The supervisor's is checked and screened already. Another may leave only the workspace's. */
static cJSON *read_inbox(struct error *err)
{
    bool given = file_exists(AT_FDCWD, GIVEN_INBOX);
    const char *path = given ? GIVEN_INBOX : INPUT_INBOX;
    auto_buffer struct buffer text = {0};
    if (file_read(AT_FDCWD, path, given ? PROPOSALS_LIMIT : INBOX_LIMIT, &text) < 0) {
        error_errno(err, "cannot read %s", path);
        return NULL;
    }
    return given ? json_parse(buffer_text(&text), text.length, JSON_EXACT, err)
                 : inbox_parse(path, &text, err);
}

/* One for each item, as yet without a class. */
static cJSON *propose_each(const cJSON *inbox)
{
    cJSON *proposals = json_list();
    json_each (item, json_get(inbox, "items")) {
        cJSON *proposal = json_append(proposals, json_object());
        json_set_text(proposal, "memory_class", NULL);
        json_set_text(proposal, "content", json_text(item, "content", ""));
        json_set_text(proposal, "rationale", NULL);
        json_set_text(proposal, "project_id", json_text(inbox, "project_id", NULL));
        cJSON *source = json_append(json_set(proposal, "sources", json_list()), json_object());
        json_set_text(source, "kind", json_text(item, "kind", ""));
        json_set_text(source, "source_id", json_text(item, "id", ""));
    }
    return proposals;
}

static void classify(cJSON *proposal)
{
    bool is_task = false;
    json_each (source, json_get(proposal, "sources"))
        is_task |= text_is(json_text(source, "kind", NULL), "task");
    auto_free char *rationale = NULL;
    const char *content = json_text(proposal, "content", "");
    json_set_text(proposal, "memory_class", note_classify(content, is_task, &rationale));
    json_set_text(proposal, "rationale", rationale);
}

static void summarise(struct work *work, const cJSON *inbox, size_t proposals)
{
    size_t items = json_count(json_get(inbox, "items"));
    auto_strings struct strings held = {0};
    json_each (item, json_get(inbox, "held_back"))
        strings_adopt(&held,
                      format("%s (%s)", json_text(item, "id", ""), json_text(item, "reason", "")));
    auto_free char *names = strings_join(&held, ", ");
    if (items + held.count == 0)
        work_summarise(work, "nothing to curate: add a note with `skep memory note TEXT`, commit "
                             "an " INPUT_INBOX ", or pass --inbox FILE");
    else
        work_summarise(work, "%zu proposal%s from %zu item%s in %s%s%s", proposals,
                       plural(proposals), items + held.count, plural(items + held.count),
                       json_text(inbox, "origin", INPUT_INBOX),
                       held.count ? "; held back as likely credentials: " : "", names);
}

int curator_perform(struct work *work, struct error *err)
{
    auto_json cJSON *inbox = read_inbox(err);
    if (!inbox) {
        err->usage = true;
        return -1;
    }
    auto_json cJSON *document = json_object();
    auto_json cJSON *each = propose_each(inbox);
    cJSON *proposals = json_set(document, "proposals", proposals_merge(each));
    json_each (proposal, proposals)
        classify(proposal);
    if (proposals_check(document, err) < 0 ||
        work_attach_json(work, PROPOSALS_PATH, document, err) < 0)
        return -1;
    work_verified(work, OUTCOME_PASSED, "each proposal has a class, and is within the limits",
                  NULL);
    summarise(work, inbox, json_count(proposals));
    return 0;
}
