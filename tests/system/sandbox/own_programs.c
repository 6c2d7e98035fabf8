/* skep may lie anywhere, as when its archive is unpacked in a workspace or under a strict umask. */
#include <stdlib.h>

#include "tests/system/sandbox/confined.h"

SANDBOX_SUITE(sandbox_own_programs);

static void use_a_copy(void)
{
    sh_ok("mkdir tool; cp -R $BUILD/bin $BUILD/libexec tool");
    setenv("PATH", scratch_text("%s/work/tool/bin:%s", getenv("SCRATCH"), getenv("PATH")), 1);
}

Test(sandbox_own_programs, serve_a_job_though_only_their_owner_may_read_them)
{
    use_a_copy();
    sh_ok("chmod -R go= tool; git init -q shop; cd shop; touch file; git add file; "
          "git -c user.name=a -c user.email=a@b commit -qm first; "
          "skep project setup . --verify-command 'test -e file'");
    expect_status(sh("skep run --caste verifier shop"), 0);
}

Test(sandbox_own_programs, cannot_be_changed_replaced_or_given_a_library)
{
    use_a_copy();
    inside_ok("--rw .", "touch new tool/new tool/bin/new");
    expect_confined("--rw .", "mkdir tool/libexec/skep/lib");
    expect_confined("--rw .", "touch tool/libexec/skep/skep-gate");
    expect_confined("--rw .", "cp tool/bin/skep copy && mv copy tool/bin/skep");
    expect_confined("--rw .", "mv tool/libexec old && mv old tool/libexec");
    expect_confined("--rw .", "mv tool/bin old && mv old tool/bin");
    expect_confined("--rw .", "mv tool old");
}
