/* The patterns of --auto-approve-path. */
#include <string.h>

#include "common/glob.h"
#include "common/path.h"
#include "policy/landing.h"

bool landing_pattern_matches(const char *pattern, const char *path)
{
    const char *glob = pattern + (*pattern == '/');
    bool folder = text_ends(pattern, "/");
    if (!folder && glob_matches(glob, strchr(pattern, '/') ? path : path_name(path)))
        return true;
    /* Unlike in git, a wildcard names a folder only with a final slash. Otherwise "*.md" would
     * let in "x.md/install.sh". */
    if (!*glob || (!folder && strpbrk(glob, "*?[")))
        return false;
    auto_free char *below = format("%s%s**", glob, folder ? "" : "/");
    return glob_matches(below, path);
}

/* What is wrong with a pattern, or NULL. */
static const char *find_fault(const char *pattern)
{
    auto_strings struct strings parts = {0};
    strings_split(&parts, pattern, '/');
    if (!parts.count)
        return "it names no file";
    if (*pattern == '!')
        return "a pattern cannot be negated";
    if (strstr(pattern, "//") || strings_has(&parts, ".") || strings_has(&parts, ".."))
        return "no path in a repository has \".\", \"..\" or \"//\" in it";
    if (!glob_can_match(pattern))
        return "it has a malformed [set], or ends in a backslash";
    strings_each (part, &parts) {
        if (strstr(part, "**") && !text_is(part, "**"))
            return "\"**\" must stand alone between slashes";
    }
    return NULL;
}

int landing_pattern_check(const char *option, const char *pattern, struct error *err)
{
    const char *fault = find_fault(pattern);
    if (!fault)
        return 0;
    error_usage(err, "cannot use \"%s\" for --%s: %s", pattern, option, fault);
    return error_fix(
        err, "write the pattern from the top of the repository: 'docs/', '*.md', 'api/**/*.snap'");
}
