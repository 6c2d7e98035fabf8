/* Risk flags: what in a change a person should look at before approving it. */
#pragma once

#include "common/text.h"

#define RISK_SECRET_LEAK "secret_leak"
#define RISK_POLICY_FILE "policy_file"
#define RISK_SETUP_SCRIPT "setup_script"
#define POLICY_FILE_MEANING "changes a policy, which decides how later runs are judged"
#define SETUP_SCRIPT_MEANING "the set-up runs it, with its network and tokens once it has landed"

/* One changed path. A mode is git's (0100644, 0100755, 0120000), or 0 where the path is absent. */
struct change {
    const char *path;
    unsigned old_mode;
    unsigned new_mode;
    const char *old_content; /* not NUL-terminated; NULL where the path is absent */
    size_t old_length;
    const char *new_content;
    size_t new_length;
};

/* The verification command, or NULL; and where it runs, from the top. */
struct pin {
    const char *command;
    const char *directory;
};

/* What policy/risk/context.h finds out about a changed path. */
struct risk_context {
    bool hook, test_deleted, test_changed, pin_file, conflict_markers, policy_file;
};

struct risk_kind {
    const char *name; /* as it appears in a record's risk_flags */
    const char *meaning;
};

/* Ends with a zeroed row. */
extern const struct risk_kind risk_kinds[];
/* Every flag that skep or one of its castes can raise. Ends with NULL. */
extern const char *const risk_flag_names[];
/* Those that keep a change on this machine unless they are accepted. Elsewhere it would run with a
 * CI's rights, or be read by anyone. Ends with NULL. */
extern const char *const risk_flags_held[];

struct risk {
    const struct risk_kind *kind;
    char *path;
};

/* Owns its items. A zeroed struct is empty. */
struct risks {
    struct risk *items;
    size_t count;
};

/* Whether git would show no diff of it. `bytes` may be NULL if `length` is 0. */
bool content_is_binary(const char *bytes, size_t length);

/* Appends the flags that one change raises. */
void risks_assess(struct risks *risks, const struct change *change, struct risk_context context);

/* Appends "claim_mismatch" for each path that only the worker's claim or only our capture has. */
void risks_compare_claim(struct risks *risks, const struct strings *claimed,
                         const struct strings *captured);

void risks_free(struct risks *risks);
