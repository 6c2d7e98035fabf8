/* Instructions, as each caste that has markers reads them. */
#include <string.h>

#include "castes/document/phrases.h"
#include "castes/researcher/inquiry.h"
#include "castes/script/source.h"
#include "common/pasted.h"
#include "common/utf8.h"
#include "tests/fuzz/fuzz.h"

static bool is_one_line(const char *text)
{
    size_t length = strlen(text);
    return length && !strchr(text, '\n') && utf8_valid_length(text, length) == length;
}

static void check_items(const struct marker_list *list, const char *text)
{
    size_t lines = 1;
    for (const char *at = text; *at; at++)
        lines += *at == '\n';
    array_each (line, list) {
        assert(is_one_line(line->text) && line->number >= 1 && line->number <= lines);
        cleanup(list_item_free) struct list_item item = {0};
        for (const char *at = line->text; list_item_next(&at, ",; ", &item);)
            assert(strstr(line->text, item.text));
    }
}

static void read_as_document(const char *instructions)
{
    auto_free char *text = pasted_plain(instructions);
    struct marker_list lists[] = {{.names = {"Files", "File"}},
                                  {.names = {"Must include"}, .of_phrases = true}};
    auto_strings struct strings phrases = {0};
    auto_strings struct strings missing = {0};
    auto_error struct error err = {0};
    if (marker_lists_read(text, lists, LENGTH(lists), &err) < 0 ||
        phrases_read(&lists[1], &phrases, &err) < 0)
        assert(err.usage);
    check_items(&lists[0], text);
    /* A draft that quotes every phrase passes. */
    auto_free char *draft = strings_join(&phrases, "\n");
    phrases_missing(&phrases, draft, &missing);
    assert(!missing.count);
    strings_each (phrase, &phrases)
        assert(is_one_line(phrase));
    for (size_t i = 0; i < LENGTH(lists); i++)
        marker_list_free(&lists[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_free char *instructions = utf8_repair((const char *)bytes, length);
    read_as_document(instructions);

    cleanup(script_source_free) struct script_source source = {0};
    auto_error struct error no_script = {0};
    if (script_source_parse(instructions, &source, &no_script) == 0)
        assert(source.language && *source.code);
    else
        assert(no_script.usage);

    cleanup(inquiry_free) struct inquiry inquiry = {0};
    auto_error struct error no_inquiry = {0};
    if (inquiry_parse(instructions, &inquiry, &no_inquiry) == 0)
        assert(is_one_line(inquiry.question) && inquiry.urls.count <= SOURCES_LIMIT);
    else
        assert(no_inquiry.usage);
    return 0;
}
