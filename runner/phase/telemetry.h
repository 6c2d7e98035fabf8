/* A phase's telemetry: a folder of what it was asked and what it answered, and its copy in S3. */
#pragma once

#include "runner/bucket/bucket.h"
#include "runner/phase/phase.h"

#define TELEMETRY_RECORD "record.json"
#define TELEMETRY_RESULT "result.json"

struct telemetry {
    char *folder;
    char *prefix;
    struct bucket bucket; /* its URL is NULL if there is none */
    bool uploaded;        /* the bucket lacks only the last record and the result */
};

int telemetry_open(struct telemetry *telemetry, const struct store *store,
                   const struct phase *phase, struct error *err);
void telemetry_close(struct telemetry *telemetry);

/* Copies in the agent's part of the evidence, with the verdict on its reply and the record. */
int telemetry_write(const struct telemetry *telemetry, const char *evidence,
                    const cJSON *validation, const struct record *record, struct error *err);

/* Tries once to upload that, so that another machine could finish the phase. */
void telemetry_share(struct telemetry *telemetry);
/* Tries once to download a file of JSON. Gives NULL if it cannot. The caller frees it. */
cJSON *telemetry_recall(const struct telemetry *telemetry, const char *name);

/* Writes the result, and the record unless it is NULL, and uploads all that the bucket lacks. */
int telemetry_conclude(const struct telemetry *telemetry, const struct record *record,
                       const cJSON *result, struct error *err);
