#include "castes/registry.h"

#include "common/text.h"

#define STEPS(...) ((const enum step[]){__VA_ARGS__, STEP_END})
#define INTERNAL_CODING                                                                            \
    .name = "coding", .program = "skep-worker", .calls_model = true, .takes_network = true,        \
    .has_workers = true, .internal = true

const struct caste castes[] = {
    {.name = "coding",
     .summary = "Changes the repository; the patch is re-verified",
     .program = "skep-worker",
     .steps = STEPS(STEP_SET_UP, STEP_TEST_BASE, STEP_WORK, STEP_CAPTURE, STEP_REQUIRE_CHANGE,
                    STEP_KEEP_ARTIFACTS, STEP_VERIFY),
     .calls_model = true,
     .takes_network = true,
     .has_workers = true},
    {.name = "script",
     .summary = "One inline script; output and files, never a patch",
     .program = "skep-worker",
     .steps = STEPS(STEP_SET_UP, STEP_WORK, STEP_KEEP_FILES)},
    {.name = "verifier",
     .summary = "Runs the pinned command and nothing else",
     .program = "skep-worker",
     .steps = STEPS(STEP_SET_UP, STEP_TEST_BASE, STEP_WORK, STEP_KEEP_ARTIFACTS,
                    STEP_DESCRIBE_PROPOSAL, STEP_VERIFY),
     .runs_pin = true},
    {.name = "audit",
     .summary = "Bumps unsafe dependency pins",
     .program = "skep-worker-audit",
     .steps = STEPS(STEP_BUMP, STEP_WORK, STEP_CAPTURE, STEP_KEEP_ARTIFACTS, STEP_VERIFY),
     .reads = READS_ADVISORIES},
    {.name = "researcher",
     .summary = "Answers a question from listed sources",
     .program = "skep-worker-web",
     .steps = STEPS(STEP_WORK, STEP_KEEP_ARTIFACTS),
     .fetches = true,
     .takes_network = true},
    {.name = "reviewer",
     .summary = "Reviews a diff and gives a verdict",
     .program = "skep-worker-web",
     .steps = STEPS(STEP_GIVE_DIFF, STEP_WORK, STEP_KEEP_ARTIFACTS),
     .calls_model = true,
     .reads = READS_DIFF},
    {.name = "document",
     .summary = "Drafts a document from listed files",
     .program = "skep-worker-web",
     .steps = STEPS(STEP_WORK, STEP_KEEP_ARTIFACTS),
     .calls_model = true},
    {.name = "curator",
     .summary = "Turns notes into memory proposals",
     .program = "skep-worker",
     .steps = STEPS(STEP_WORK, STEP_KEEP_ARTIFACTS, STEP_KEEP_PROPOSALS),
     .reads = READS_INBOX},
    {0},
};

const struct caste spawn_caste = {INTERNAL_CODING,
                                  .steps = STEPS(STEP_SET_UP, STEP_BRIEF_SPAWN, STEP_TEST_BASE,
                                                 STEP_WORK, STEP_CAPTURE, STEP_KEEP_ARTIFACTS,
                                                 STEP_HEAR_SPAWN, STEP_VERIFY)};
const struct caste bare_spawn_caste = {
    INTERNAL_CODING,
    .steps = STEPS(STEP_SET_UP, STEP_BRIEF_SPAWN, STEP_WORK, STEP_KEEP_ARTIFACTS, STEP_HEAR_SPAWN)};
const struct caste phase_caste = {INTERNAL_CODING,
                                  .steps = STEPS(STEP_SET_UP, STEP_BRIEF_SKILL, STEP_TEST_BASE,
                                                 STEP_WORK, STEP_CAPTURE, STEP_KEEP_ARTIFACTS,
                                                 STEP_HEAR_SKILL, STEP_VERIFY)};

const struct caste *caste_named(const char *name)
{
    for (const struct caste *caste = castes; caste->name; caste++) {
        if (text_is(name, caste->name))
            return caste;
    }
    return NULL;
}

bool caste_needs_instructions(const struct caste *caste)
{
    return caste->reads == READS_INSTRUCTIONS && !caste->runs_pin;
}

bool caste_has_step(const struct caste *caste, enum step step)
{
    for (const enum step *own = caste->steps; *own != STEP_END; own++) {
        if (*own == step)
            return true;
    }
    return false;
}

bool caste_lands_patch(const struct caste *caste)
{
    return caste_has_step(caste, STEP_CAPTURE);
}

bool caste_runs_project(const struct caste *caste)
{
    return caste_has_step(caste, STEP_SET_UP) || caste_has_step(caste, STEP_BUMP);
}
