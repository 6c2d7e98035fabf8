#include "common/formats/test_cases.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"

#define BLANK " \t\r"
#define WORD_BYTES "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* clang-format off */
/* Lines that start a test which is named by a function, */
static const char *const functions[] = {
    "def test*", "async def test*", "func Test*(*", "func Example*(*", "func Fuzz*(*", "func (*) Test*",
    "func test*(*", "function test*", "public function test*", "void test*(*)", "void test*(*{*",
    "static void test*(*)", "static void test*(*{*", "public void test*(*", "test_*() {*", "test_*()",
    NULL,
};

/* by a call's first arguments, */
static const char *const calls[] = {
    "it[( ][\"'`]*", "test[( ][\"'`]*", "it(", "test(", "it.*(*", "test.[ceoft]*(*", "test.skip*(*",
    "xit[( ]*", "xtest(*", "fit[( ]*", "await t.test(*", "t.test(*", "t.Run(\"*", "@test *",
    "TEST(*", "TEST_[FP](*", "TEST_CASE(*", "Test(*", "START_TEST(*",
    NULL,
};

/* or by the function that follows. */
static const char *const annotations[] = {
    "#?test]*", "#?*::test[](]*", "#?rstest*", "#?test_case(*", "@Test", "@Test[( ]*",
    "@ParameterizedTest*", "@RepeatedTest*", "?Fact]*", "?Theory]*", "?Test]*", "?TestMethod]*",
    NULL,
};

static const char *const skip_marks[] = {
    "mark.skip", "mark.xfail", "pytest.skip(", "pytest.xfail(", "unittest.skip", "@skip", "skipTest(",
    "SkipTest", "expectedFailure", "__test__ = False", "it.skip", "test.skip", "describe.skip",
    "it.todo", "test.todo", "it.failing", "test.failing", "test.fails", "this.skip(", "t.skip(",
    "skip: true", "todo: true", "xdescribe", "t.Skip", "go:build ignore", "#[ignore", "cfg(any())",
    "@Disabled", "@Ignore", "DISABLED_", "GTEST_SKIP", "#if 0", ".disabled = true",
    NULL,
};

static const char *const parameter_marks[] = {
    "parametrize", "parameterized", "Parameterized", "subTest", ".each", "forEach", "range ", "for ",
    "for(", "#[case", "test_case", "InlineData", "TEST_P(",
    NULL,
};
/* clang-format on */

static bool matches(const char *line, const char *const *patterns)
{
    for (line += strspn(line, BLANK); *patterns; patterns++) {
        if ((**patterns == '?' || **patterns == *line) && fnmatch(*patterns, line, 0) == 0)
            return true;
    }
    return false;
}

static size_t count_marks(const char *text, const char *const *marks)
{
    size_t count = 0;
    for (; *marks; marks++) {
        for (const char *at = text; (at = strstr(at, *marks)); at++)
            count++;
    }
    return count;
}

/* Leaves out comments, and the lines of long strings, in which a test does not run. */
static void list_code(const char *text, struct strings *code)
{
    auto_strings struct strings lines = {0};
    const char *closer = NULL;
    strings_split(&lines, text, '\n');
    strings_each (line, &lines) {
        const char *first = line + strspn(line, BLANK);
        if (closer) {
            closer = strstr(line, closer) ? NULL : closer;
            continue;
        }
        if (matches(first, LIST("/[*]*")))
            closer = strstr(first, "*/") ? NULL : "*/";
        else if (*first && !matches(first, LIST("# *", "#def *", "// *", "//[!g]*")))
            strings_adopt(code, copy_span(line, strcspn(line, "\r")));
        for (const char *const *quote = LIST("\"\"\"", "'''"); *quote && !closer; quote++)
            closer =
                count_marks(line, LIST(*quote)) == 1 ? (**quote == '"' ? "\"\"\"" : "'''") : NULL;
    }
}

static char *function_name(const char *line)
{
    const char *end = line + strcspn(line, "(");
    if (text_starts(line, "func (") && strchr(end + 1, '('))
        end = strchr(end + 1, '(');
    while (end > line && end[-1] == ' ')
        end--;
    const char *start = end;
    while (start > line && strchr(WORD_BYTES, start[-1]))
        start--;
    return copy_span(start, (size_t)(end - start));
}

static char *call_name(const char *line, const char *next)
{
    line = text_ends(line, "(") && next ? next : line;
    const char *quote = strpbrk(line, "\"'`"), *start = quote ? quote : strchrnul(line, '(');
    const char *end = *start ? strchrnul(++start, quote ? *quote : ')') : start;
    return copy_span(start, (size_t)(end - start));
}

/* The end of the lines that are indented beneath one, or that close it. */
static size_t body_end(const struct strings *code, size_t header)
{
    const size_t depth = strspn(code->items[header], BLANK);
    size_t end = header + 1;
    for (; end < code->count; end++) {
        const char *line = code->items[end];
        size_t indent = strspn(line, BLANK);
        if (indent < depth || (indent == depth && !strchr("{})]", line[indent])))
            break;
    }
    return end;
}

static void add_case(struct test_cases *cases, char *name, const struct strings *code, size_t start,
                     size_t header)
{
    struct test_case *test = array_add(cases);
    auto_buffer struct buffer text = {0};
    for (size_t i = start, end = body_end(code, header); i < end; i++) {
        const char *line = code->items[i], *named = i == header ? strstr(line, name) : NULL;
        buffer_format(&text, "%.*s%s\n", named ? (int)(named - line) : 0, line,
                      named ? named + strlen(name) : line);
    }
    test->name = name;
    test->skips = count_marks(buffer_text(&text), skip_marks) +
                  matches(code->items[header], LIST("xit*", "xtest*"));
    test->parametrised = count_marks(buffer_text(&text), parameter_marks);
    for (const char *at = buffer_text(&text); *(at += strcspn(at, WORD_BYTES));
         at += strspn(at, WORD_BYTES))
        strings_adopt(&test->words, copy_span(at, strspn(at, WORD_BYTES)));
    strings_sort(&test->words);
}

void test_cases_read(const char *text, struct test_cases *cases)
{
    auto_strings struct strings code = {0};
    size_t start = 0, covered = 0; /* of the decorators so far; and the end of the last test */
    bool annotated = false;
    list_code(text, &code);
    for (size_t i = 0; i < code.count; i++) {
        const char *line = code.items[i];
        bool is_call = matches(line, calls);
        bool decorates = !is_call && matches(line, LIST("@*", "#[[]*", "?[A-Z]*]"));
        annotated |= matches(line, annotations);
        cases->skips +=
            count_marks(line, LIST("it.only", "test.only", "describe.only", "fdescribe("));
        if (decorates && !(annotated && count_marks(line, LIST("fn ", "void ")))) {
            i = body_end(&code, i) - 1;
            continue;
        }
        if (is_call || annotated || matches(line, functions)) {
            add_case(cases, is_call ? call_name(line, code.items[i + 1]) : function_name(line),
                     &code, start, i);
            covered = body_end(&code, i) > covered ? body_end(&code, i) : covered;
        }
        for (; start <= i; start++)
            cases->skips += start >= covered ? count_marks(code.items[start], skip_marks) : 0;
        annotated = false;
    }
}

void test_cases_free(struct test_cases *cases)
{
    array_each (test, cases) {
        free(test->name);
        strings_free(&test->words);
    }
    free(cases->items);
    *cases = (struct test_cases){0};
}
