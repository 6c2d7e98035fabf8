#include "runner/workspace/program.h"

#include <string.h>
#include <unistd.h>

#include "common/process.h"

static void build_environment(const struct repository *repository, const char *objects,
                              struct strings *environment)
{
    static const char *const replaced[] = {"GIT_DIR=", "GIT_COMMON_DIR=", "GIT_OBJECT_DIRECTORY=",
                                           "GIT_ALTERNATE_OBJECT_DIRECTORIES="};
    for (char **entry = environ; *entry; entry++) {
        bool keep = true;
        for (size_t i = 0; i < LENGTH(replaced); i++)
            keep &= !text_starts(*entry, replaced[i]);
        if (keep)
            strings_add(environment, *entry);
    }
    if (!objects)
        return;
    strings_adopt(environment, format("GIT_OBJECT_DIRECTORY=%s", objects));
    strings_adopt(environment,
                  format("GIT_ALTERNATE_OBJECT_DIRECTORIES=%s/objects", repository->common));
}

/* Drops the user, the password and the query of each URL. Git does so only in some messages. */
static char *without_credentials(const char *text)
{
    struct buffer safe = {0};
    for (const char *mark; (mark = strstr(text, "://"));) {
        const char *rest = mark + strlen("://"), *end = rest + strcspn(rest, " \t\r\n");
        const char *at = memrchr(rest, '@', (size_t)(end - rest)), *host = at ? at + 1 : rest;
        buffer_add(&safe, text, (size_t)(rest - text));
        buffer_add(&safe, host, strcspn(host, "? \t\r\n"));
        text = end;
    }
    buffer_add_text(&safe, text);
    return buffer_take(&safe);
}

int git_program_run(const struct repository *repository, const struct git_call *call,
                    struct strings *lines, struct error *err)
{
    auto_strings struct strings argv = {0};
    auto_strings struct strings environment = {0};
    auto_buffer struct buffer out = {0};
    auto_buffer struct buffer complaint = {0};
    strings_split(&argv, "git -c core.hooksPath=/dev/null -C", ' ');
    strings_add(&argv, repository->path);
    for (const char *const *word = call->words; *word; word++)
        strings_add(&argv, *word);
    build_environment(repository, call->objects, &environment);
    int status = process_run(argv.items, environment.items, call->input, &out, &complaint, err);
    if (lines)
        strings_split(lines, buffer_text(&out), '\n');
    if (status <= 0)
        return status;
    auto_free char *safe = without_credentials(buffer_text(&complaint));
    auto_free char *reason = text_trim(safe);
    return *reason ? error_set(err, "git says: %s", reason)
                   : error_set(err, "git exited with status %d", status);
}
