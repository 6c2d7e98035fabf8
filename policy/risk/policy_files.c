/* Telling a policy from other files, where no --policy says which it is. */
#include <string.h>

#include "common/path.h"
#include "common/utf8.h"
#include "policy/risk/context.h"
#include "policy/settings/file.h"

/* Keys such as "timeout", "model" or "env" are as likely to be another tool's. */
static bool is_telling(const char *name)
{
    return strchr(name, '-') || text_is(name, "network");
}

static bool reads_as_policy(const char *bytes, size_t length)
{
    if (!length || length > POLICY_LIMIT || utf8_faulty_line(bytes, length))
        return false;
    cleanup(policy_entries_free) struct policy_entries entries = {0};
    auto_error struct error no_policy = {0};
    auto_buffer struct buffer text = {0};
    buffer_add(&text, bytes, length);
    if (policy_parse(&text, &entries, &no_policy) < 0)
        return false;
    bool telling = false;
    array_each (entry, &entries) {
        const struct setting *row = policy_setting_of(entry->key);
        if (!row)
            return false;
        telling |= is_telling(row->name);
    }
    return telling;
}

void find_policy_file(const struct change *change, struct risk_context *context)
{
    const char *path = change->path, *name = path_name(path);
    const bool likely =
        text_ends(name, ".toml") || strcasestr(path, "skep") || strcasestr(name, "policy");
    context->policy_file = text_is(name, "skep.toml") ||
                           (likely && (reads_as_policy(change->old_content, change->old_length) ||
                                       reads_as_policy(change->new_content, change->new_length)));
}
