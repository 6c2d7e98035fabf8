/* Object ids, paths and a job's identity, as fields of the inspector's messages. */
#pragma once

#include "runner/inspector/inspector.h"
#include "runner/workspace/git/git.h"

void message_put_id(struct message *message, const git_oid *id);
git_oid message_take_id(struct message *message);

/* A path in which git allows every name, so one that leads into no .git. */
const char *message_take_git_path(struct message *message);

void message_put_identity(struct message *message, const struct identity *identity);
struct identity message_take_identity(struct message *message);
