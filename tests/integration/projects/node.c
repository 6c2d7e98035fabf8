/* An npm monorepo that builds with TypeScript and esbuild, whose install script checks a native
 * program. The real npm fetches the real packages from registry.py. */
#include <stdlib.h>

#include "tests/integration/projects/project.h"
#include "tests/system/agents/model.h"

#define RESOLVE "--resolve registry.test=127.0.0.1:8080"
#define TOKEN "npm_0123456789abcdefghij"
#define SOURCE_FILE "packages/duration/src/index.ts"
#define FIX "sed -i 's|/ 100;|/ 1000;|' " SOURCE_FILE
#define ONLY_THE_FIX "[\"" SOURCE_FILE "\"]"
#define WITH_MANIFESTS                                                                             \
    "[\"package-lock.json\",\"packages/duration/package.json\",\"" SOURCE_FILE "\"]"

static void enter(void)
{
    project_copy("tests/integration/projects/node", ".");
    put("offline/skep", "#!/bin/sh\nexec probe offline -- python3 -I "
                        "\"$SOURCE/tests/integration/projects/registry.py\" "
                        "\"$BUILD/integration/tarballs\" \"$BUILD/bin/skep\" \"$@\"\n");
    path_prepend(scratch_text("%s/offline", getenv("SCRATCH")));
    /* The lock file names the native package of this machine. */
    commit_in_repo("skep exec --rw . --network registry.test " RESOLVE
                   " -- npm install --package-lock-only");
    sh_ok("skep project setup repo --setup-command 'npm ci' --setup-network registry.test " RESOLVE
          " --verify-command 'npm test'; : > served");
    sh_ok("git clone -q --bare repo remote.git; git -C repo remote add origin ../remote.git");
}

static void require_token(void)
{
    commit_in_repo("echo '//registry.test/:_authToken=${NPM_TOKEN}' >> .npmrc");
    put("token", TOKEN);
    setenv("NPM_TOKEN", TOKEN, 1);
}

TestSuite(real_node, .init = enter, .fini = fixture_leave);

Test(real_node, a_fix_goes_from_a_failing_test_to_a_pushed_branch)
{
    struct ended run = run_json("repo --caste verifier");
    expect_status(run.ran, 3);
    expect_has(run.ran.err, "600 !== 60");
    expect_field(run, "setup.0.built", "true");
    expect_has(sh_ok("cat served; : > served"), "200 /typescript/-/");

    run = project_work("repo", FIX "; npm test");
    expect_field(run, "setup.0.scope", "shared");
    expect_field(run, "setup.0.built", "false");
    expect_text(sh_ok("cat served"), "");
    project_land(run, ONLY_THE_FIX, "--branch fix-seconds --push origin");
    expect_text(sh_ok("git -C remote.git rev-parse 'fix-seconds^{tree}'"),
                field(run.record, "tree"));
    expect_text(sh_ok("git -C repo status --porcelain --ignored"), "");
}

Test(real_node, a_private_registrys_token_reaches_only_the_set_up)
{
    require_token();
    expect_status(project_work("repo", FIX).ran, 3);
    expect_has(sh_ok("cat served"), "401 /");

    sh_ok("skep project setup repo --setup-env NPM_TOKEN");
    project_land(project_work("repo", "test -z \"$NPM_TOKEN\"; " FIX), ONLY_THE_FIX, "");
    expect_status(sh("grep -r " TOKEN " state"), 1);
}

/* npm finds the lock file and the registry above the package, and installs up there. */
Test(real_node, one_package_is_a_project_of_its_own)
{
    require_token();
    sh_ok("skep project setup repo/packages/duration --setup-network registry.test " RESOLVE
          " --setup-command 'npm ci --include-workspace-root' --setup-env NPM_TOKEN"
          " --verify-command 'npm run build && npm test && test ! -e ../../node_modules/debug'");
    struct ended run = project_work("repo/packages/duration",
                                    "sed -i 's|/ 100;|/ 1000;|' src/index.ts; npm run build");
    project_land(run, ONLY_THE_FIX, "--branch fix-seconds --push origin");
    expect_field(run, "subdirectory", "packages/duration");
    expect_field(run, "setup.0.scope", "shared");
    expect_has(sh_ok("git -C remote.git show fix-seconds:" SOURCE_FILE), "/ 1000;");
    expect_status(sh("grep -r " TOKEN " state"), 1);
}

static struct ended fix_and_install(const char *package, const char *check)
{
    sh_ok("skep project setup repo --verify-command 'npm test && cd packages/duration && %s'",
          check);
    return project_work("repo --network registry.test",
                        scratch_text(FIX "; npm install -E -w packages/duration %s", package));
}

Test(real_node, a_new_version_of_a_dependency_is_verified_without_approval)
{
    struct ended run = fix_and_install("ms@2.1.3", "npm ls ms@2.1.3");
    project_land(run, WITH_MANIFESTS, "");
    expect_field(run, "setup.1.for", "patch");
    expect_field(run, "setup.1.scope", "private");
    expect_field(run, "setup.1.network", "true");
}

Test(real_node, a_new_dependency_is_fetched_for_verification_only_after_approval)
{
    struct ended run = fix_and_install("semver@7.6.3", "npm exec --offline -- semver 1.2.3");
    expect_status(run.ran, 4);
    expect_text(sh_ok("grep -c /semver/-/ served; : > served"), "1");

    run = ended_as(sh("skep review $ID --approve --json"));
    expect_completed(run);
    expect_text(sh_ok("cat served"), "200 /semver/-/semver-7.6.3.tgz");
    project_land(run, WITH_MANIFESTS, "");
}

Test(real_node, an_audit_relocks_and_verifies_with_the_new_version)
{
    put("safe.json", "{\"ms\": \"2.1.2\"}");
    struct ended run = run_json("repo --caste audit --advisories safe.json");
    expect_status(run.ran, 3);
    expect_has(field(run.record, "summary"), "run `npm install --package-lock-only`");

    sh_ok("skep project setup repo --lock-command 'npm install --package-lock-only' "
          "--verify-command 'cd packages/duration && npm ls ms@2.1.2'");
    run = run_json("repo --caste audit --advisories safe.json");
    project_land(run, "[\"package-lock.json\",\"packages/duration/package.json\"]", "");
    expect_field(run, "setup.1.for", "patch");
}

Test(real_node, installs_builds_and_tests_in_512_megabytes)
{
    struct ended run = project_work("repo --memory 512M", FIX "; npm test");
    project_land(run, ONLY_THE_FIX, "");
    expect_field(run, "limits.memory.limit", "536870912");
    int64_t peak = json_integer(json_get(run.record, "usage"), "peak_memory_bytes", 0) >> 20;
    cr_assert(peak > 50 && peak < 512, "%d MiB", (int)peak);
}
