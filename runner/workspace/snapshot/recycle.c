#include "runner/workspace/snapshot/recycle.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/file.h"
#include "common/path.h"
#include "runner/workspace/git/fields.h"
#include "runner/workspace/storage/cache.h"

#define MOST_TRIED 8
/* Taking an entry costs its own commit as much again, if that is run once more. */
#define ENTRIES_FOR_EACH_CHANGE 10

int recycle_offer(const struct snapshot *snapshot, size_t entries)
{
    auto_free char *text = format("%s %zu\n", git_id_text(&snapshot->tree).hex, entries);
    return entries > TREE_MOST_ENTRIES / 2 ? 0
                                           : file_write_text(snapshot->lock, RECYCLE_OFFER, text);
}

/* Gives 1 with the entry's tree, if that differs little and its index is whole. */
static int suits(const struct snapshot *snapshot, const char *folder, int entry, git_oid *tree,
                 struct error *err)
{
    auto_buffer struct buffer offer = {0};
    if (!file_exists(entry, "ready") || file_read(entry, RECYCLE_OFFER, KIB, &offer) < 0 ||
        offer.length <= GIT_OID_HEXSZ || git_oid_fromstrn(tree, offer.data, GIT_OID_HEXSZ) < 0)
        return 0;
    int64_t changes =
        strtoll(offer.data + (size_t)GIT_OID_HEXSZ, NULL, 10) / ENTRIES_FOR_EACH_CHANGE;
    if (changes <= 0)
        return 0;
    auto_inspection struct inspection inspection = {snapshot->inspector, .operation = "is_near"};
    auto_message struct message request = {0};
    auto_message struct message answer = {0};
    auto_free char *files = path_join(folder, "files");
    strings_add_all(&inspection.reads, &snapshot->objects);
    if (file_exists(entry, SNAPSHOT_FETCHED))
        strings_adopt(&inspection.reads, path_join(folder, SNAPSHOT_FETCHED));
    message_put_strings(&request, &inspection.reads);
    strings_add(&inspection.reads, files);
    message_put_id(&request, tree);
    message_put_id(&request, &snapshot->tree);
    message_put_number(&request, changes);
    message_put_text(&request, files);
    if (inspect(&inspection, &request, &answer, err) < 0)
        return -1;
    bool near = message_take_flag(&answer);
    return message_finish(&answer, err) < 0 ? -1 : near;
}

static int take_from(const struct snapshot *snapshot, const char *folder, int draft,
                     struct leftover *leftover, struct error *err)
{
    auto_close int entry = cache_seize(folder);
    int suitable = entry < 0 ? 0 : suits(snapshot, folder, entry, &leftover->tree, err);
    if (suitable <= 0 || tree_remove(entry, "ready") < 0)
        return suitable < 0 ? -1 : 0;
    bool readable =
        renameat(entry, SNAPSHOT_FETCHED, draft, SNAPSHOT_FETCHED) == 0 || errno == ENOENT;
    leftover->present = readable && renameat(entry, "files/.git", draft, RECYCLED_GIT) == 0 &&
                        renameat(entry, "files", draft, "files") == 0;
    tree_remove(AT_FDCWD, folder);
    return 0;
}

int recycle_take(const struct snapshot *snapshot, const char *state, const char *family, int draft,
                 struct leftover *leftover, struct error *err)
{
    auto_error struct error unlisted = {0};
    auto_strings struct strings folders = {0};
    cache_list_recent(state, CACHE_SNAPSHOTS, family, &folders, &unlisted);
    for (size_t i = 0; i < folders.count && i < MOST_TRIED && !leftover->present; i++) {
        if (take_from(snapshot, folders.items[i], draft, leftover, err) < 0)
            return -1;
    }
    return 0;
}
