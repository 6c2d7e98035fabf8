#include "castes/researcher/rank.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "castes/researcher/terms.h"

/* BM25's k1 and b, at their usual values. */
#define SATURATION 1.2
#define LENGTH_WEIGHT 0.75
/* A passage with fewer terms counts as this long, or captions and menu entries would win. */
#define SHORTEST_PASSAGE 20

struct corpus {
    struct strings terms; /* the question's */
    size_t *holders;      /* for each term, how many passages have it */
    size_t *counts;       /* for each term, how often it is in the passage last counted */
    size_t passages;
    size_t total_length;
};

static void corpus_free(struct corpus *corpus)
{
    strings_free(&corpus->terms);
    free_at(&corpus->holders);
    free_at(&corpus->counts);
}

/* Fills `counts`, and gives the passage's length. */
static size_t count_terms(struct corpus *corpus, const struct passage *passage)
{
    auto_strings struct strings terms = {0};
    terms_split(passage->text, &terms);
    if (passage->heading)
        terms_split(passage->heading, &terms);
    memset(corpus->counts, 0, corpus->terms.count * sizeof(*corpus->counts));
    strings_each (term, &terms) {
        size_t place = strings_place(&corpus->terms, term);
        if (place < corpus->terms.count)
            corpus->counts[place]++;
    }
    return terms.count > SHORTEST_PASSAGE ? terms.count : SHORTEST_PASSAGE;
}

/* Adds a passage to the statistics, and tells whether it has any of the terms. */
static bool survey(struct corpus *corpus, const struct passage *passage)
{
    corpus->passages++;
    corpus->total_length += count_terms(corpus, passage);
    bool matches = false;
    for (size_t i = 0; i < corpus->terms.count; i++) {
        corpus->holders[i] += corpus->counts[i] > 0;
        matches |= corpus->counts[i] > 0;
    }
    return matches;
}

static double score(struct corpus *corpus, const struct passage *passage)
{
    double passages = (double)corpus->passages;
    double length = (double)count_terms(corpus, passage) * passages / (double)corpus->total_length;
    double damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * length);
    double sum = 0;
    for (size_t i = 0; i < corpus->terms.count; i++) {
        if (!corpus->counts[i])
            continue;
        double count = (double)corpus->counts[i], holders = (double)corpus->holders[i];
        double rarity = log1p((passages - holders + 0.5) / (holders + 0.5));
        sum += rarity * count * (SATURATION + 1) / (count + damping);
    }
    return sum;
}

/* Equals stay in the order in which they were read. */
static int compare(const void *left, const void *right)
{
    const struct quote *one = left, *other = right;
    if (one->score != other->score)
        return one->score > other->score ? -1 : 1;
    if (one->source != other->source)
        return one->source < other->source ? -1 : 1;
    return (one->passage > other->passage) - (one->passage < other->passage);
}

static bool adds_something(const struct quote *candidate, const struct quotes *best)
{
    size_t from_its_source = 0;
    array_each (quote, best) {
        if (quote->source != candidate->source)
            continue;
        if (text_is(quote->passage->text, candidate->passage->text))
            return false;
        from_its_source++;
    }
    return from_its_source < QUOTES_PER_SOURCE;
}

void rank_passages(const char *question, const struct sources *sources, struct quotes *best)
{
    cleanup(corpus_free) struct corpus corpus = {0};
    terms_of_question(question, &corpus.terms);
    corpus.holders = allocate(corpus.terms.count, sizeof(*corpus.holders));
    corpus.counts = allocate(corpus.terms.count, sizeof(*corpus.counts));

    cleanup(quotes_free) struct quotes matches = {0};
    array_each (source, sources) {
        array_each (passage, &source->page.passages) {
            if (survey(&corpus, passage))
                *array_add(&matches) = (struct quote){.source = source, .passage = passage};
        }
    }
    array_each (match, &matches)
        match->score = score(&corpus, match->passage);
    if (matches.count)
        qsort(matches.items, matches.count, sizeof(*matches.items), compare);
    array_each (match, &matches) {
        if (best->count < QUOTES_LIMIT && adds_something(match, best))
            *array_add(best) = *match;
    }
}

void quotes_free(struct quotes *quotes)
{
    free_at(&quotes->items);
    quotes->count = 0;
}
