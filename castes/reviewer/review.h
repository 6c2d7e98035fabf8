/* A review, put together from the model's replies. The struct owns its members. */
#pragma once

#include "common/json.h"

/* From best to worst. */
enum verdict {
    VERDICT_SHIP,
    VERDICT_SHIP_WITH_FIXES,
    VERDICT_DO_NOT_SHIP,
};

extern const char *const verdict_names[];
/* What a reply holds. */
extern const struct json_field review_reply_fields[];

struct review {
    enum verdict verdict;
    struct strings summaries; /* one for each reply */
    cJSON *findings;          /* the gravest first */
    cJSON *unread;
};

struct review review_new(void);
void review_free(struct review *review);

/* A reply_check. It evens out the spelling of the verdict and the severities. */
int review_check_reply(cJSON *reply, struct error *err);
/* Adds a checked reply, or nothing if a finding names a file that is not among the sorted paths.
 * The verdict is the worst so far, and no better than the findings allow. */
int review_add_reply(struct review *review, const cJSON *reply, const struct strings *paths,
                     struct error *err);
/* After this the verdict cannot be "ship". */
void review_add_unread(struct review *review, const char *path, const char *reason);
