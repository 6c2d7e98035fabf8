/* The message of the commit that an approval makes. */
#include <string.h>

#include "common/display.h"
#include "runner/supervisor/delivery/parts.h"
#include "workers/registry.h"

static void add_line(struct buffer *message, const char *lead, const char *text, size_t limit)
{
    auto_free char *line = text_headline(text, limit);
    buffer_add_text(message, lead);
    display_escape(message, line, strlen(line));
    buffer_add_byte(message, '\n');
}

/* The subject is the operator's own words, unless those were a diff or a plan. */
char *delivery_message(const struct record *record, const struct approval *approval)
{
    bool prose = !text_is(record->worker, DEFAULT_WORKER);
    const char *subject = prose ? record->title : record->summary;
    struct buffer message = {0};
    auto_free char *own = approval->message ? text_trim(approval->message) : NULL;
    if (own)
        buffer_format(&message, "%s\n", own);
    else
        add_line(&message, "",
                 *subject && (prose || !approval->forced) ? subject : "Apply a skep run's change",
                 69);
    buffer_format(&message, "\nSkep-Run: %s\nSkep-Reverify: %s (%s)\n", record->task_id,
                  outcome_names[record->reverify.outcome],
                  record->reverify.pinned ? "pinned" : "no pin");
    strings_each (name, &record->accepted)
        add_line(&message, "Skep-Accepted: ", name, 200);
    strings_each (name, &approval->accepted)
        add_line(&message, "Skep-Accepted: ", name, 200);
    add_line(&message, approval->forced ? "Skep-Forced-By: " : "Skep-Approved-By: ",
             approval->decided_by ? approval->decided_by : approval->actor, 200);
    return buffer_take(&message);
}
