/* Git URLs, web addresses, and lists of links. */
#include "castes/researcher/inquiry.h"
#include "runner/workspace/repository/url.h"
#include "tests/fuzz/input.h"

static void check_address(const struct url *url)
{
    auto_error struct error err = {0};
    cleanup(url_free) struct url again = {0};
    for (const char *at = url->text; *at; at++)
        assert(*at > ' ' && *at < 0x7f && !strchr("\"<>#", *at));
    assert(url_parse(url->text, &again, &err) == 0 && !again.had_credentials);
    assert(text_is(again.host, url->host) && again.port == url->port);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_input struct input input = input_split(bytes, length);
    auto_error struct error err = {0};
    const char *text = input.text[0];
    url_recognise(text);
    auto_free char *remote = url_accept(text, &err);
    if (accepted(remote, &err))
        assert(*remote != '-' && !strpbrk(remote, "\r\n") && !text_starts(remote, "ext::"));
    auto_free char *message = format("%s https://user:\x01\x02@host/ %s", text, input.text[1]);
    auto_free char *hidden = url_hide_credentials(message);
    assert(memchr(bytes, 1, length) || !strchr(hidden, 1));

    cleanup(url_free) struct url url = {0};
    cleanup(inquiry_free) struct inquiry inquiry = {0};
    if (accepted(url_parse(text, &url, &err) == 0, &err))
        check_address(&url);
    if (!accepted(inquiry_parse(text, &inquiry, &err) == 0, &err))
        return 0;
    assert(inquiry.urls.count <= SOURCES_LIMIT && !strchr(inquiry.question, '\n'));
    array_each (listed, &inquiry.urls)
        check_address(listed);
    return 0;
}
