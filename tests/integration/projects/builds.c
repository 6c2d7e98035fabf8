/* Set-ups that build the project's own source, with the real npm, pip and Cargo. A change to that
 * source has them run again, from their caches alone. */
#include <stdlib.h>

#include "tests/integration/projects/project.h"
#include "tests/integration/runners/sample.h"
#include "tests/system/agents/model.h"

#define RESOLVE "--resolve registry.test=127.0.0.1:8080"
#define DURATION "packages/duration/src/index.ts"

TestSuite(real_builds, .fini = fixture_leave);

static void serve(const char *arguments)
{
    put("offline/skep",
        scratch_text("#!/bin/sh\nexec probe offline -- python3 -I %s \"$BUILD/bin/skep\" \"$@\"\n",
                     arguments));
    path_prepend(scratch_text("%s/offline", getenv("SCRATCH")));
}

static void expect_rebuilt_offline(struct ended run)
{
    expect_completed(run);
    expect_field(run, "denials", "[]");
    expect_field(run, "risk_flags", "[]");
    expect_field(run, "setup.1.for", "patch");
    expect_field(run, "setup.1.network", "false");
}

static void expect_shared(struct ended run)
{
    expect_completed(run);
    expect_field(run, "setup.0.scope", "shared");
    cr_expect_eq(cJSON_GetArraySize(json_get(run.record, "setup")), 1, "%s", run.ran.err);
}

Test(real_builds, npm_prepares_the_changes_own_dist)
{
    project_copy("tests/integration/projects/node", ".");
    serve("\"$SOURCE/tests/integration/projects/registry.py\" \"$BUILD/integration/tarballs\"");
    commit_in_repo("sed -i 's|/ 100;|/ 1000;|' " DURATION "; "
                   "sed -i 's|\"test\":|\"prepare\": \"npm run build -w packages/duration\", &|' "
                   "package.json; skep exec --rw . --network registry.test " RESOLVE
                   " -- npm install --package-lock-only --ignore-scripts");
    sh_ok("skep project setup repo --setup-command 'npm ci' --setup-network registry.test " RESOLVE
          " --verify-command 'npm test -w packages/duration'");
    expect_shared(
        project_work("repo", "echo '// More' >> packages/report/src/main.js; echo new > NOTES"));
    sh_ok(": > served");
    expect_field(project_work("repo", "sed -i 's|/ 1000;|/ 10;|' " DURATION), "reason",
                 "reverify_failed");
    expect_rebuilt_offline(project_work("repo --strict", "echo '// More' >> " DURATION));
    expect_text(sh_ok("cat served"), "");
}

Test(real_builds, pip_installs_again_from_the_wheels_in_its_cache)
{
    project_copy("tests/integration/projects/python", ".");
    serve("\"$SOURCE/tests/integration/projects/index.py\" /usr/share/python-wheels");
    commit_in_repo(
        "sed -i 's/isqrt(number)/& + 1/' src/primes/__init__.py; echo Primes > README.md; "
        "sed -i 's/^version.*/&\\nreadme = \"README.md\"/' pyproject.toml");
    sh_ok("skep project setup repo --setup-network registry.test " RESOLVE
          " --setup-command 'python3 -m venv --system-site-packages .venv && .venv/bin/pip install "
          "--index-url http://registry.test/ --trusted-host registry.test --editable .' "
          "--verify-command '.venv/bin/python -m pytest -q'");
    expect_shared(project_work("repo", "echo '# More' >> src/primes/__init__.py"));
    expect_rebuilt_offline(project_work("repo --strict", "echo More >> README.md"));
}

Test(real_builds, cargo_builds_the_changes_own_program)
{
    fixture_enter();
    put("repo/Cargo.toml", "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
    put("repo/src/main.rs", "fn main() { std::process::exit(0) }\n");
    commit_in_repo("printf 'target/\\nCargo.lock\\n' >> .gitignore");
    sample_use("rust");
    sh_ok("skep project setup repo --setup-command 'cargo build' --setup-network registry.test "
          "--verify-command 'cargo build -v 2>&1 | grep Fresh && target/debug/app'");
    expect_shared(project_work("repo", "echo new > a.txt"));
    expect_field(project_work("repo", "sed -i s/0/1/ src/main.rs"), "reason", "reverify_failed");
    expect_rebuilt_offline(project_work("repo --strict", "echo '// More' >> src/main.rs"));
}
