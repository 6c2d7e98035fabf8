/* A curator's input and output. Both may be a stranger's, and no error quotes a note.
 *
 * An inbox is {"items": [{"kind", "id", "content"}], "held_back": [{"id", "reason"}]}. */
#pragma once

#include "common/contract/contract.h"

#define INBOX_LIMIT (8 * MIB)
#define INBOX_MOST_ITEMS 10000
#define INBOX_ID_LIMIT 200
#define PROPOSAL_RATIONALE_LIMIT KIB
#define PROPOSALS_PATH ARTIFACTS_DIRECTORY "/proposals.json"
#define PROPOSALS_LIMIT (32 * MIB)

/* Of an item, and of a proposal's source. NULL-terminated. */
extern const char *const inbox_kinds[];

/* Reads a file as a person wrote it, and gives the inbox for the caller to free. An item that looks
 * like a credential is only in "held_back". Errors have the file's `name` and a line. */
cJSON *inbox_parse(const char *name, const struct buffer *text, struct error *err);
NEVER_NULL cJSON *inbox_new(void);
/* Does one of the next two, by whether the content looks like a credential. */
void inbox_add(cJSON *inbox, const char *kind, const char *id, const char *content);
void inbox_add_screened(cJSON *inbox, const char *kind, const char *id, const char *content);
void inbox_hold_back(cJSON *inbox, const char *id, const char *reason);

/* Checks the shape, sizes and classes of a whole proposals.json. */
int proposals_check(const cJSON *document, struct error *err);
/* As credential_in, for every text of one checked proposal that would be kept. */
const char *proposal_credential(const cJSON *proposal);
/* A new list, in which those that say the same are one: the first, with the sources of all. */
NEVER_NULL cJSON *proposals_merge(const cJSON *proposals);
