/* What rules a version out for a pin: its own range, or another that must hold along with it. */
#include "castes/audit/judge.h"

#include "castes/audit/ownership.h"
#include "common/path.h"

static char *describe_clause(const struct manifest *file, const struct dependency *dependency,
                             const struct clause *clause)
{
    return format("%s line %zu has %.*s", file->path, manifest_line(file, dependency->at),
                  (int)(clause->end - clause->at), dependency->spec + clause->at);
}

/* Whether a file is a project's manifest, lies beside it as hatch.toml does, is of a member of its
 * workspace, or is included by it. */
static bool belongs_to(const struct survey *survey, const struct manifest *file,
                       const struct manifest *project)
{
    if (file->format != REQUIREMENTS_FORMAT) {
        auto_free char *folder = path_parent(file->path), *own = path_parent(project->path);
        return text_is(folder, own) || ownership_is_member(project, folder);
    }
    array_each (part, survey) {
        if (part->group == file->group && part->project == project->group)
            return true;
    }
    return false;
}

/* pip holds a package to every line that names it, in all the files that it is given. So does a
 * tool that locks a workspace. */
static bool files_meet(const struct survey *survey, const struct manifest *one,
                       const struct manifest *other)
{
    if (one->group == other->group)
        return true;
    strings_each (lock, &one->locks) {
        if (strings_has(&other->locks, lock))
            return true;
    }
    if (one->format == REQUIREMENTS_FORMAT && other->format == REQUIREMENTS_FORMAT)
        return false;
    array_each (project, survey) {
        if (project->format->ecosystem == one->format->ecosystem && !project->format->locks &&
            project->format != REQUIREMENTS_FORMAT && belongs_to(survey, one, project) &&
            belongs_to(survey, other, project))
            return true;
    }
    return false;
}

/* Whether `other` has a say in the version that is installed for `own`. */
static bool has_say(const struct dependency *other, const struct dependency *own)
{
    const enum installed ours = own->installed, theirs = other->installed;
    if (own->marker && other->marker && !text_is(own->marker, other->marker))
        return false;
    if (ours == INSTALLED_FOR_BUILD || theirs == INSTALLED_FOR_BUILD)
        return ours == theirs;
    if (ours == INSTALLED_APART || theirs == INSTALLED_APART)
        return ours == theirs && own->environment == other->environment;
    if (ours == INSTALLED_OVER_PROJECT && theirs == ours)
        return !own->environment || !other->environment || own->environment == other->environment;
    return ours != INSTALLED_AS_OVERRIDE || theirs == ours || theirs == INSTALLED_AS_CONSTRAINT;
}

/* The upper bound that a floor implies holds, unless that floor is itself raised far enough. */
static bool moves_along(const struct range_pin *other, const char *to)
{
    const struct audit *audit = other->audit;
    const enum ecosystem ecosystem = other->range->ecosystem;
    if (other->dependency->hash && !audit->relocks)
        return false;
    auto_free char *locked = locks_resolve(audit->survey, other->file, other->dependency->key,
                                           other->range, other->floor->alternative);
    auto_free char *judged = locked ? take(locked) : bounds_least(other->range, other->floor);
    auto_exposure struct exposure exposure = {0};
    advisories_check(audit->advisories, ecosystem, other->dependency->name, judged, &exposure);
    return exposure.fixed && version_compare(ecosystem, exposure.fixed, to) >= 0;
}

/* The clause of one alternative that `to` lies beyond, or NULL. */
static const struct clause *find_clause(struct range_pin other, size_t alternative, const char *to)
{
    other.floor = bounds_floor(other.range, alternative);
    array_each (clause, other.range) {
        if (clause->alternative != alternative || !bounds_clause_excludes(other.range, clause, to))
            continue;
        if (clause_is_cap(clause) ||
            (version_compare(other.range->ecosystem, to, clause->version) > 0 &&
             !(clause == other.floor && moves_along(&other, to))))
            return clause;
    }
    return NULL;
}

/* Two ranges that already have no version in common are for different installations. */
static char *cap_in(const struct range_pin *pin, struct manifest *file,
                    const struct dependency *dependency, const char *to)
{
    auto_bounds struct bounds range = {0};
    if (!bounds_parse(&range, file->format->ecosystem, dependency->dialect, dependency->spec))
        return NULL;
    const struct range_pin other = {pin->audit, file, dependency, .range = &range};
    auto_free char *least = bounds_least(pin->range, pin->floor);
    const struct clause *cap = NULL;
    for (size_t i = 0; i < range.alternatives; i++) {
        const struct clause *clause = find_clause(other, i, to);
        if (!clause)
            return NULL;
        if (!bounds_clause_excludes(&range, clause, least) ||
            version_compare(range.ecosystem, least, clause->version) < 0)
            cap = clause;
    }
    return cap ? describe_clause(file, dependency, cap) : NULL;
}

/* Python has one version of a package, and Cargo one of each compatible series. npm nests them. */
static bool is_single(const struct range_pin *pin, const char *to)
{
    const enum ecosystem ecosystem = pin->range->ecosystem;
    auto_bounds struct bounds series = {0};
    return ecosystem == ECOSYSTEM_PYPI ||
           (ecosystem == ECOSYSTEM_CRATES &&
            bounds_parse(&series, ecosystem, DIALECT_CARGO, pin->floor->version) &&
            bounds_admits(&series, 0, to));
}

static char *cap_elsewhere(const struct range_pin *pin, const char *to)
{
    const struct survey *survey = pin->audit->survey;
    const char *key = pin->dependency->key;
    array_each (file, survey) {
        if (file->format->ecosystem != pin->range->ecosystem || file->format->locks)
            continue;
        manifest_each (other, file, key) {
            if (other == pin->dependency || other->unchecked || !has_say(other, pin->dependency))
                continue;
            auto_free char *cap = cap_in(pin, file, other, to);
            if (cap && files_meet(survey, file, pin->file))
                return take(cap);
        }
    }
    return NULL;
}

char *caps_find(const struct range_pin *pin, const char *to)
{
    if (pin->dependency->shared)
        return format("%s line %zu has an anchor, so a bump could move other packages too",
                      pin->file->path, manifest_line(pin->file, pin->dependency->at));
    array_each (clause, pin->range) {
        if (clause != pin->floor && clause->alternative == pin->floor->alternative &&
            bounds_clause_excludes(pin->range, clause, to))
            return describe_clause(pin->file, pin->dependency, clause);
    }
    auto_free char *module = format("%s %s", pin->dependency->name, to);
    if (strings_has(&pin->file->excluded, module))
        return format("%s has exclude %s", pin->file->path, module);
    return is_single(pin, to) ? cap_elsewhere(pin, to) : NULL;
}
