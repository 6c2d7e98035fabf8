/* The rows that say which other runs the same command made. */
#include <inttypes.h>

#include "common/id.h"
#include "common/places.h"
#include "runner/cli/rows.h"
#include "runner/cli/show.h"

static char *name_place(const struct group *group, int64_t attempt, int64_t try_number)
{
    if (group->attempts == 1)
        return format("try %" PRId64, try_number);
    return try_number > 1 ? format("attempt %" PRId64 ", try %" PRId64, attempt, try_number)
                          : format("attempt %" PRId64, attempt);
}

static void show_total(const struct usage *usage)
{
    auto_buffer struct buffer text = {0};
    buffer_format(&text, "%.1f s", usage->wall_ms.value / 1000);
    if (usage->provider_calls.value > 0)
        buffer_format(&text, ", %.0f call%s, %.0f token%s in, %.0f out",
                      usage->provider_calls.value, plural(usage->provider_calls.value == 1),
                      usage->input_tokens.value, plural(usage->input_tokens.value == 1),
                      usage->output_tokens.value);
    if (usage->cost_usd.known)
        buffer_format(&text, ", $%.2f", usage->cost_usd.value);
    row("in all", COLOUR_NONE, "%s", buffer_text(&text));
}

void show_group(const struct record *record)
{
    const struct group *group = record->group;
    const char *label = group->attempts > 1 ? "attempts" : "tries";
    array_each (run, &group->runs) {
        auto_free char *place = name_place(group, run->attempt, run->try_number);
        row(run == group->runs.items ? label : "", COLOUR_NONE, "%s %s: %s%s", id_short(run->run),
            place,
            run->reason && run->state != STATE_SUPERSEDED ? reason_name(run->reason)
                                                          : state_names[run->state],
            text_is(run->run, group->best) ? " (the best)" : "");
    }
    if (group->stopped && !record->reverify.confirmed)
        row("stopped", COLOUR_NONE, "%s", group->stopped);
    if (group->runs.count < 2 || !group->usage)
        return;
    auto_free char *skep = places_invocation();
    show_total(group->usage);
    row("compare", COLOUR_NONE, "%s compare %s", skep, id_short(record->task_id));
}
