/* What an audit could not judge, so that its silence is never taken for safety. */
#include "castes/audit/judge.h"

static const char *const why_in_words[] = {
    [WHY_UNPINNED] = "it has no lower bound",
    [WHY_NOT_REGISTRY] = "it comes from a URL, a path or git",
    [WHY_OTHER_REGISTRY] = "it comes from another registry",
    [WHY_WORKSPACE] = "the workspace gives its version",
    [WHY_NO_VERSION] = "it is not a version or a range",
    [WHY_REPLACED] = "a replace directive takes its place",
    [WHY_VARIABLE] = "it depends on a variable",
    [WHY_NO_REQUIREMENT] = "it is not a requirement",
    [WHY_NO_REQUIREMENTS_FILE] = "the file is not a list of requirements",
    [WHY_UNREAD_KIND] = "the audit does not read this kind of file",
    [WHY_INCLUDED_FROM_OUTSIDE] = "it is included from outside the repository",
};

static enum why_unchecked why_unchecked(const struct manifest *file,
                                        const struct dependency *dependency)
{
    auto_bounds struct bounds range = {0};
    if (dependency->unchecked)
        return dependency->unchecked;
    if (!bounds_parse(&range, file->format->ecosystem, dependency->dialect, dependency->spec))
        return WHY_NO_VERSION;
    for (size_t i = 0; i < range.alternatives; i++) {
        if (!bounds_floor(&range, i))
            return WHY_UNPINNED;
    }
    return WHY_NONE;
}

/* Whether a lock file, or a file that is installed along with this one, has its version. */
static bool pinned_elsewhere(const struct survey *survey, const struct manifest *file,
                             const char *key)
{
    array_each (other, survey) {
        if (other->group != file->group && !strings_has(&file->locks, other->path))
            continue;
        manifest_each (dependency, other, key) {
            if (!why_unchecked(other, dependency))
                return true;
        }
    }
    return false;
}

static size_t cover_file(const struct audit *audit, const struct manifest *file,
                         struct strings *uncovered)
{
    enum ecosystem ecosystem = file->format->ecosystem;
    if (file->dependencies.count && !advisories_count(audit->advisories, ecosystem)) {
        auto_free char *why = format("there are no advisories for %s", ecosystem_name(ecosystem));
        findings_add_unchecked(audit->report, file->path, 0, "", why);
        strings_add_once(uncovered, ecosystem_name(ecosystem));
        return 0;
    }
    size_t checked = 0;
    array_each (dependency, &file->dependencies) {
        enum why_unchecked why = why_unchecked(file, dependency);
        bool lacks_version = why == WHY_UNPINNED || why == WHY_WORKSPACE;
        checked += !why && !dependency->unused;
        if (why && !(lacks_version && pinned_elsewhere(audit->survey, file, dependency->key)))
            findings_add_unchecked(audit->report, file->path, manifest_line(file, dependency->at),
                                   dependency->name, why_in_words[why]);
    }
    return checked;
}

void coverage_check(const struct audit *audit)
{
    cJSON *files = json_set(audit->report, "files", json_list());
    auto_strings struct strings uncovered = {0};
    size_t checked = 0;
    array_each (file, audit->survey) {
        json_append(files, json_string(file->path));
        checked += cover_file(audit, file, &uncovered);
        if (file->fault)
            findings_add_fault(audit->report, file);
    }
    strings_each (folder, &audit->survey->passed_over)
        findings_add_unchecked(audit->report, folder, 0, "", "it holds copies of other projects");
    json_set_strings(audit->report, "without_advisories", &uncovered);
    json_set_integer(audit->report, "versions_checked", (int64_t)checked);
    json_set_integer(audit->report, "advisories_read",
                     (int64_t)advisories_total(audit->advisories));
}
