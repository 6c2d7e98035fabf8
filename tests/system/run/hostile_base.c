/* A base commit may be a stranger's, with trees that git itself would never write. */
#include "tests/system/run/fixture.h"

RUN_SUITE(run_hostile_base);

static const char forge[] =
    "import os, subprocess, sys\n"
    "def store(kind, content):\n"
    "    words = ['git', '-C', 'repo', 'hash-object', '-w', '--literally', '--stdin', '-t', kind]\n"
    "    return bytes.fromhex(subprocess.check_output(words, input=content).decode())\n"
    "def tree(*entries):\n"
    "    body = b''.join(f'{mode} {name}\\0'.encode() + id for name, (mode, id) in entries)\n"
    "    return 40000, store('tree', body)\n"
    "def nest(inner, levels, width):\n"
    "    for _ in range(levels): inner = tree(*((str(n), inner) for n in range(width)))\n"
    "    return inner\n"
    "outside = os.path.abspath('outside')\n"
    "file = 100644, store('blob', b'planted')\n"
    "link = 120000, store('blob', outside.encode())\n"
    "inner = tree(('planted', file))\n"
    "print(eval(sys.argv[1])[1].hex())\n";

static void expect_no_checkout(const char *tree, const char *words)
{
    put("forge.py", forge);
    const char *commit = sh_ok(
        "mkdir -p outside && git -C repo commit-tree -m x $(python3 -IS forge.py \"%s\")", tree);
    struct ran ran = sh("skep run repo --caste script pass --ref %s", commit);
    expect_status(ran, 3);
    expect_has(ran.err, "cannot check out");
    expect_has(ran.err, words);
    expect_text(sh_ok("find . -name 'planted*'"), "");
}

Test(run_hostile_base, a_name_cannot_lead_out_of_the_snapshot)
{
    expect_no_checkout("tree(('..', inner))", "forbids: ..");
    expect_no_checkout("tree(('../planted', file))", "forbids: ../planted");
    expect_no_checkout("tree((outside + '/planted', file))", "planted");
}

Test(run_hostile_base, a_name_cannot_lead_into_the_git_directory)
{
    expect_no_checkout("tree(('.git', inner))", "forbids: .git");
    expect_no_checkout("tree(('.GiT', inner))", ".GiT");
    expect_no_checkout("tree(('.', tree(('.git', inner))))", "forbids: .");
}

Test(run_hostile_base, a_link_cannot_share_its_name_with_a_directory_or_file)
{
    expect_no_checkout("tree(('twin', link), ('twin', inner))", "repeats a name");
    expect_no_checkout("tree(('twin', link), ('twin', file))", "repeats a name");
}

/* The file is left out, so nothing collides, and a later commit that has it would keep the rest. */
Test(run_hostile_base, nor_can_a_file_that_is_not_checked_out)
{
    expect_no_checkout("tree(('.toolchain', file), ('.toolchain', inner))", "repeats a name");
}

/* Capture would take `z` for new, and verification would still see what that drops from it. */
Test(run_hostile_base, names_must_be_in_order)
{
    const char *unsorted = "tree(('z', inner), *((name, file) for name in 'abcd'))";
    expect_no_checkout(unsorted, "out of order");
    expect_no_checkout(scratch_text("tree(('deep', %s))", unsorted), "\"deep\"");
}

Test(run_hostile_base, a_tree_bomb_is_refused_before_it_is_written)
{
    expect_no_checkout("nest(inner, 10, 10)", "more than 2000000 entries");
    expect_no_checkout("nest(inner, 130, 1)", "128 levels");
}

/* By then other threads create the files. */
Test(run_hostile_base, a_file_that_cannot_be_made_fails_a_large_checkout)
{
    const char *words = "nnn: File name too long";
    expect_no_checkout("tree(('a', nest(inner, 3, 9)), ('n' * 300, file))", words);
    expect_no_checkout("tree(('a', nest(inner, 3, 9)), ('b', tree(('n' * 300, file))), "
                       "('c', nest(inner, 3, 9)))",
                       words);
}

Test(run_hostile_base, a_tracked_link_cannot_stand_in_for_the_event_directory)
{
    commit_in_repo("ln -s dir .events; ln -s dir .artifacts");
    strings_each (mode, &modes) {
        struct ended run = run_python(mode, "change()");
        expect_completed(run);
        expect_field(run, "changed_files", "[\"a.txt\"]");
    }
}
