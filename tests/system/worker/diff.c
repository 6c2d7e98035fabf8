/* The local worker, given a diff. */
#include "tests/system/worker/drive.h"

DRIVE_SUITE(worker_diff);

#define EDITS                                                                                      \
    "sed -i s/two/2/ a.txt; git mv src/b.txt 'src/b b.txt'; echo new > src/new; touch empty;"      \
    "chmod +x .gitignore; printf '\\0\\1' > z.bin"

static struct driven apply(const char *diff)
{
    return drive_worker((struct drive){.instructions = diff});
}

/* Makes `edits`, prints them with `show`, undoes them, and expects that text to redo them. */
static void expect_round_trip(const char *edits, const char *show)
{
    const char *tree = sh_ok("%s; git add -A; git write-tree", edits);
    const char *diff = sh_ok("base=$(git rev-parse HEAD); printf '%%s\\n' \"$(%s || test $? = 1)\";"
                             "git reset -q --hard $base",
                             show);
    struct driven driven = apply(diff);
    cr_assert_str_eq(driven.status, "completed", "%s: %s", show, driven.summary);
    cr_assert_str_eq(sh_ok("git add -A; git write-tree; git reset -q --hard"), tree, "%s", show);
}

Test(worker_diff, applies_a_git_diff_however_it_was_passed_on)
{
    const char *shows[] = {
        "git diff HEAD --binary",
        "git diff HEAD --binary --no-prefix",
        "git -c diff.mnemonicPrefix diff HEAD --binary",
        "git diff HEAD --binary | sed 's/$/\\r/'",
        "printf '\\357\\273\\277'; git diff HEAD --binary",
        "git commit -qm 'Do it' -m '- a point'; git format-patch -1 --stdout",
        "printf 'Try:\\n```diff\\n%s\\n```\\n- Thanks' \"$(git diff HEAD --binary)\"",
    };
    for (size_t i = 0; i < LENGTH(shows); i++)
        expect_round_trip(EDITS, shows[i]);
}

Test(worker_diff, applies_a_plain_diff_at_the_right_level)
{
    sh_ok("mkdir ../old; cp -r * ../old; echo bee > b.txt; git add b.txt; git commit -qm decoy");
    const char *edit = "echo wasp > src/b.txt";
    expect_round_trip(edit, "cd ..; diff -u old/src/b.txt repo/src/b.txt");
    expect_round_trip(edit, "diff -u -L src/b.txt.orig -L src/b.txt ../old/src/b.txt src/b.txt");
    expect_round_trip(edit, "diff -u $SCRATCH/old/src/b.txt src/b.txt");
    expect_round_trip("echo 1 > src/new", "diff -u /dev/null src/new");
    expect_round_trip("echo 1 > src/new", "diff -u /dev/null ./src/new");
    expect_round_trip("echo 1 > src/new", "cd ..; diff -ruN old/src repo/src");
}

Test(worker_diff, keeps_crlf_files_exact)
{
    sh_ok("printf 'a\\r\\n\\r\\nb\\r\\n' > dos; git add dos; git commit -qm dos");
    const char *edit = "printf 'a\\r\\n\\r\\nc\\r\\n' > dos";
    expect_round_trip(edit, "git diff HEAD");
    expect_round_trip(edit, "git diff HEAD | sed 's/$/\\r/'");
    expect_round_trip(edit, "git diff HEAD | sed 's/\\r*$/\\r/'");
}

Test(worker_diff, keeps_a_missing_final_newline)
{
    expect_round_trip("printf end >> a.txt", "git diff HEAD");
    expect_round_trip("printf end >> a.txt", "git diff HEAD | sed 's/$/\\r/'");
}

Test(worker_diff, restores_empty_context_lines_that_were_trimmed)
{
    sh_ok("printf 'a\\n\\n\\n\\nb\\n' > gaps; git add gaps; git commit -qm gaps");
    expect_round_trip("sed -i s/a/c/ gaps", "git diff HEAD | sed 's/ $//'");
}

Test(worker_diff, puts_an_insertion_without_context_in_its_place)
{
    expect_round_trip("sed -i '2a inserted' a.txt", "git diff HEAD -U0");
}

Test(worker_diff, applies_all_or_nothing)
{
    expect_ending(apply("--- a/src/b.txt\n+++ b/src/b.txt\n@@ -1 +1 @@\n-bee\n+wasp\n"
                        "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-absent\n+x\n"),
                  "failed", "a.txt: patch does not apply");
    expect_text(sh_ok("git status -s"), "");
}

Test(worker_diff, refuses_what_git_would_leave_out_in_silence)
{
    const char *start = "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+1\n";
    expect_ending(apply(scratch_text("%s+2\n", start)), "rejected", "line 5: the hunk");
    expect_ending(apply(scratch_text("%sOnly in b: x\n", start)), "rejected", "diff -ruN");
    expect_ending(apply(scratch_text("%sBinary files a/x and b/x differ\n", start)), "rejected",
                  "--binary");
}

Test(worker_diff, refuses_a_diff_that_was_cut_short)
{
    expect_ending(apply("--- /dev/null\n+++ b/new\n@@ -0,0 +1,3 @@\n+1"), "rejected",
                  "number of lines");
}
