/* skep's own source, with one faulty function added. The set-up compiles the front program and some
 * of the tests of common/, and the worker only what changed. The change gets a set-up of its own.
 */
#include "tests/integration/projects/project.h"

#define MAKE "make -s -j2 CFLAGS=-O0 build/bin/skep build/tests/unit"

static void enter(void)
{
    project_copy(
        ".",
        ".gitignore Makefile castes common docs man packaging policy runner sandbox tests workers");
    put("repo/common/twice.c", "int twice(int n);\nint twice(int n) { return n * 3; }\n");
    put("repo/tests/unit/twice.c", "#include <criterion/criterion.h>\nint twice(int n);\n"
                                   "Test(twice, doubles) { cr_assert_eq(twice(2), 4); }\n");
    commit_in_repo("rm -r tests/unit/*/; sed -i 's/^UNIT_NEEDS := .*/UNIT_NEEDS := $(SUPPORT) "
                   "$(call archives,common)/' Makefile; "
                   "for name in buffer glob path words; do "
                   "cp \"$SOURCE/tests/unit/common/$name.c\" tests/unit; done");
    sh_ok("skep project setup repo --setup-command '" MAKE "' "
          "--verify-command '" MAKE " && build/bin/skep --version && build/tests/unit --jobs 2'");
}

TestSuite(real_c, .init = enter, .fini = fixture_leave);

Test(real_c, skep_builds_and_passes_its_unit_tests)
{
    struct ended run = project_work("repo", "build/tests/unit --filter 'twice/*' && exit 1; "
                                            "sed -i 's/n \\* 3/n * 2/' common/twice.c; " MAKE "; "
                                            "build/tests/unit --filter 'twice/*'");
    project_land(run, "[\"common/twice.c\"]", "");
    expect_has(run.ran.err, "Failing: 0 | Crashing: 0");
}
