/* Reading a loose object that may be damaged. */
#pragma once

#include "runner/workspace/git/git.h"

/* The id of the blob or tree that a file holds. False if it holds anything else, or more. */
bool loose_hash(int fd, git_oid *id);
