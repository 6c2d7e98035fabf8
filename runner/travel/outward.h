/* The one rule for a run that leaves for readers who do not decide on it: in an export, a bucket, a
 * workflow's result, CI's reports, a pull request, or a reply to a token that may not approve it.
 * They get no credential that was typed into the pin, and nothing that code beside held-out tests
 * may have chosen, as it could spell those out. */
#pragma once

#include "runner/record/record.h"

bool outward_had_held_out(const struct record *record);
/* A copy to show in its place, for the caller to free. */
NEVER_NULL struct record *outward_record(const struct record *record);
/* Whether held-out tests keep that file of its evidence at home. */
bool outward_withholds(const struct record *record, const char *name);
/* Appends the sorted paths of the files of its evidence that leave, and unless `objects` is NULL
 * those of its objects. The patch and the record are not among them. */
int outward_list_files(const struct record *record, struct strings *files, struct strings *objects,
                       struct error *err);
