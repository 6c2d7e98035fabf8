/* `skep apply --undo` */
#include "tests/system/apply/checkout.h"

RUN_SUITE(apply_undoing);

Test(apply_undoing, restores_every_byte_mode_link_and_directory)
{
    commit_in_repo("ln -s a.txt link; seq 9 > a.txt; echo x > \"$(printf 'odd\\377\\nname')\"");
    run_commands("",
                 "sed -i s/1/one/ a.txt; chmod +x a.txt; rm -r b.txt dir link odd*; "
                 "mkdir -p b.txt/in link empty/in; echo x | tee b.txt/in/x dir link/x empty/in/x");
    sh_ok("cd repo; printf mine >> a.txt; chmod 640 a.txt; chmod 750 dir; mkdir empty");
    const char *before = checkout_now();
    for (int round = 0; round < 2; round++) {
        applied("");
        expect_text(sh_ok("cd repo; cat dir b.txt/in/x; stat -c %%a a.txt"), "x\nx\n750");
        expect_text(field(applied("--undo"), "outcome"), "undone");
        expect_text(checkout_now(), before);
    }
    expect_has(sh("skep apply $ID --undo").err, "nothing to undo");
    expect_has(sh_ok("skep status"), "to review");
    expect_text(sh_ok("skep ledger | grep -c ' undid run '; ls state/applied"), "2");
}

Test(apply_undoing, refuses_to_lose_a_later_edit)
{
    run_commands("", "echo job > a.txt; rm b.txt; mkdir new; echo job > new/x");
    applied("");
    sh_ok("echo mine >> repo/new/x");
    expect_conflict("--undo", "new/x", "edited_since");
    sh_ok("echo job > repo/new/x; echo mine > repo/b.txt");
    expect_conflict("--undo", "b.txt", "edited_since");
    sh_ok("rm repo/b.txt; chmod +x repo/a.txt");
    expect_conflict("--undo", "a.txt", "edited_since");
    sh_ok("echo mine > repo/new/mine");
    applied("--undo --path b.txt --path new");
    expect_text(sh_ok("git -C repo status -suall"), " M a.txt\n?? new/mine");
    sh_ok("chmod -x repo/a.txt");
    applied("--undo");
    expect_text(sh_ok("git -C repo status -suall"), "?? new/mine");
}

Test(apply_undoing, takes_back_several_partial_applies)
{
    run_commands("", "mkdir new; echo job | tee a.txt new/x new/y");
    const char *before = checkout_now();
    applied("--path new/x");
    applied("--path new/y");
    applied("");
    applied("--undo");
    expect_text(checkout_now(), before);
}

Test(apply_undoing, keeps_an_edit_made_between_two_applies)
{
    commit_in_repo("seq 9 > a.txt");
    run_commands("", "sed -i s/1/one/ a.txt");
    applied("");
    sh_ok("seq 10 > repo/a.txt");
    applied("");
    expect_text(field(applied("--undo"), "kept.0"), "a.txt");
    sh_ok("seq 10 | cmp repo/a.txt");
}

Test(apply_undoing, follows_a_repository_that_has_moved)
{
    run_commands("", "echo job > new");
    applied("");
    sh_ok(
        "mv repo moved; skep review $ID --repo moved; skep apply $ID --undo; test ! -e moved/new");
}

Test(apply_undoing, leaves_the_directory_that_you_are_in)
{
    run_commands("", "rm -r dir");
    sh_ok("cd repo/dir; skep apply $ID; test ! -e c.txt; skep apply $ID --undo; test -e c.txt");
}

Test(apply_undoing, refuses_a_copy_that_is_damaged)
{
    run_commands("", "echo job > a.txt");
    applied("");
    sh_ok("echo other | tee state/applied/$ID/*/0");
    expect_has(sh("skep apply $ID --undo").err, "kept of a.txt is damaged");
    expect_text(sh_ok("cat repo/a.txt"), "job");
}

Test(apply_undoing, outlasts_gc_for_as_long_as_it_could_work)
{
    run_commands("", "echo job > a.txt");
    applied("");
    expect_has(sh_ok("skep gc --older-than 0"), "can still be undone");
    applied("--undo");
    applied("");
    sh_ok("echo later > repo/a.txt");
    expect_has(sh_ok("skep gc --older-than 0"), "deleted 1 run");
    expect_text(sh_ok("ls state/applied"), "");
}

RUN_SUITE(root_apply);

Test(root_apply, leaves_another_users_checkout_theirs)
{
    sh_ok("chown -R 4321:4321 repo; chmod -R go= repo; chmod 755 .");
    run_commands("", "rm b.txt; mkdir new; echo job | tee a.txt new/x; ln -s x new/link");
    expect_text(sh_ok("skep apply $ID >&2; find repo ! -uid 4321 -o ! -gid 4321"), "");
    expect_text(sh_ok("skep apply $ID --undo >&2; find repo ! -uid 4321 -o ! -gid 4321"), "");
}
