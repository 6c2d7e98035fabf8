#include "policy/inbox.h"

#include <string.h>

#include "tests/support/shell.h"

#define GOOD "{'kind': 'note', 'id': 'a', 'content': 'fine'}"
#define TOKEN "ghp_Example0123456789"

SCRATCH_SUITE(inbox);

/* The inbox, or the error. JSON has ' for " both ways. */
static const char *read_inbox(const char *json)
{
    auto_buffer struct buffer text = {0};
    auto_error struct error err = {0};
    for (; *json; json++)
        buffer_add_byte(&text, (char)(*json == '\'' ? '"' : *json));
    auto_json cJSON *inbox = inbox_parse("in.json", &text, &err);
    auto_free char *said = inbox ? json_pack(inbox) : error_text(&err);
    for (char *at = said; (at = strchr(at, '"'));)
        *at = '\'';
    return scratch_text("%s", said);
}

Test(inbox, reads_a_file_as_people_write_it)
{
    expect_text(read_inbox("\xef\xbb\xbf{\r\n'title': [1], 'items': [\r\n"
                           "{'kind': ' Task', 'id': 7, 'content': ' a\\r\\nb ', 'by': 'me'}]}\r\n"),
                "{'items':[{'kind':'task','id':'7','content':'a\\nb'}],'held_back':[]}");
}

Test(inbox, a_fault_names_its_file_line_and_cause)
{
    const char *const cases[][2] = {
        {"", "in.json: invalid JSON at line 1"},
        {"{'items': [\n" GOOD ",\n]}", "in.json: invalid JSON at line 3"},
        {"\xff\xfe{", "in.json, line 1: the file is not UTF-8 text"},
        {"{'items':\n'caf\xe9'}", "in.json, line 2: the file is not UTF-8 text"},
        {"\n[" GOOD "]", "in.json, line 2: 'items' must be a list"},
        {"{'a': 1,\n'items': {}}", "in.json, line 2: 'items' must be a list"},
        {"{'items': [" GOOD ",\n'text']}", "line 2: item 2: 'items' must be a list of objects"},
        {"{'items': [{'id': 'a',\r\n\r\n'kind': 'memo'}]}", "line 3: item 1: 'kind' must be"},
        {"{'items': [\n{'kind': 'note',\n'content': 'a'}]}", "line 2: item 1: 'id' must be"},
        {"{'items': [{'kind': 'note',\n'id': 1.5}]}", "line 2: item 1: 'id' must be"},
        {"{'items': [{'kind': 'note', 'id': 1,\n'content': 2}]}", "line 2: item 1: 'content' must"},
        {"{'items': [{'kind': 'note', 'id': 1,\n'content': ' '}]}",
         "line 2: item 1: 'content': the text is empty"},
        {scratch_text("{'items': [{'kind': 'note', 'id': 1, 'content': '%04097d'}]}", 0),
         "4097 bytes, and the limit is 4096"},
        {"{'items': [\n" GOOD ",\n" GOOD "]}",
         "line 3: item 2 has the same kind and id as the item at line 2"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        expect_has(read_inbox(cases[i][0]), cases[i][1]);
}

Test(inbox, refuses_one_item_too_many)
{
    auto_buffer struct buffer items = {0};
    for (int i = 1; i < INBOX_MOST_ITEMS; i++)
        buffer_format(&items, "{'kind': 'task', 'id': %d, 'content': 'a'},\n", i);
    expect_has(read_inbox(scratch_text("{'items': [%s" GOOD "]}", items.data)), "'fine'");
    expect_has(read_inbox(scratch_text("{'items': [%s" GOOD ",\n{}]}", items.data)),
               "line 10001: there are more than 10000 items");
}

Test(inbox, never_repeats_a_credential)
{
    expect_text(read_inbox("{'items': [{'kind': 'note', 'id': 'a', 'content': '" TOKEN "'},"
                           "{'kind': 'note', 'id': '" TOKEN "', 'content': 'b'}]}"),
                "{'items':[],'held_back':[{'id':'a','reason':'a GitHub token'},"
                "{'id':'item 2','reason':'a GitHub token'}]}");
    static const char *const faulty[] = {
        "{'items': [{'kind': '" TOKEN "'}]}",
        "{'items': [" TOKEN "]}",
        "{'items': ['" TOKEN "\n']}",
    };
    for (size_t i = 0; i < LENGTH(faulty); i++) {
        expect_has(read_inbox(faulty[i]), "in.json");
        expect_lacks(read_inbox(faulty[i]), "ghp_");
    }
}
