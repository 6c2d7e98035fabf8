/* The script caste: runs inline code and keeps its output. The supervisor collects its files. */
#include "castes/perform.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "castes/script/source.h"
#include "castes/script/transcript.h"
#include "common/file.h"
#include "common/path.h"
#include "workers/kit/commands.h"

#define OUTPUT_PATH ARTIFACTS_DIRECTORY "/output.txt"
#define OUTPUT_LIMIT_GIB 1

/* Reads "#!" as the kernel does, a program and one argument, so that /tmp may be noexec. */
static void add_shebang(const char *code, struct strings *argv)
{
    auto_free char *line = copy_span(code + 2, strcspn(code + 2, "\n"));
    auto_free char *command = text_trim(line);
    size_t length = strcspn(command, " \t");
    if (length)
        strings_adopt(argv, copy_span(command, length));
    if (command[length])
        strings_adopt(argv, text_trim(command + length));
}

static int prepare_command(const struct script_source *source, struct work *work,
                           struct strings *argv, struct error *err)
{
    /* Python puts the file's folder first on its path; with a hyphen it can shadow no module. */
    auto_free char *path = work_scratch_path(work, "inline-script", err);
    if (!path)
        return -1;
    if (file_write_text(AT_FDCWD, path, source->code) < 0)
        return error_errno(err, "cannot write the script to %s", path);
    if (source->obeys_shebang)
        add_shebang(source->code, argv);
    if (!argv->count)
        strings_add(argv, source->language->interpreter);
    strings_add(argv, path);
    return 0;
}

static void add_settings(const struct script_source *source, struct strings *settings)
{
    /* For a shell script too: a cache of any Python that it starts would come back as files. */
    strings_add(settings, "PYTHONUNBUFFERED=1");
    strings_add(settings, "PYTHONDONTWRITEBYTECODE=1");
    if (!source->language->python)
        return;
    auto_free char *here = path_absolute(".");
    const char *granted = getenv("PYTHONPATH");
    strings_adopt(settings, granted && *granted ? format("PYTHONPATH=%s:%s", here, granted)
                                                : format("PYTHONPATH=%s", here));
}

static int run(const struct script_source *source, struct transcript *transcript, struct work *work,
               struct ending *ending, struct error *err)
{
    auto_strings struct strings argv = {0};
    auto_strings struct strings settings = {0};
    if (prepare_command(source, work, &argv, err) < 0)
        return -1;
    add_settings(source, &settings);
    struct launch launch = {
        .argv = argv.items,
        .settings = &settings,
        .one_stream = true,
        .listener = transcript_add,
        .context = transcript,
    };
    if (work_run(work, "script", &launch, ending, err) == 0)
        return 0;
    work_verified(work, OUTCOME_UNAVAILABLE, ending->errors, NULL);
    return -1;
}

/* The summary also owns up to whatever was not run or not kept. */
static char *describe(const struct script_source *source, const struct transcript *transcript,
                      const struct ending *ending)
{
    auto_free char *ended = ending_text(ending, "the script");
    struct buffer summary = {0};
    buffer_add_text(&summary, ended);
    if (source->described_lines)
        buffer_format(&summary, " (not run: %zu line%s of description above Code:)",
                      source->described_lines, plural(source->described_lines));
    if (transcript->cut)
        buffer_format(&summary, " (%s is cut at %d GiB)", OUTPUT_PATH, OUTPUT_LIMIT_GIB);
    return buffer_take(&summary);
}

int script_perform(struct work *work, struct error *err)
{
    cleanup(script_source_free) struct script_source source = {0};
    cleanup(transcript_close) struct transcript transcript = {0};
    auto_ending struct ending ending = {0};
    if (script_source_parse(work->task->instructions, &source, err) < 0 ||
        transcript_open(&transcript, work->top_fd, OUTPUT_PATH, OUTPUT_LIMIT_GIB * GIB, err) < 0 ||
        run(&source, &transcript, work, &ending, err) < 0 ||
        work_attach(work, &transcript.file, err) < 0)
        return -1;

    auto_free char *summary = describe(&source, &transcript, &ending);
    if (transcript.failure.cause)
        return error_set(err, "%s; %s", transcript.failure.cause, summary);
    work_verified(work, ending.status == 0 ? OUTCOME_PASSED : OUTCOME_FAILED, summary, NULL);
    if (ending.status != 0)
        return error_set(err, "%s", summary);
    work_summarise(work, "%s", summary);
    return 0;
}
