#include "runner/workspace/change/trees.h"

#include <string.h>

#include "runner/workspace/git/fields.h"

struct objects objects_of(const struct snapshot *snapshot, const char *more)
{
    return (struct objects){snapshot->inspector, &snapshot->objects, more};
}

void objects_describe(struct objects objects, struct inspection *inspection,
                      struct message *request)
{
    auto_strings struct strings directories = {0};
    if (objects.more)
        strings_add(&directories, objects.more);
    strings_add_all(&directories, objects.directories);
    inspection->inspector = objects.inspector;
    strings_add_all(&inspection->reads, &directories);
    message_put_strings(request, &directories);
}

int tree_follow(struct objects objects, const git_oid *tree, const char *path,
                struct tree_stop *stop, struct error *err)
{
    auto_inspection struct inspection inspection = {.operation = "follow_path"};
    auto_message struct message request = {0};
    auto_message struct message answer = {0};
    objects_describe(objects, &inspection, &request);
    message_put_id(&request, tree);
    message_put_text(&request, path);
    if (inspect(&inspection, &request, &answer, err) < 0)
        return -1;
    stop->length = (size_t)message_take_number(&answer, 0, (int64_t)strlen(path));
    stop->mode = (git_filemode_t)message_take_number(&answer, 0, GIT_FILEMODE_COMMIT);
    return message_finish(&answer, err);
}

static int refuse(const struct repository *repository, const git_oid *commit, const char *part,
                  git_filemode_t mode, struct error *err)
{
    struct id_text id = git_id_text(commit);
    if (!mode) {
        error_usage(err, "the commit %.12s of %s has no directory %s", id.hex, repository->path,
                    repository->subdirectory);
        return error_fix(err, "commit it, or name a commit that has it with --ref; to make it a "
                              "repository of its own, run git init there");
    }
    error_usage(err, "in the commit %.12s of %s, %s is %s", id.hex, repository->path, part,
                mode == GIT_FILEMODE_LINK     ? "a symbolic link"
                : mode == GIT_FILEMODE_COMMIT ? "a submodule"
                                              : "a file");
    return error_fix(err, mode == GIT_FILEMODE_COMMIT
                              ? "name a checkout of it: git submodule update --init"
                              : "name a real directory, or another commit with --ref");
}

int tree_check_subdirectory(struct objects objects, const struct repository *repository,
                            const git_oid *commit, const git_oid *tree, struct error *err)
{
    struct tree_stop stop;
    if (!*repository->subdirectory)
        return 0;
    if (tree_follow(objects, tree, repository->subdirectory, &stop, err) < 0)
        return error_context(err, "cannot look for %s", repository->name);
    auto_free char *part = copy_span(repository->subdirectory, stop.length);
    return stop.mode == GIT_FILEMODE_TREE ? 0 : refuse(repository, commit, part, stop.mode, err);
}

int trees_only_bump_versions(struct objects objects, const git_oid *old, const git_oid *new,
                             const struct strings *paths, struct error *err)
{
    auto_inspection struct inspection inspection = {.operation = "only_bumps"};
    auto_message struct message request = {0};
    auto_message struct message answer = {0};
    objects_describe(objects, &inspection, &request);
    message_put_id(&request, old);
    message_put_id(&request, new);
    message_put_strings(&request, paths);
    if (inspect(&inspection, &request, &answer, err) < 0)
        return -1;
    bool only_bumps = message_take_flag(&answer);
    return message_finish(&answer, err) < 0 ? -1 : only_bumps;
}

int tree_setup_inputs(struct objects objects, const git_oid *tree, const struct input_rules *rules,
                      struct setup_inputs *inputs, struct error *err)
{
    auto_inspection struct inspection inspection = {.operation = "setup_inputs"};
    auto_message struct message request = {0};
    auto_message struct message answer = {0};
    objects_describe(objects, &inspection, &request);
    message_put_id(&request, tree);
    message_put_strings(&request, rules->patterns);
    message_put_strings(&request, rules->named);
    message_put_text(&request, rules->directory);
    if (inspect(&inspection, &request, &answer, err) < 0)
        return -1;
    message_take_strings(&answer, TREE_MOST_ENTRIES, &inputs->entries);
    strings_each (entry, &inputs->entries)
        message_require(&answer, strchr(entry, ' '));
    strings_sort(&inputs->entries);
    size_t length;
    const char *bytes = message_take_bytes(&answer, &length);
    inputs->ignores = digest_bytes(bytes, length);
    return message_finish(&answer, err);
}

void setup_inputs_free(struct setup_inputs *inputs)
{
    strings_free(&inputs->entries);
}

int trees_fit(struct objects objects, const git_oid *old, const git_oid *new,
              const struct buffer *trace, const struct strings *excused, struct fit *fit,
              struct error *err)
{
    auto_inspection struct inspection inspection = {.operation = "fit"};
    auto_message struct message request = {0};
    auto_message struct message answer = {0};
    objects_describe(objects, &inspection, &request);
    message_put_id(&request, old);
    message_put_id(&request, new);
    message_put_bytes(&request, buffer_text(trace), trace->length);
    message_put_strings(&request, excused);
    if (inspect(&inspection, &request, &answer, err) < 0)
        return -1;
    fit->until = message_take_number(&answer, 0, TRACE_NEVER);
    replace_text(&fit->path, copy_or_null(message_take_text_or_null(&answer)));
    return message_finish(&answer, err);
}

int trace_find_run(struct inspector *inspector, const struct buffer *trace,
                   const struct strings *paths, struct strings *run, struct error *err)
{
    auto_inspection struct inspection inspection = {inspector, .operation = "find_run"};
    auto_message struct message request = {0};
    auto_message struct message answer = {0};
    message_put_bytes(&request, buffer_text(trace), trace->length);
    message_put_strings(&request, paths);
    if (inspect(&inspection, &request, &answer, err) < 0)
        return -1;
    bool incomplete = message_take_flag(&answer);
    strings_each (path, paths) {
        if (message_take_flag(&answer))
            strings_add(run, path);
    }
    return message_finish(&answer, err) < 0 ? -1 : !incomplete;
}
