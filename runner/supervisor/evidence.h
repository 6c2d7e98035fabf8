/* A run's evidence folder. Every file in it but the objects ends up in SHA256SUMS. */
#pragma once

#include "common/digest.h"
#include "runner/store/seal.h"
#include "runner/supervisor/run.h"

#define EVIDENCE_TASK "task.json"
#define EVIDENCE_REQUEST "request.json"
#define EVIDENCE_EVENTS "events.ndjson"
#define EVIDENCE_RESULT "result.json"
#define EVIDENCE_OUTPUT "output.log"
#define EVIDENCE_SETUP "setup.log"
#define EVIDENCE_BUMP "bump.log"
#define EVIDENCE_LOCK "lock.log"
#define EVIDENCE_PATCH_SETUP "setup-patch.log"
#define EVIDENCE_VERIFY "verify.log"
#define EVIDENCE_PATCH "change.patch"
#define EVIDENCE_POLICY "policy.json"

/* Opens an empty file for reading and writing, making its directories. The caller closes it. */
int evidence_create(const struct run *run, const char *name, struct error *err);
/* Hashes a file from evidence_create that is now complete. */
int evidence_finish(struct run *run, const char *name, int fd, struct error *err);

/* Each writes a whole file. */
int evidence_put(struct run *run, const char *name, const struct buffer *content,
                 struct error *err);
int evidence_put_json(struct run *run, const char *name, const cJSON *json, struct error *err);

struct copied {
    struct digest original;
    struct digest kept; /* with secrets masked */
    size_t size;        /* as it is kept */
    bool masked;
};

int evidence_copy(struct run *run, const char *name, int from, struct copied *copied,
                  struct error *err);

/* Reads back a file of ours from an earlier run. The caller frees it. */
cJSON *evidence_read_json(const cJSON *record, const char *name, struct error *err);

/* Writes the policy, the record and the list of hashes. */
int evidence_seal(struct run *run, struct error *err);
