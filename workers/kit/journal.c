#include "workers/kit/journal.h"

#include "common/contract/message.h"

int journal_open(struct journal *journal, int top, const struct task *task, struct error *err)
{
    *journal = (struct journal){.task = task, .lock = PTHREAD_MUTEX_INITIALIZER};
    auto_free char *path = task_events_path(task);
    return kept_file_create(&journal->file, top, path, err);
}

static void write_event(struct journal *journal, const cJSON *event)
{
    auto_buffer struct buffer line = {0};
    json_print(&line, event, false);
    buffer_add_byte(&line, '\n');
    /* This can lose a race with a removal that is under way. The next event tries again. */
    auto_error struct error ignored = {0};
    kept_file_restore(&journal->file, &ignored);
    kept_file_append(&journal->file, line.data, line.length, &journal->failure);
}

void journal_add(struct journal *journal, const char *type, cJSON *payload)
{
    pthread_mutex_lock(&journal->lock);
    auto_json cJSON *event = event_new(journal->task, ++journal->count, type, payload);
    /* A failed write may have left half a line, which readers forgive only as the last one. */
    if (!journal->failure.cause)
        write_event(journal, event);
    pthread_mutex_unlock(&journal->lock);
}

int journal_digest(struct journal *journal, struct digest *digest, struct error *err)
{
    if (journal->failure.cause)
        return error_set(err, "%s", journal->failure.cause);
    return kept_file_digest(&journal->file, digest, err);
}

void journal_close(struct journal *journal)
{
    kept_file_close(&journal->file);
    error_clear(&journal->failure);
}
