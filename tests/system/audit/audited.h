/* What the tests of the audit caste add to those of approvals: advisories in the folder `osv`.
 * For each ecosystem, `old` is unsafe below 1.2.3, `ancient` below 2.0.0, and `doomed` always.
 * Go's are under example.org/. Texts of JSON and TOML are written with ' for ". */
#pragma once

#include "tests/system/approvals/scene.h"

#define AUDIT_SUITE(name) TestSuite(name, .init = audited_enter, .fini = fixture_leave)

void audited_enter(void);
/* Adds an advisory. `fixed` may be NULL. */
void advise(const char *id, const char *ecosystem, const char *name, const char *introduced,
            const char *fixed);

/* Commits what is in repo, and audits it. */
struct ended audit(const char *options);
/* A file of the last run's tree, byte for byte. */
const char *patched(const char *path);
/* A field of the last run's audit.json. */
const char *audit_report(const char *path);
/* The given fields of each entry in one of its lists: a line for each, joined by spaces. */
const char *rows(const char *list, const char *keys);

/* Writes a file in repo, where {A -> B} stands for A, and notes that an audit should make it B. */
void given(const char *path, const char *marked);
/* Checks every such file against the last run's tree. */
void expect_edits(void);
