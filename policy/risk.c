#include "policy/risk.h"

#include <stdlib.h>
#include <string.h>

#include "common/contract/inputs.h"
#include "common/formats/git/lfs_pointer.h"
#include "common/path.h"
#include "common/utf8.h"
#include "policy/risk_path.h"

#define MODE_EXECUTABLE 0100755
#define MODE_SYMLINK 0120000
#define MODE_SUBMODULE 0160000
/* How far git looks for a NUL before it shows a file as text. */
#define BINARY_WINDOW 8000
/* In UTF-8, every bidirectional control starts with this byte. */
#define BIDI_LEAD 0xe2

/* clang-format off */
#define FLAGS(FLAG) \
    FLAG(CI_CONFIG, "ci_config", "changes what CI runs, or who must review") \
    FLAG(HOOKS, "hooks", "changes what git, an editor or an agent runs or obeys unasked") \
    FLAG(POLICY_FILE, RISK_POLICY_FILE, POLICY_FILE_MEANING) \
    FLAG(GIT_ATTRIBUTES, "git_attributes", "changes how git stores, converts and shows files") \
    FLAG(GIT_MODULES, "git_modules", "changes where submodules come from") \
    FLAG(NEW_SYMLINK, "new_symlink", "adds or retargets a symbolic link") \
    FLAG(NEW_EXECUTABLE, "new_executable", "adds an executable, or makes a file one") \
    FLAG(BINARY, "binary", "adds or changes a file that a diff cannot show") \
    FLAG(TEST_DELETED, "test_deleted", "deletes a test, or switches one off") \
    FLAG(TEST_CHANGED, "test_changed", "changes an existing test, or how tests are run") \
    FLAG(PIN_FILE, "pin_file", "changes tests or harness that the verification command uses") \
    FLAG(CONFLICT_MARKERS, "conflict_markers", "adds the markers of a merge conflict") \
    FLAG(BIDI_CONTROL, "bidi_control", "has characters that reorder the text a reader sees") \
    FLAG(CLAIM_MISMATCH, "claim_mismatch", "the worker's list of changed files is wrong about it")
/* clang-format on */

#define AS_CONSTANT(constant, name, meaning) constant,
#define AS_KIND(constant, name, meaning) {name, meaning},
#define AS_NAME(constant, name, meaning) name,

enum flag {
    FLAGS(AS_CONSTANT) FLAG_COUNT
};

const struct risk_kind risk_kinds[FLAG_COUNT + 1] = {FLAGS(AS_KIND)};

/* clang-format off */
const char *const risk_flag_names[] = {
    FLAGS(AS_NAME)
    /* The supervisor and the castes raise these. */
    RISK_SECRET_LEAK, "more_worker_flags", "major_bump", RISK_DO_NOT_SHIP, RISK_REVIEW_INCOMPLETE,
    RISK_SETUP_SCRIPT, NULL,
};
/* clang-format on */

const char *const risk_flags_held[] = {RISK_SECRET_LEAK, "ci_config", "hooks", NULL};

struct span {
    const char *start;
    size_t length;
};

static bool spans_equal(struct span left, struct span right)
{
    return left.length == right.length &&
           (left.length == 0 || memcmp(left.start, right.start, left.length) == 0);
}

bool content_is_binary(const char *bytes, size_t length)
{
    return length && memchr(bytes, '\0', length < BINARY_WINDOW ? length : BINARY_WINDOW);
}

static const char *find_bidi_control(struct span text)
{
    if (text.length == 0)
        return NULL;
    const char *end = text.start + text.length;
    for (const char *at = text.start; (at = memchr(at, BIDI_LEAD, (size_t)(end - at))); at++) {
        uint32_t character;
        if (utf8_decode(at, (size_t)(end - at), &character) && utf8_is_bidi_control(character))
            return at;
    }
    return NULL;
}

/* Finds the next line that has a bidirectional control, and moves `text` past it. */
static bool next_bidi_line(struct span *text, struct span *line)
{
    const char *control = find_bidi_control(*text);
    if (!control)
        return false;
    const char *end = text->start + text->length;
    const char *before = memrchr(text->start, '\n', (size_t)(control - text->start));
    const char *after = memchr(control, '\n', (size_t)(end - control));
    const char *first = before ? before + 1 : text->start, *last = after ? after : end;
    *line = (struct span){first, (size_t)(last - first)};
    *text = (struct span){last, (size_t)(end - last)};
    return true;
}

/* Such lines are old only if the old content has them all, in the same order. */
static bool adds_bidi_line(struct span old_text, struct span new_text)
{
    struct span old_line, new_line;
    while (next_bidi_line(&new_text, &new_line)) {
        do {
            if (!next_bidi_line(&old_text, &old_line))
                return true;
        } while (!spans_equal(old_line, new_line));
    }
    return false;
}

static void add_risk(struct risks *risks, enum flag flag, const char *path)
{
    *array_add(risks) = (struct risk){&risk_kinds[flag], copy_text(path)};
}

void risks_assess(struct risks *risks, const struct change *change, struct risk_context context)
{
    struct span old_text = {change->old_content, change->old_length};
    struct span new_text = {change->new_content, change->new_length};
    struct span path = {change->path, strlen(change->path)};
    struct path_roles roles = risk_path_roles(change->path);
    bool binary = content_is_binary(new_text.start, new_text.length);
    bool exists = change->new_mode != 0;
    bool rewritten = !spans_equal(old_text, new_text);
    bool mode_changed = change->new_mode != change->old_mode;

    const bool raised[FLAG_COUNT] = {
        [CI_CONFIG] = roles.has[PATH_CI_CONFIG],
        [HOOKS] = roles.has[PATH_HOOK] || context.hook,
        [POLICY_FILE] = context.policy_file,
        [GIT_ATTRIBUTES] = roles.has[PATH_GIT_ATTRIBUTES],
        [GIT_MODULES] = roles.has[PATH_GIT_MODULES] || change->old_mode == MODE_SUBMODULE ||
                        change->new_mode == MODE_SUBMODULE,
        [NEW_SYMLINK] = change->new_mode == MODE_SYMLINK && (mode_changed || rewritten),
        [NEW_EXECUTABLE] = change->new_mode == MODE_EXECUTABLE && mode_changed,
        /* Git shows no diff if either side is binary, and that of a pointer shows no content. */
        [BINARY] = exists && rewritten &&
                   (binary || content_is_binary(old_text.start, old_text.length) ||
                    content_is_pointer(new_text.start, new_text.length)),
        [TEST_DELETED] = context.test_deleted,
        [TEST_CHANGED] = context.test_changed,
        [PIN_FILE] = context.pin_file,
        [CONFLICT_MARKERS] = context.conflict_markers,
        /* Binary content has those bytes by chance, and a flag of its own. */
        [BIDI_CONTROL] = find_bidi_control(path) || (!binary && adds_bidi_line(old_text, new_text)),
    };
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (raised[flag])
            add_risk(risks, flag, change->path);
    }
}

/* A claim arrives as JSON, which cannot carry a name that is not UTF-8. */
static char *comparable(const char *path)
{
    auto_free char *repaired = utf8_repair(path, strlen(path));
    return path_tidy(repaired);
}

static void add_comparable(struct strings *sorted, const struct strings *paths)
{
    strings_each (path, paths)
        strings_adopt(sorted, comparable(path));
    strings_sort(sorted);
}

void risks_compare_claim(struct risks *risks, const struct strings *claimed,
                         const struct strings *captured)
{
    auto_strings struct strings claims = {0}, captures = {0};
    add_comparable(&claims, claimed);
    add_comparable(&captures, captured);
    strings_each (path, captured) {
        auto_free char *capture = comparable(path);
        if (!strings_has_sorted(&claims, capture))
            add_risk(risks, CLAIM_MISMATCH, path);
    }
    strings_each (claim, &claims) {
        if (!strings_has_sorted(&captures, claim))
            add_risk(risks, CLAIM_MISMATCH, claim);
    }
}

void risks_free(struct risks *risks)
{
    array_each (risk, risks)
        free(risk->path);
    free_at(&risks->items);
    risks->count = 0;
}
