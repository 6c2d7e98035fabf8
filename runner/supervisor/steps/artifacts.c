#include "runner/supervisor/steps/artifacts.h"

#include <fcntl.h>
#include <strings.h>

#include "common/beneath.h"
#include "common/path.h"
#include "policy/landing.h"
#include "runner/record/shapes.h"

#define MOST_ARTIFACTS 1000
#define ARTIFACTS_LIMIT (2 * GIB)

static int check_artifact_path(const char *path, struct error *err)
{
    auto_strings struct strings steps = {0};
    strings_split(&steps, path, '/');
    if (*path == '/' || strings_has(&steps, ".."))
        return error_set(err, "%s is not a path inside the workspace", path);
    strings_each (step, &steps) {
        if (!text_is(step, ".") && !git_name_is_valid(step, GIT_FILEMODE_BLOB))
            return error_set(err, "%s lies in a .git", path);
    }
    return steps.count ? 0 : error_set(err, "its path is empty");
}

static int check_room(const struct record *record, const char *path, size_t size, struct error *err)
{
    array_each (kept, &record->artifacts)
        size += (size_t)kept->size;
    if (record->artifacts.count < MOST_ARTIFACTS && size <= ARTIFACTS_LIMIT)
        return 0;
    auto_free char *limit = size_text(ARTIFACTS_LIMIT);
    return error_set(err, "at %s, the artifacts pass the limit of %d files or %s", path,
                     MOST_ARTIFACTS, limit);
}

/* Gives the artifact's entry in the record. One that is already kept is not kept twice. */
static const struct artifact *keep(const struct keeping *keeping, const char *kind,
                                   const char *given, struct error *err)
{
    struct record *record = keeping->record;
    if (check_artifact_path(given, err) < 0)
        return NULL;
    auto_free char *path = path_tidy(given);
    if (record_artifact(record, path))
        return record_artifact(record, path);
    struct stat status;
    auto_close int fd = workspace_open(keeping->workspace, path, ARTIFACTS_LIMIT, &status, err);
    const char *inner = path_within(path, ARTIFACTS_DIRECTORY);
    auto_free char *name =
        inner && *inner ? path_join("artifacts", inner) : path_join("files", path);
    struct copied copied;
    if (fd < 0 || check_room(record, path, (size_t)status.st_size, err) < 0 ||
        evidence_copy(keeping->evidence, name, fd, &copied, err) < 0)
        return NULL;
    /* The event log is output, in which a secret is only masked. */
    auto_free char *own_log = task_events_path(keeping->task);
    if (copied.masked && !text_is(path, own_log))
        record_add_leak(record, path);
    struct artifact *artifact = array_add(&record->artifacts);
    *artifact =
        (struct artifact){.kind = copy_text(kind),
                          .name = take(path),
                          .path = path_join(keeping->evidence->path, name),
                          .sha256 = copy_text(copied.kept.hex),
                          .unmasked_sha256 = copied.masked ? copy_text(copied.original.hex) : NULL,
                          .size = (int64_t)copied.size};
    return artifact;
}

static int keep_as_declared(const struct keeping *keeping, const struct worker_artifact *declared,
                            struct error *err)
{
    const struct artifact *kept = keep(keeping, declared->kind, declared->path, err);
    if (!kept)
        return -1;
    const char *actual = kept->unmasked_sha256 ? kept->unmasked_sha256 : kept->sha256;
    if (strcasecmp(actual, declared->sha256) == 0)
        return 0;
    return error_set(err, "%s has the SHA-256 %s, but the result says %.64s", declared->path,
                     actual, declared->sha256);
}

int artifacts_keep_declared(const struct keeping *keeping, const struct worker_result *result,
                            struct error *err)
{
    if (result->artifacts.count > MOST_ARTIFACTS)
        return error_set(err, "the worker's artifacts: there are more than %d", MOST_ARTIFACTS);
    array_each (declared, &result->artifacts) {
        if (keep_as_declared(keeping, declared, err) < 0)
            return error_context(err, "the worker's artifacts");
    }
    return 0;
}

static void note_unmatched(struct record *record, const struct strings *patterns,
                           const struct strings *written)
{
    strings_each (pattern, patterns) {
        bool matched = false;
        strings_each (path, written)
            matched |= landing_pattern_matches(pattern, path);
        if (!matched)
            record_note(record, "--artifact %s matches no file that the job made", pattern);
    }
}

int artifacts_keep_written(const struct keeping *keeping, struct inspection *listing,
                           const struct strings *patterns, bool all, struct error *err)
{
    auto_error struct error unkept = {0};
    auto_strings struct strings written = {0};
    auto_strings struct strings skipped = {0};
    if (!all && !patterns->count)
        return 0;
    int status = workspace_list_written(keeping->workspace, listing, all ? NULL : patterns,
                                        MOST_ARTIFACTS, &written, &skipped, err);
    /* Even past a limit, what was found up to there is kept. */
    strings_each (path, &written) {
        if (keep(keeping, "file", path, status < 0 ? &unkept : err))
            continue;
        status = -1;
        break;
    }
    if (status == 0)
        note_unmatched(keeping->record, patterns, &written);
    record_note_skipped(keeping->record, &skipped, "only regular files come back");
    return status < 0 ? error_context(err, "cannot keep the job's files") : 0;
}

int artifacts_adopt(struct record *record, struct evidence *evidence, const struct record *earlier,
                    struct error *err)
{
    array_each (artifact, &earlier->artifacts) {
        const char *name = path_within(artifact->path, earlier->evidence);
        auto_close int fd = open(artifact->path, O_RDONLY | O_CLOEXEC);
        struct copied copied;
        if (fd < 0 || !name)
            return error_errno(err, "cannot read %s", artifact->path);
        if (evidence_copy(evidence, name, fd, &copied, err) < 0)
            return -1;
        struct artifact *own = array_add(&record->artifacts);
        shape_copy(&artifact_shape, artifact, own);
        replace_text(&own->path, path_join(evidence->path, name));
        replace_text(&own->sha256, copy_text(copied.kept.hex));
    }
    return 0;
}
