/* The pins of the manifests: which are unsafe, and whether each can be raised. */
#include "castes/audit/judge.h"

static enum obstacle find_obstacle(const struct range_pin *pin, const char *to, char **detail)
{
    if (!to)
        return OBSTACLE_NO_FIX;
    if ((*detail = caps_find(pin, to)))
        return OBSTACLE_CAPPED;
    /* With the old hashes, the new version would not install at all. */
    return pin->dependency->hash && !pin->audit->relocks ? OBSTACLE_HASH : OBSTACLE_NONE;
}

static void raise_pin(const struct range_pin *pin, const struct finding *found)
{
    size_t at;
    char *text = bounds_raise(pin->range, pin->floor, found->exposure->fixed, &at);
    *array_add(&pin->file->edits) =
        (struct edit){pin->dependency->at + at, pin->floor->end - at, text};
    cJSON *bump = findings_add_bump(pin->audit->report, found);
    json_set_strings(bump, "locks", &pin->file->locks);
    if (pin->dependency->hash)
        json_set_text(bump, "old_hash", pin->dependency->hash);
}

static bool is_within_caps(const void *pin, const char *version)
{
    auto_free char *cap = caps_find(pin, version);
    return !cap;
}

/* Where a cap rules out the whole fix, a release that it allows may still fix a part. */
static void raise_within_caps(const struct range_pin *pin, const char *judged, const char *from)
{
    auto_exposure struct exposure exposure = {0};
    auto_free char *detail = NULL;
    advisories_check_within(pin->audit->advisories, pin->range->ecosystem, pin->dependency->name,
                            judged, &(struct release_filter){is_within_caps, pin}, &exposure);
    if (!find_obstacle(pin, exposure.fixed, &detail))
        raise_pin(pin, &(struct finding){pin->file, pin->dependency, from, &exposure});
}

/* `locked` is NULL if no lock file has a version for the pin. */
static void judge_pin(const struct range_pin *pin, const char *locked, bool raise)
{
    auto_free char *judged = locked ? copy_text(locked) : bounds_least(pin->range, pin->floor);
    const char *from = locked ? locked : pin->floor->version;
    auto_exposure struct exposure exposure = {0};
    advisories_check(pin->audit->advisories, pin->range->ecosystem, pin->dependency->name, judged,
                     &exposure);
    struct finding found = {pin->file, pin->dependency, from, &exposure};
    /* What is locked is reported with its lock file. */
    if (!raise && !locked)
        findings_add_asides(pin->audit->report, &found);
    if (!exposure.ids.count)
        return;
    auto_free char *detail = NULL;
    enum obstacle obstacle = find_obstacle(pin, exposure.fixed, &detail);
    if (!raise)
        findings_add_left(pin->audit->report, &found, obstacle ? obstacle : OBSTACLE_RETURNED,
                          detail);
    else if (!obstacle)
        raise_pin(pin, &found);
    else if (obstacle == OBSTACLE_CAPPED)
        raise_within_caps(pin, judged, from);
}

/* A range is judged by what its lock file installs, and otherwise by the least that it allows. */
static void judge_dependency(const struct audit *audit, struct manifest *file,
                             const struct dependency *dependency, bool raise)
{
    auto_bounds struct bounds range = {0};
    if (dependency->unchecked ||
        !bounds_parse(&range, file->format->ecosystem, dependency->dialect, dependency->spec))
        return;
    bool locked = false;
    for (size_t i = 0; i < range.alternatives; i++) {
        struct range_pin pin = {audit, file, dependency, &range, bounds_floor(&range, i)};
        auto_free char *version = locks_resolve(audit->survey, file, dependency->key, &range, i);
        locked |= version != NULL;
        if (version && pin.floor)
            judge_pin(&pin, version, raise);
    }
    for (size_t i = 0; !locked && i < range.alternatives; i++) {
        struct range_pin pin = {audit, file, dependency, &range, bounds_floor(&range, i)};
        if (pin.floor)
            judge_pin(&pin, NULL, raise);
    }
}

static void judge_manifests(const struct audit *audit, bool raise)
{
    array_each (file, audit->survey) {
        if (file->format->locks)
            continue;
        array_each (dependency, &file->dependencies)
            judge_dependency(audit, file, dependency, raise);
    }
}

void pins_bump(const struct audit *audit)
{
    judge_manifests(audit, true);
}

void pins_check(const struct audit *audit)
{
    judge_manifests(audit, false);
}
