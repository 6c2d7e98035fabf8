/* A run's evidence folder. Every file in it but the objects ends up in SHA256SUMS. */
#pragma once

#include "common/digest.h"
#include "runner/store/seal.h"
#include "sandbox/job.h"

#define EVIDENCE_TASK "task.json"
#define EVIDENCE_EVENTS "events.ndjson"
#define EVIDENCE_RESULT "result.json"
#define EVIDENCE_OUTPUT "output.log"
#define EVIDENCE_SETUP "setup.log"
#define EVIDENCE_BUMP "bump.log"
#define EVIDENCE_LOCK "lock.log"
#define EVIDENCE_DECISION "decision.log"
#define EVIDENCE_PATCH_SETUP "setup-patch.log"
#define EVIDENCE_VERIFY "verify.log"
#define EVIDENCE_TESTS "tests.json"
#define EVIDENCE_PATCH "change.patch"
#define EVIDENCE_POLICY "policy.json"

/* Start from EVIDENCE_NONE. It owns all but `secrets`. */
struct evidence {
    char *path;
    int folder;
    const struct strings *secrets; /* to mask in what is copied */
    struct strings hashes;         /* the hash and then the name of each finished file */
    struct strings inputs;         /* those of its files that the worker is given */
    cJSON *policy;                 /* the effective policy of each sandbox */
};

#define EVIDENCE_NONE ((struct evidence){.folder = -1})

/* Makes the folder. */
int evidence_open(struct evidence *evidence, const char *path, const struct strings *secrets,
                  struct error *err);
void evidence_close(struct evidence *evidence);
/* Takes in all that `part`, which is its sub-folder of that name, has written, and closes that. */
void evidence_absorb(struct evidence *evidence, struct evidence *part, const char *folder);

/* Opens an empty file for reading and writing, making its directories. The caller closes it. */
int evidence_create(const struct evidence *evidence, const char *name, struct error *err);
/* The same, but one that is already finished is kept, and written on from its end. */
int evidence_continue(struct evidence *evidence, const char *name, struct error *err);
/* Hashes a file from evidence_create that is now complete. */
int evidence_finish(struct evidence *evidence, const char *name, int fd, struct error *err);

/* Each writes a whole file. */
int evidence_put(struct evidence *evidence, const char *name, const struct buffer *content,
                 struct error *err);
int evidence_put_json(struct evidence *evidence, const char *name, const cJSON *json,
                      struct error *err);

struct copied {
    struct digest original;
    struct digest kept; /* with secrets masked */
    size_t size;        /* as it is kept */
    bool masked;
};

int evidence_copy(struct evidence *evidence, const char *name, int from, struct copied *copied,
                  struct error *err);

/* Writes a file that the worker is also given, in JOB_INPUT. */
int evidence_put_input(struct evidence *evidence, const char *name, const struct buffer *content,
                       struct error *err);
/* Gives it one that is already written. */
int evidence_offer(struct evidence *evidence, const char *name, struct error *err);
void evidence_attach_inputs(const struct evidence *evidence, struct job *job);

/* Writes the task, and gives the name of the file in an evidence folder that has it as typed. */
int evidence_put_task(struct evidence *evidence, const cJSON *task, struct error *err);
const char *evidence_task_name(const char *folder);

/* Reads back a file of ours from an earlier run. The caller frees it. */
cJSON *evidence_read_json(const struct record *record, const char *name, struct error *err);

/* Writes the policy, the record and the list of hashes. */
int evidence_seal(struct evidence *evidence, struct record *record, struct error *err);
