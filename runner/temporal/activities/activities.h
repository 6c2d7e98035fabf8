/* The three activities, and what they share. Each gives an outcome; or NULL, with an error that is
 * as in ceiling.h. */
#pragma once

#include "runner/record/export.h"
#include "runner/temporal/perform.h"

cJSON *activity_run(const struct assignment *assignment, struct error *err);
cJSON *activity_phase(const struct assignment *assignment, struct error *err);
cJSON *activity_spawn(const struct assignment *assignment, struct error *err);

/* deliver.c */

/* Who reads a result: that depends on whether the evidence is uploaded. */
enum audience deliver_audience(const struct assignment *assignment);

/* Adds "worker" and "evidence" to a result, and uploads the run's evidence if there is a bucket. */
int deliver_evidence(const struct assignment *assignment, const char *name,
                     const struct record *record, cJSON *result, struct error *err);

/* The outcome of a run or a spawn, once its evidence and its result are in the bucket. */
cJSON *deliver_outcome(const struct assignment *assignment, const char *name,
                       const struct record *record, cJSON *result, struct error *err);

/* The outcome that an earlier attempt left in the bucket, or NULL. */
cJSON *deliver_recall(const struct assignment *assignment);

/* Cuts long texts and lists short, and names them in the result's "truncated". */
void result_shorten(cJSON *result);
