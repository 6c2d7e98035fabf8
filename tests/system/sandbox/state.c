/* The state directory holds the operator's pins, so no grant may expose it. */
#include <stdlib.h>

#include "tests/system/sandbox/confined.h"

SANDBOX_SUITE(sandbox_state);

static void keep_state_in(const char *path)
{
    setenv("SKEP_HOME", scratch_text("%s/work/%s", getenv("SCRATCH"), path), 1);
}

Test(sandbox_state, stays_hidden_under_any_grant_of_a_parent)
{
    put("../state/pins", "secret");
    put("../beside", "shown");
    static const char *const grants[] = {"--ro ..", "--rw ..", "--cow .."};
    for (size_t i = 0; i < LENGTH(grants); i++) {
        expect_text(inside_ok(grants[i], "cat ../beside"), "shown");
        expect_confined(grants[i], "cat ../state/pins");
    }
}

Test(sandbox_state, the_default_one_stays_hidden_while_another_is_in_use)
{
    put("../home/.local/state/skep/pins", "secret");
    expect_confined("--rw ~", "cat ../home/.local/state/skep/pins");
}

Test(sandbox_state, the_home_option_names_the_one_to_hide)
{
    put("chosen/pins", "secret");
    expect_text(sh_ok("skep exec -- cat chosen/pins"), "secret");
    struct ran ran = sh("skep --home chosen exec -- cat chosen/pins");
    expect_status(ran, 1);
}

Test(sandbox_state, cannot_be_created_by_a_job)
{
    keep_state_in("a/b/state");
    expect_confined("--rw .", "mkdir -p a/b/state && echo forged >a/b/state/pins");
    expect_text(sh_ok("stat -c %%a a/b/state"), "700");
}

Test(sandbox_state, cannot_be_moved_aside)
{
    keep_state_in("a/b/state");
    put("a/b/state/pins", "pins");
    inside_ok("--rw .", "touch a/new a/b/new");
    expect_confined("--rw .", "mv a/b/state a/b/old && mv a/b/old a/b/state");
    expect_confined("--rw .", "mv a/b a/old && mv a/old a/b");
    expect_confined("--rw .", "mv a old");
}

Test(sandbox_state, cannot_be_replaced_through_a_link_on_the_way_to_it)
{
    put("../elsewhere/state/pins", "pins");
    sh_ok("ln -s ../elsewhere link");
    keep_state_in("link/state");
    expect_confined("--rw .", "rm link && mkdir -p link/state && echo forged >link/state/pins");
}

Test(sandbox_state, cannot_be_granted)
{
    put("../state/runs/file", "secret");
    sh_ok("ln -s ../state link");
    static const char *const grants[] = {"--ro ../state", "--rw ../state/runs", "--cow link"};
    for (size_t i = 0; i < LENGTH(grants); i++) {
        struct ran ran = inside(grants[i], "true");
        expect_status(ran, 125);
        expect_has(ran.err, "state directory is never visible");
    }
}

Test(sandbox_state, may_have_a_long_path)
{
    const char *name = scratch_text("%0150d", 0);
    keep_state_in(name);
    put(scratch_text("%s/pins", name), "secret");
    expect_confined("--rw .", "cat 0*/pins");
    expect_lacks(sh_ok("skep doctor"), "failed");
}
