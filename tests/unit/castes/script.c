#include <fcntl.h>

#include "castes/script/source.h"
#include "castes/script/transcript.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(script_source);
SCRATCH_SUITE(script_transcript);

/* "INTERPRETER: CODE", or "refused: WHY". */
static const char *reading(const char *instructions)
{
    cleanup(script_source_free) struct script_source source = {0};
    auto_error struct error err = {0};
    if (script_source_parse(instructions, &source, &err) < 0) {
        cr_assert(err.usage && err.fix);
        return scratch_text("refused: %s", err.cause);
    }
    return scratch_text("%s: %s", source.obeys_shebang ? "own" : source.language->interpreter,
                        source.code);
}

Test(script_source, reads_markers_as_people_type_them)
{
    const char *forms[] = {
        "Language: shell\nCode:\nls\n",
        "\uFEFF\r\n LANGUAGE :  Sh \r\n\r\n code : \r\nls\r\n",
        "Language:\u00a0shell\rCode:\rls\r",
        "language:shell\nCode: ls\n",
        "Language: shell\nls\n",
        "    Language: shell\n    Code:\n    ls\n",
        "List the files (all of them).\nLanguage: shell\nCode:\nls\n",
        "Language: shell\nCode:\n```\nls\n```\n",
        "```text\nLanguage: shell\nCode:\nls\n```",
        "~~~sh\nls\n~~~",
        "Language:\nshell\nCode:\nls\n",
        "Language:\r\n\r\n- shell\r\nls\r\n",
        "**Language:** `shell`.\n**Code**:\nls\n",
    };
    for (size_t i = 0; i < LENGTH(forms); i++)
        expect_text(reading(forms[i]), "/bin/sh: ls\n");
}

Test(script_source, chooses_the_interpreter)
{
    expect_text(reading("print(1)"), "python3: print(1)");
    expect_text(reading("Language: bash\nls"), "bash: ls");
    expect_text(reading("Language: sh\nCode:\n\n#!/bin/zsh"), "own: #!/bin/zsh");
    expect_text(reading("```perl\n#!/bin/perl\n```"), "own: #!/bin/perl\n");
    expect_text(reading("Language: py\n#!/bin/python2"), "python3: #!/bin/python2");
}

Test(script_source, keeps_code_that_only_looks_like_a_marker)
{
    const char *programs[] = {
        "code: int = 3\nprint(code)",
        "import sys\ncode: int = 3\nsys.exit(code)",
        "class Reply:\n    code: int\n    language: str\n",
        "table = {\n    code: f(code)\n    for code in codes}",
        "text = '''\nLanguage: shell\nCode:\n'''",
    };
    for (size_t i = 0; i < LENGTH(programs); i++)
        expect_text(reading(programs[i]), scratch_text("python3: %s", programs[i]));
    expect_text(reading("Language: sh\ncat <<E\nCode:\nE"), "/bin/sh: cat <<E\nCode:\nE");
}

Test(script_source, takes_everything_after_the_first_marker)
{
    expect_text(reading("Code: a\nCode:\nLanguage: b"), "python3: a\nCode:\nLanguage: b");
}

Test(script_source, refuses_to_drop_what_looks_like_code)
{
    expect_has(reading("x = 1\nCode:\nprint(x)"), "refused: line 2");
    expect_has(reading("code: int\nCode:\nprint(1)"), "refused: line 2");
}

Test(script_source, refuses_an_unclear_language_or_no_code)
{
    expect_has(reading("Language: ruby\nCode: 1"), "\"ruby\"");
    expect_has(reading("```js\n1\n```"), "\"js\"");
    expect_has(reading("Language: sh\nLanguage: py\nCode: 1"), "on lines 1 and 2");
    expect_has(reading("\nLanguage: sh, py\nls"), "line 2 of the instructions: the script's");
    expect_has(reading("Language:\nCode:\nls"), "line 1 of the instructions: the script's");
    expect_has(reading(" \n"), "no code");
    expect_has(reading("Language: sh\nCode:\n```\n```"), "no code");
}

Test(script_transcript, stops_at_its_limit_and_says_so)
{
    cleanup(transcript_close) struct transcript transcript = {0};
    auto_error struct error err = {0};
    cr_assert_eq(transcript_open(&transcript, AT_FDCWD, "kept/output", 100, &err), 0);
    for (int i = 0; i < 50; i++)
        transcript_add(&transcript, "0123456", 7);
    cr_assert(transcript.cut);
    expect_text(sh_ok("wc -c < kept/output"), "100");
    expect_has(sh_ok("tail -1 kept/output"), "the output is cut");
}
