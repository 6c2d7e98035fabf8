#include "runner/travel/cargo.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/id.h"
#include "common/path.h"
#include "common/places.h"
#include "runner/record/outcome.h"
#include "runner/record/shapes.h"
#include "runner/supervisor/stage/evidence.h"
#include "runner/travel/format.h"
#include "runner/travel/outward.h"

/* A member's headers, padding and line in the list take less than this and three times its name. */
#define OVERHEAD (4 * KIB)

/* The verdict is the sealed one. A denial since then lowers it, and what was accepted here is for
 * the importer's operator to accept again. */
static int describe(const struct record *stored, struct buffer *text, struct error *err)
{
    auto_json cJSON *kept = evidence_read_json(stored, EVIDENCE_RECORD, err);
    auto_record struct record *sealed = kept ? record_import(kept, err) : NULL;
    if (!sealed)
        return -1;
    if (record_verdict(stored) == VERDICT_DENIED)
        outcome_overrule(sealed, REASON_APPROVAL_DENIED, "it was denied where it ran");
    else if (sealed->state == STATE_COMPLETED && strings_has(&sealed->accepted, TESTS_REWRITTEN))
        outcome_overrule(sealed, REASON_TESTS_REWRITTEN, NULL);
    if (!sealed->diff_base)
        free_at(&sealed->base_branch);
    /* The store may have moved since the seal. */
    replace_text(&sealed->evidence, copy_text(stored->evidence));
    auto_record struct record *shown = outward_record(sealed);
    auto_json cJSON *json = shape_write(&travelling_shape, shown, NULL);
    json_set_integer(json, "format", TRAVEL_FORMAT);
    json_print(text, json, true);
    buffer_add_byte(text, '\n');
    return 0;
}

char *cargo_name(const char *path)
{
    const char *object = path_within(path, EVIDENCE_OBJECTS);
    return object ? path_join(TRAVEL_CHANGE, object) : path_join(TRAVEL_EVIDENCE, path);
}

static bool fits_an_import(const struct cargo *cargo, int folder)
{
    size_t bytes = cargo->record.length + MIB;
    strings_each (path, &cargo->paths) {
        auto_free char *name = cargo_name(path);
        struct stat status = {0};
        if (strlen(name) > TRAVEL_LONGEST_NAME)
            return false;
        /* A file that has gone is for the seal to report. */
        if (fstatat(folder, path, &status, AT_SYMLINK_NOFOLLOW) == 0)
            bytes += (size_t)status.st_size + OVERHEAD + 3 * strlen(name);
    }
    return bytes <= TRAVEL_LARGEST && cargo->record.length <= TRAVEL_LARGEST_RECORD &&
           cargo->paths.count < TRAVEL_MOST_FILES;
}

int cargo_choose(const struct record *record, struct cargo *cargo, struct error *err)
{
    auto_close int folder = directory_open(AT_FDCWD, record->evidence);
    if (folder < 0)
        return error_errno(err, "cannot open %s", record->evidence);
    if (describe(record, &cargo->record, err) < 0 ||
        outward_list_files(record, &cargo->paths, record->tree ? &cargo->paths : NULL, err) < 0)
        return -1;
    if (fits_an_import(cargo, folder))
        return 0;
    auto_free char *skep = places_invocation();
    error_set(err,
              "run %s is too large for any import, which takes %zu GiB in all, a record of %zu MiB "
              "and names of %d bytes",
              id_short(record->task_id), TRAVEL_LARGEST / GIB, TRAVEL_LARGEST_RECORD / MIB,
              TRAVEL_LONGEST_NAME);
    return error_fix(err, "land it here, and move its branch with git: %s review %s --approve",
                     skep, id_short(record->task_id));
}

void cargo_free(struct cargo *cargo)
{
    strings_free(&cargo->paths);
    buffer_free(&cargo->record);
}
