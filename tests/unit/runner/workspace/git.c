#include "runner/workspace/git/git.h"

#include "tests/support/shell.h"

SCRATCH_SUITE(git_names);

Test(git_names, are_valid_exactly_where_git_would_index_them)
{
    static const char *const names[] = {
        "a",       ".git",        ".GIT",         ".git.",    ".git ",   ".git . ", ".git:x",
        ".git\\x", "x\\.git",     ".gitx",        ".git.x",   "x.git",   "git~1",   "GIT~1.",
        "git~2",   "git~10",      "..",           "...",      ".",       "a b",     "a\\b",
        ".github", ".gitmodules", ".GitModules ", "gitmod~1", ".gitmod",
    };
    static const git_filemode_t kinds[] = {GIT_FILEMODE_BLOB, GIT_FILEMODE_LINK};
    const char *blob = sh_ok("git init -q && git hash-object -w /dev/null");
    for (size_t i = 0; i < LENGTH(names); i++) {
        for (size_t k = 0; k < LENGTH(kinds); k++) {
            struct ran git =
                sh("git update-index --add --cacheinfo %o %s '%s'", kinds[k], blob, names[i]);
            cr_expect_eq(git_name_is_valid(names[i], kinds[k]), git.status == 0, "%s as %o: %s",
                         names[i], kinds[k], git.err);
        }
    }
}
