/* Finding renames as git does: equal content first, and then content that is at least half alike.
 * libgit2 has another measure of that, and so pairs other files. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/path.h"
#include "policy/risk.h"
#include "runner/workspace/inspected/merge.h"

#define EMPTY_BLOB "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
#define LONGEST_PIECE 64
/* Git's limits: on equal files that are tried for a matching name, and on pairs to compare. */
#define MOST_TWINS 100
#define MOST_PAIRS ((size_t)7000 * 7000)
#define KEPT_MATCHES 4
#define FULL_SCORE 60000
#define LEAST_SCORE (FULL_SCORE / 2)
/* From here on, a file that has kept its name is preferred to any closer one. */
#define NAMESAKE_SCORE (FULL_SCORE * 3 / 4)

/* A line, or a part of a long one. */
struct piece {
    uint32_t hash, bytes;
};

/* One end of a possible rename. */
struct end {
    struct slot *slot;
    struct version version;
    size_t size;
    struct {
        struct piece *items;
        size_t count;
    } pieces; /* sorted */
};

struct ends {
    struct end *items;
    size_t count;
};

struct match {
    struct slot *old, *new;
    size_t score;
};

struct matches {
    struct match *items;
    size_t count;
};

static void ends_free(struct ends *ends)
{
    array_each (end, ends)
        free(end->pieces.items);
    free(ends->items);
}

static void pair(struct slot *old, struct slot *new, enum side side)
{
    old->renamed[side] = new;
    new->renamed[side] = old;
}

static bool are_namesakes(const struct slot *one, const struct slot *other)
{
    return text_is(path_name(one->path), path_name(other->path));
}

/* Empty files are all equal, which says nothing of where one went. */
static void list_ends(const struct merger *merger, enum side has, enum side lacks,
                      struct ends *ends)
{
    array_each (slot, &merger->slots) {
        if (slot->of[has].mode && !slot->of[lacks].mode &&
            git_oid_streq(&slot->of[has].id, EMPTY_BLOB) != 0)
            *array_add(ends) = (struct end){slot, .version = slot->of[has]};
    }
}

static int by_place(const struct slot *one, const struct slot *other)
{
    return (one > other) - (one < other);
}

static int by_content(const void *left, const void *right)
{
    const struct end *one = left, *other = right;
    int order = git_oid_cmp(&one->version.id, &other->version.id);
    return order ? order : by_place(one->slot, other->slot);
}

static void pair_equal(struct ends *olds, struct ends *news, enum side side)
{
    qsort(olds->items, olds->count, sizeof(struct end), by_content);
    qsort(news->items, news->count, sizeof(struct end), by_content);
    const struct end *first = olds->items, *last = olds->items + olds->count;
    array_each (new, news) {
        const git_oid *id = &new->version.id;
        while (first < last &&
               (first->slot->renamed[side] || git_oid_cmp(&first->version.id, id) < 0))
            first++;
        struct slot *best = NULL;
        for (const struct end *old = first;
             old < last && old - first < MOST_TWINS && git_oid_equal(&old->version.id, id); old++) {
            if (!old->slot->renamed[side] &&
                S_ISREG(old->version.mode) == S_ISREG(new->version.mode) &&
                (!best || (!are_namesakes(best, new->slot) && are_namesakes(old->slot, new->slot))))
                best = old->slot;
        }
        if (best)
            pair(best, new->slot, side);
    }
}

static int by_hash(const void *left, const void *right)
{
    uint64_t one, other;
    memcpy(&one, left, sizeof(one));
    memcpy(&other, right, sizeof(other));
    return (one > other) - (one < other);
}

static int cut_up(const struct merger *merger, struct end *end, struct error *err)
{
    auto_buffer struct buffer content = {0};
    if (git_read_blob(merger->objects, &end->version.id, end->slot->path, &content, err) < 0)
        return -1;
    const char *bytes = buffer_text(&content);
    bool text = !content_is_binary(bytes, content.length);
    struct piece piece = {0};
    for (size_t i = 0; i < content.length; i++) {
        if (text && bytes[i] == '\r' && bytes[i + 1] == '\n')
            continue;
        piece.hash = (piece.hash ^ (unsigned char)bytes[i]) * 16777619;
        if (++piece.bytes < LONGEST_PIECE && bytes[i] != '\n' && i + 1 < content.length)
            continue;
        *array_add(&end->pieces) = piece;
        piece = (struct piece){0};
    }
    end->size = content.length;
    qsort(end->pieces.items, end->pieces.count, sizeof(piece), by_hash);
    return 0;
}

/* The share of the larger file that the other also has. */
static size_t likeness(const struct end *old, const struct end *new)
{
    size_t larger = old->size > new->size ? old->size : new->size, shared = 0;
    if (old->size < larger / 2 || new->size < larger / 2)
        return 0;
    for (size_t i = 0, j = 0; i < old->pieces.count && j < new->pieces.count;) {
        int order = by_hash(&old->pieces.items[i], &new->pieces.items[j]);
        shared += order ? 0 : old->pieces.items[i].bytes;
        i += order <= 0;
        j += order >= 0;
    }
    return shared * FULL_SCORE / larger;
}

static int by_score(const void *left, const void *right)
{
    const struct match *one = left, *other = right;
    if (one->score != other->score)
        return one->score > other->score ? -1 : 1;
    return one->new != other->new ? by_place(one->new, other->new) : by_place(one->old, other->old);
}

/* Adds the best few, which keeps the list short even if every file is like every other. */
static void add_matches(struct matches *matches, const struct ends *olds, const struct end *new)
{
    struct match best[KEPT_MATCHES + 1] = {0};
    array_each (old, olds) {
        size_t score = likeness(old, new);
        if (score < LEAST_SCORE)
            continue;
        if (are_namesakes(old->slot, new->slot))
            score += score >= NAMESAKE_SCORE ? FULL_SCORE : 1;
        best[KEPT_MATCHES] = (struct match){old->slot, new->slot, score};
        qsort(best, LENGTH(best), sizeof(best[0]), by_score);
    }
    for (size_t i = 0; i < KEPT_MATCHES && best[i].score; i++)
        *array_add(matches) = best[i];
}

/* Where a file went matters only if the other side touched it, or added a file beside it. */
static bool matters(const struct merger *merger, const struct slot *slot, enum side side)
{
    return !slot->of[SIDE_BASE].mode ||
           !version_same(slot->of[SIDE_BASE], slot->of[side_opposite(side)]) ||
           path_within_any(slot->path, &merger->vacated[side]);
}

static void keep_unpaired(const struct merger *merger, struct ends *ends, enum side side)
{
    size_t kept = 0;
    array_each (end, ends) {
        if (!end->slot->renamed[side] && S_ISREG(end->version.mode) &&
            matters(merger, end->slot, side))
            ends->items[kept++] = *end;
    }
    ends->count = kept;
}

static int pair_alike(const struct merger *merger, struct ends *olds, struct ends *news,
                      enum side side, struct error *err)
{
    struct matches matches = {0};
    array_each (old, olds) {
        if (cut_up(merger, old, err) < 0)
            return -1;
    }
    int status = 0;
    for (size_t i = 0; status == 0 && i < news->count; i++) {
        if ((status = cut_up(merger, &news->items[i], err)) == 0)
            add_matches(&matches, olds, &news->items[i]);
        free_at(&news->items[i].pieces.items);
    }
    if (matches.count)
        qsort(matches.items, matches.count, sizeof(struct match), by_score);
    array_each (match, &matches) {
        if (!match->old->renamed[side] && !match->new->renamed[side])
            pair(match->old, match->new, side);
    }
    free(matches.items);
    return status;
}

int merge_find_renames(struct merger *merger, enum side side, struct error *err)
{
    cleanup(ends_free) struct ends olds = {0};
    cleanup(ends_free) struct ends news = {0};
    list_ends(merger, SIDE_BASE, side, &olds);
    list_ends(merger, side, SIDE_BASE, &news);
    if (!olds.count || !news.count)
        return 0;
    pair_equal(&olds, &news, side);
    keep_unpaired(merger, &olds, side);
    keep_unpaired(merger, &news, side);
    size_t pairs = olds.count * news.count;
    return pairs && pairs <= MOST_PAIRS ? pair_alike(merger, &olds, &news, side, err) : 0;
}

/* The move of a/b/file to c/b/file speaks for a, but that to c/file only for a/b. */
bool merge_moved_directory(const struct merger *merger, enum side side, const char *directory)
{
    array_each (slot, &merger->slots) {
        const char *rest = slot->renamed[side] ? path_within(slot->path, directory) : NULL;
        if (!rest || !*rest)
            continue;
        auto_free char *between = path_parent(rest);
        auto_free char *place = path_parent(slot->renamed[side]->path);
        auto_free char *tail = format("/%s", between);
        if (!*between || text_is(place, between) || text_ends(place, tail))
            return true;
    }
    return false;
}
