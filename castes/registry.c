#include "castes/registry.h"

#include "common/text.h"

const struct caste castes[] = {
    {.name = "coding",
     .summary = "Changes the repository; the patch is re-verified",
     .program = "skep-worker",
     .lands_patch = true,
     .calls_model = true,
     .takes_network = true,
     .runs_project = true,
     .has_workers = true},
    {.name = "script",
     .summary = "One inline script; output and files, never a patch",
     .program = "skep-worker",
     .runs_project = true,
     .returns_files = true},
    {.name = "verifier",
     .summary = "Runs the pinned command and nothing else",
     .program = "skep-worker",
     .runs_project = true,
     .runs_pin = true},
    {.name = "audit",
     .summary = "Bumps unsafe dependency pins",
     .program = "skep-worker-audit",
     .lands_patch = true,
     .runs_project = true,
     .reads = READS_ADVISORIES},
    {.name = "researcher",
     .summary = "Answers a question from listed sources",
     .program = "skep-worker-web",
     .fetches = true,
     .takes_network = true},
    {.name = "reviewer",
     .summary = "Reviews a diff and gives a verdict",
     .program = "skep-worker-web",
     .calls_model = true,
     .reads = READS_DIFF},
    {.name = "document",
     .summary = "Drafts a document from listed files",
     .program = "skep-worker-web",
     .calls_model = true},
    {.name = "curator",
     .summary = "Turns notes into memory proposals",
     .program = "skep-worker",
     .reads = READS_INBOX},
    {0},
};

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
