#include "common/formats/git/convert.h"

#include <fcntl.h>
#include <string.h>

#include "common/display.h"
#include "common/file.h"
#include "common/formats/git/attributes.h"
#include "tests/support/shell.h"
#include "tests/unit/common/formats/git/dice.h"

#define FILES 400
#define SIXTY_FOUR "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

SCRATCH_SUITE(convert);

/* Its buffers own their bytes. */
struct sample {
    const char *path;
    const char *attributes;
    struct buffer indexed; /* the blob that the path has at first */
    struct buffer edited;  /* the file that is then added */
};

static void sample_free(struct sample *sample)
{
    buffer_free(&sample->indexed);
    buffer_free(&sample->edited);
}

/* The texts in it live as long as the test. */
static struct conversion conversion_for(const char *attributes)
{
    const char *text = scratch_text("* %s", attributes);
    cleanup(attributes_free) struct attribute_file *file =
        attributes_parse("", text, strlen(text), NULL);
    struct conversion conversion = attributes_lookup(file, "a");
    conversion.encoding = conversion.encoding ? scratch_text("%s", conversion.encoding) : NULL;
    return conversion;
}

static const char *shown(const struct buffer *bytes)
{
    auto_buffer struct buffer text = {0};
    display_escape(&text, buffer_text(bytes), bytes->length);
    return scratch_text("%s", buffer_text(&text));
}

static void expect_file(const char *directory, const struct sample *sample,
                        const struct buffer *given, const struct buffer *ours)
{
    auto_buffer struct buffer theirs = {0};
    const char *path = scratch_text("%s/%s", directory, sample->path);
    cr_assert_eq(file_read(AT_FDCWD, path, MIB, &theirs), 0);
    if (theirs.length != ours->length ||
        memcmp(buffer_text(&theirs), buffer_text(ours), ours->length) != 0)
        cr_assert_fail("%s with %s\ngiven: %s\ngit:   %s\nours:  %s", path, sample->attributes,
                       shown(given), shown(&theirs), shown(ours));
}

/* Leaves what git checks out in "out", and the blobs that it stores for the edits in "blobs".
 * Appends the ids of the first blobs, in the order of their paths. */
static void run_git(const struct sample *samples, size_t count, struct strings *ids)
{
    auto_buffer struct buffer attributes = {0};
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        put_bytes(scratch_text("first/%s", sample->path), buffer_text(&sample->indexed),
                  sample->indexed.length);
        put_bytes(scratch_text("second/%s", sample->path), buffer_text(&sample->edited),
                  sample->edited.length);
        buffer_format(&attributes, "%s %s\n", sample->path, sample->attributes);
    }
    sh_ok("git init -q && git --work-tree=first add -A");
    strings_split(ids, sh_ok("git ls-files -s | cut -d ' ' -f 2"), '\n');
    put(".git/info/attributes", attributes.data);
    /* The old date makes git look at a file even if it has the size that the index remembers. */
    sh_ok("git checkout-index -a --prefix=out/ && touch -t 200001010000 second/* &&"
          "git --work-tree=second add -A && rm .git/info/attributes &&"
          "git checkout-index -a --prefix=blobs/");
}

static void expect_git_agrees(const struct sample *samples, size_t count)
{
    auto_strings struct strings ids = {0};
    run_git(samples, count, &ids);
    cr_assert_eq(ids.count, count);
    for (size_t i = 0; i < count; i++) {
        const struct sample *sample = &samples[i];
        struct conversion conversion = conversion_for(sample->attributes);
        auto_buffer struct buffer file = {0}, blob = {0};
        auto_error struct error err = {0};
        buffer_add(&file, sample->indexed.data, sample->indexed.length);
        convert_to_file(&conversion, ids.items[i], &file);
        expect_file("out", sample, &sample->indexed, &file);
        buffer_add(&blob, sample->edited.data, sample->edited.length);
        cr_assert_eq(convert_to_blob(&conversion, &sample->indexed, &blob, &err), 0, "%s",
                     err.cause);
        expect_file("blobs", sample, &sample->edited, &blob);
    }
}

static void add_random_content(struct dice *dice, bool odd_idents, struct buffer *out)
{
    static const char *const plain[] = {
        "a",
        "\n",
        "\n",
        "\n",
        "\r\n",
        "\r\n",
        "$Id$",
        "\xc3\xa9",
        SIXTY_FOUR,
        "$Id: 12ab $ ",
        "$Id: a.c 1.1 $ ",
        "$Id: open\n",
    };
    static const char *const controls[] = {"\r", "@", "\x01", "\x1a", "\x7f", "\x1b\b\f\t", "\xff"};
    static const char *const idents[] = {"$", "$", "$Id", "$Id:", "Id", " ", "a", "\t", "\n"};
    for (size_t parts = dice_roll(dice, 4); parts > 0; parts--) {
        dice_text(dice, plain, LENGTH(plain), 5, out);
        if (!dice_roll(dice, 4))
            dice_text(dice, controls, LENGTH(controls), 1, out);
        if (odd_idents)
            dice_text(dice, idents, LENGTH(idents), 8, out);
    }
}

static struct sample random_sample(struct dice *dice, size_t number)
{
    static const char *const texts[] = {"",          "",       "text",   "-text",     "text=auto",
                                        "text=auto", "binary", "text=x", "text=input"};
    static const char *const legacy[] = {"", "", "", "crlf", "-crlf", "crlf=input", "crlf=auto"};
    static const char *const eols[] = {"", "eol=lf", "eol=crlf", "eol=crlf", "eol=CRLF", "eol"};
    static const char *const encodings[] = {"UTF-16", "utf16le",  "UTF-16BE", "UTF-16LE-BOM",
                                            "UTF-32", "UTF-32BE", "latin-1",  "CP1252"};
    const char *text = dice_pick(dice, texts), *crlf = dice_pick(dice, legacy);
    const char *eol = dice_pick(dice, eols), *ident = dice_roll(dice, 2) ? "ident" : "";
    const char *encoding = dice_roll(dice, 4) ? "UTF-8" : dice_pick(dice, encodings);
    struct sample sample = {
        .path = scratch_text("%04zu", number),
        .attributes =
            scratch_text("%s %s %s %s working-tree-encoding=%s", text, crlf, eol, ident, encoding),
    };
    /* On malformed idents, git's streaming checkout differs from its own buffered one, which an
     * encoding calls for and which we follow. */
    struct conversion encoder = {.encoding = conversion_for(sample.attributes).encoding};
    add_random_content(dice, encoder.encoding != NULL, &sample.indexed);
    do {
        buffer_resize(&sample.edited, 0);
        add_random_content(dice, true, &sample.edited);
    } while (encoder.encoding && memchr(sample.edited.data, 0xff, sample.edited.length));
    convert_to_file(&encoder, "", &sample.edited);
    return sample;
}

Test(convert, agrees_with_git_in_both_directions_on_random_files)
{
    struct dice dice = dice_new();
    auto_free struct sample *samples = allocate(FILES, sizeof(*samples));
    for (size_t i = 0; i < FILES; i++)
        samples[i] = random_sample(&dice, i);
    expect_git_agrees(samples, FILES);
    for (size_t i = 0; i < FILES; i++)
        sample_free(&samples[i]);
}

Test(convert, draws_the_line_between_text_and_binary_where_git_does)
{
    static const char *const tails[] = {"\x01", "\x1a", "\x1a\x1a", "\x01\x1a", "\x1b", "\x7f"};
    struct sample samples[2 * LENGTH(tails)];
    for (size_t i = 0; i < LENGTH(samples); i++) {
        int printable = 127 + (int)(i % 2);
        samples[i] = (struct sample){scratch_text("%02zu", i), "text=auto eol=crlf", {0}, {0}};
        buffer_format(&samples[i].indexed, "%*s\n%s", printable, "", tails[i / 2]);
        buffer_format(&samples[i].edited, "%*s\r\n%s", printable, "", tails[i / 2]);
    }
    expect_git_agrees(samples, LENGTH(samples));
    for (size_t i = 0; i < LENGTH(samples); i++)
        sample_free(&samples[i]);
}

static const char *stored(const char *attributes, const char *indexed_text, const char *text)
{
    struct conversion conversion = conversion_for(attributes);
    auto_buffer struct buffer indexed = {0}, content = {0};
    auto_error struct error err = {0};
    buffer_add_text(&indexed, indexed_text ? indexed_text : "");
    buffer_add_text(&content, text);
    if (convert_to_blob(&conversion, indexed_text ? &indexed : NULL, &content, &err) < 0)
        return scratch_text("error: %s", err.cause);
    return scratch_text("%s", content.data);
}

Test(convert, keeps_crlf_that_was_committed_only_when_guessing)
{
    expect_text(stored("text=auto", NULL, "b\r\n"), "b\n");
    expect_text(stored("text=auto", "a\r\n", "b\r\n"), "b\r\n");
    expect_text(stored("text", "a\r\n", "b\r\n"), "b\n");
}

Test(convert, refuses_the_encoded_files_that_git_refuses)
{
    static const char *const cases[][3] = {
        {"=UTF-16", "ab", "needs a byte-order mark"},
        {"=utf32", "\xff\xfe--", "needs a byte-order mark"},
        {"=UTF-16LE", "\xfe\xff--", "allows no byte-order mark"},
        {"=UTF-16LE", "odd", "cannot convert"},
        {"=UTF-16BE-BOM", "\xfe\xff--", "cannot convert"},
        {"=no-such-encoding", "a", "cannot convert"},
        {"=ASCII", "\xff", "cannot convert"},
        {"", "", "names no encoding"},
    };
    sh_ok("git init -q");
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *attribute = scratch_text("working-tree-encoding%s", cases[i][0]);
        put(".gitattributes", scratch_text("a %s", attribute));
        put("a", cases[i][1]);
        cr_assert_neq(sh("git add a").status, 0, "%s", attribute);
        expect_has(stored(attribute, NULL, cases[i][1]), cases[i][2]);
    }
}

Test(convert, refuses_an_encoding_that_would_swell_the_file)
{
    /* This byte is a ligature of four Tamil characters, of three bytes each. */
    expect_has(stored("working-tree-encoding=TSCII", NULL, "\x82\x82\x82\x82"), "cannot convert");
}
