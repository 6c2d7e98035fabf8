/* What the tests of set-up add to those of approvals: a repository with a package.json, an ignored
 * deps/, and a set-up command that runs its install.sh. That script fetches from site.test, so each
 * build with a network adds a line to the file `served`. */
#pragma once

#include "tests/system/approvals/scene.h"

#define SETUP_SUITE(name) TestSuite(name, .init = project_enter, .fini = fixture_leave)
#define BUMP "sed -i s/1.0.0/1.0.1/ package.json"
#define ADD_DEPENDENCY "sed -i 's/}}/, \"extra\": \"2.0.0\"}}/' package.json"

void project_enter(void);
/* How many builds have reached the network. */
const char *fetches(void);
/* Runs shell commands as a job of the script caste. */
struct ended run_script(const char *options, const char *commands);
/* Commits what the commands change on the branch `pull`, and leaves that checked out. */
void open_pull_request(const char *commands);

#define expect_layer(run, index, scope, built)                                                     \
    do {                                                                                           \
        expect_field(run, "setup." #index ".scope", scope);                                        \
        expect_field(run, "setup." #index ".built", built);                                        \
    } while (0)
