/* What a job sees of /opt. Each command gets an /opt of its own, in a mount namespace. */
#include "tests/system/sandbox/confined.h"

SANDBOX_SUITE(root_sandbox_opt);

static const char *with_opt(const char *command)
{
    put("../with-opt", "#!/bin/sh -e\n"
                       "mount -t tmpfs -o mode=755 tmpfs /opt\n"
                       "cp -R ../opt/. /opt\n"
                       "PATH=/opt/go/bin:/opt/runner/bin:/opt/bin:$PATH exec \"$@\"\n");
    put("../opt/go/bin/go", "#!/bin/sh\ncat /opt/go/lib/version\n");
    put("../opt/go/lib/version", "go1");
    put("../opt/bin/tool", "");
    put("../opt/other/token", "");
    put("../opt/runner/bin/listener", "");
    put("../opt/runner/.settings", "secret");
    put("../opt/runner/_work/file", "secret");
    /* The build may itself lie under /opt, so the programs are copied out of the way. */
    sh_ok("test -d ../built || { mkdir ../built ../built/tests && "
          "cp -R \"$BUILD/bin\" \"$BUILD/libexec\" ../built; }");
    return sh_ok("BUILD=$SCRATCH/built PATH=$SCRATCH/built/bin:/usr/bin:/bin "
                 "unshare --mount ../with-opt %s",
                 command);
}

Test(root_sandbox_opt, shows_a_toolchain_on_path_with_its_libraries)
{
    expect_text(with_opt(job("", "go")), "go1");
}

Test(root_sandbox_opt, hides_what_is_not_on_path)
{
    expect_text(with_opt("ls -m /opt"), "bin, go, other, runner");
    expect_text(with_opt(job("", "ls -m /opt")), "bin, go, runner");
}

Test(root_sandbox_opt, hides_a_runners_private_files_beside_its_programs)
{
    expect_text(with_opt("cat /opt/runner/.settings /opt/runner/_work/file"), "secretsecret");
    expect_text(with_opt(job("", "cat /opt/runner/.settings /opt/runner/_work/file; true")), "");
}
