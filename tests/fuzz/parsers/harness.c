/* A file that may be harness or hold tests: its path, both sides, and then the pin. */
#include "common/formats/sections.h"
#include "common/path.h"
#include "policy/risk/context.h"
#include "tests/fuzz/input.h"

/* A tree of one file. */
struct lone_file {
    const char *path;
    const struct buffer *content;
};

static unsigned mode_of(void *context, const char *path)
{
    const char *rest = path_within(((struct lone_file *)context)->path, path);
    return !rest ? 0 : *rest ? 0040000 : 0100644;
}

static bool read_file(void *context, const char *path, struct buffer *content)
{
    const struct lone_file *file = context;
    if (text_is(path, file->path))
        buffer_add(content, file->content->data, file->content->length);
    return text_is(path, file->path);
}

static void list_folder(void *context, const char *folder, enum listing listing,
                        struct strings *names)
{
    const struct lone_file *file = context;
    const char *rest = *folder ? path_within(file->path, folder) : file->path;
    if (rest && *rest && listing == LIST_ALL)
        strings_adopt(names, copy_span(rest, strcspn(rest, "/")));
}

/* A file spliced with itself loses nothing, in whatever format it is read. */
static void splice_with_itself(enum section_format format, const struct buffer *text)
{
    auto_sections struct sections file = {0};
    auto_buffer struct buffer spliced = {0};
    if (!sections_read(&file, format, text->data, text->length))
        return;
    sections_splice(&file, &file, &spliced);
    assert(format == SECTIONS_JSON || spliced.length >= file.text.length);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_input struct input input = input_split(bytes, length);
    auto_free char *tidy = path_tidy(input.text[0]);
    auto_strings struct strings changed = {0}, none = {0};
    strings_add(&changed, !*tidy || strchr("./", *tidy) ? "Makefile" : tidy);
    struct lone_file old = {changed.items[0], &input.parts[1]}, new = {old.path, &input.parts[2]};
    const struct harness_question question = {{&old, mode_of, read_file, list_folder},
                                              {&new, mode_of, read_file, list_folder},
                                              &changed,
                                              {input.text[3], ""},
                                              &none,
                                              &none};
    auto_divisions struct divisions divisions = {0};
    harness_divide(&question, &divisions);
    const struct division *division = &divisions.items[0];
    assert(division->tests || division->harness || division->source);
    assert(division->tests || division->harness || division->old_tests.from == VERSION_OF_SOURCE);

    auto_free struct risk_context *contexts = risk_contexts(&question, &none);
    const struct change change = {
        old.path,           0100644, 0100644, input.text[1], old.content->length, input.text[2],
        new.content->length};
    find_conflict_markers(&question, &change, contexts);
    for (enum section_format format = SECTIONS_JSON; format <= SECTIONS_PYTHON; format++)
        splice_with_itself(format, old.content);
    return 0;
}
