#include "sandbox/seccomp/compact.h"

#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define LOAD (BPF_LD | BPF_W | BPF_ABS)
#define MASK (BPF_ALU | BPF_AND | BPF_K)
#define GO (BPF_JMP | BPF_JA)
#define IF_EQUAL (BPF_JMP | BPF_JEQ | BPF_K)
#define IF_ABOVE (BPF_JMP | BPF_JGT | BPF_K)
#define IF_AT_LEAST (BPF_JMP | BPF_JGE | BPF_K)
#define RETURN (BPF_RET | BPF_K)

#define NUMBER_AT offsetof(struct seccomp_data, nr)
#define ARCHITECTURE_AT offsetof(struct seccomp_data, arch)
#define WORDS (sizeof(struct seccomp_data) / sizeof(uint32_t))
#define LONGEST_JUMP 255
#define MOST_EDGES (2 * BPF_MAXINSNS + 1)
#define SAMPLES 2000
#define NEAR_STEPS 64

/* Gives the step where it stops: a return or, if only the `known` first words may be read, the
 * first that does more than compare one of them. */
static int run(const struct program *program, const uint32_t *call, size_t known)
{
    uint32_t value = 0;
    for (int at = 0;; at++) {
        const struct sock_filter step = program->steps[at];
        if (step.code == RETURN || (step.code == LOAD && step.k / sizeof(value) >= known) ||
            (step.code == MASK && known < WORDS))
            return at;
        if (step.code == LOAD)
            value = call[step.k / sizeof(value)];
        else if (step.code == MASK)
            value &= step.k;
        else if (step.code == GO)
            at += (int)step.k;
        else if (value > step.k)
            at += step.code == IF_EQUAL ? step.jf : step.jt;
        else
            at += value == step.k && step.code != IF_ABOVE ? step.jt : step.jf;
    }
}

/* Where a call gets to before any of its arguments matters. */
static int route(const struct program *program, uint32_t number, uint32_t architecture)
{
    return run(program, (const uint32_t[]){number, architecture}, 2);
}

static int ascending(const void *one, const void *other)
{
    uint32_t left = *(const uint32_t *)one, right = *(const uint32_t *)other;
    return (left > right) - (left < right);
}

/* From one of these up to the next, every comparison has the same result. */
static size_t list_edges(const struct program *program, uint32_t *edges)
{
    size_t count = 0;
    edges[count++] = 0;
    for (int at = 0; at < program->count; at++) {
        edges[count++] = program->steps[at].k;
        edges[count++] = program->steps[at].k + 1;
    }
    qsort(edges, count, sizeof(*edges), ascending);
    return count;
}

/* Jumps only go forwards, so this writes from the end. A place is a step's distance from there. */
struct copier {
    const struct program *whole;
    struct program *compact;
    int places[BPF_MAXINSNS]; /* of the steps that have been copied */
};

static int write_step(struct copier *copier, struct sock_filter step)
{
    struct program *compact = copier->compact;
    if (compact->count == BPF_MAXINSNS)
        abort();
    compact->steps[BPF_MAXINSNS - ++compact->count] = step;
    return compact->count;
}

/* A place that leads to `target`, no more than `reach` steps beyond the last one written. */
static int within(struct copier *copier, int target, int reach)
{
    int distance = copier->compact->count - target;
    return distance <= reach ? target
                             : write_step(copier, (struct sock_filter)BPF_STMT(GO, distance));
}

static int write_branch(struct copier *copier, uint16_t code, uint32_t value, int yes, int no)
{
    yes = within(copier, yes, LONGEST_JUMP - 1);
    no = within(copier, no, LONGEST_JUMP);
    int last = copier->compact->count;
    return write_step(copier, (struct sock_filter)BPF_JUMP(code, value, last - yes, last - no));
}

/* For a mask of 32 bits, libseccomp also checks that the other half is 0 under a mask of 0. */
static bool always_passes(const struct sock_filter *steps)
{
    if (steps[0].code != LOAD || steps[1].code != MASK || steps[1].k != 0 ||
        steps[2].code != IF_EQUAL || steps[2].k != 0)
        return false;
    uint16_t next = steps[3 + steps[2].jt].code;
    return next == LOAD || next == RETURN;
}

/* The one step that stands for all those with the same effect. */
static int settle(const struct program *whole, int at)
{
    const struct sock_filter *step = &whole->steps[at];
    if (step->code == GO)
        return settle(whole, at + 1 + (int)step->k);
    if (always_passes(step))
        return settle(whole, at + 3 + step[2].jt);
    for (int first = 0; step->code == RETURN; first++) {
        if (whole->steps[first].code == RETURN && whole->steps[first].k == step->k)
            return first;
    }
    return at;
}

/* Copies a step and all that it leads to, and gives its place. */
static int copy(struct copier *copier, int at)
{
    at = settle(copier->whole, at);
    const struct sock_filter step = copier->whole->steps[at];
    if (copier->places[at])
        return copier->places[at];
    if (BPF_CLASS(step.code) == BPF_JMP) {
        int yes = copy(copier, at + 1 + step.jt), no = copy(copier, at + 1 + step.jf);
        return copier->places[at] = write_branch(copier, step.code, step.k, yes, no);
    }
    if (step.code != RETURN)
        within(copier, copy(copier, at + 1), 0);
    return copier->places[at] = write_step(copier, step);
}

struct range {
    uint32_t first;
    int step;
};

static int write_search(struct copier *copier, const struct range *ranges, size_t count)
{
    if (count <= 1)
        return copy(copier, ranges->step);
    size_t half = count / 2;
    int upper = write_search(copier, ranges + half, count - half);
    int lower = write_search(copier, ranges, half);
    return write_branch(copier, IF_AT_LEAST, ranges[half].first, upper, lower);
}

static bool is_known(const struct program *program, int at)
{
    const struct sock_filter step = program->steps[at];
    long left = program->count - at - 1;
    switch (step.code) {
    case LOAD:
        return left > 0 && step.k % sizeof(uint32_t) == 0 && step.k < sizeof(struct seccomp_data);
    case MASK:
        return left > 0;
    case GO:
        return left > step.k;
    case IF_EQUAL:
    case IF_ABOVE:
    case IF_AT_LEAST:
        return left > step.jt && left > step.jf;
    default:
        return step.code == RETURN;
    }
}

bool program_compact(const struct program *whole, uint32_t architecture, struct program *compact)
{
    for (int at = 0; at < whole->count; at++) {
        if (!is_known(whole, at))
            return false;
    }
    uint32_t edges[MOST_EDGES];
    struct range ranges[MOST_EDGES];
    ranges[0] = (struct range){0, settle(whole, route(whole, 0, architecture))};
    size_t count = 1;
    for (size_t i = 1, all = list_edges(whole, edges); i < all; i++) {
        int step = settle(whole, route(whole, edges[i], architecture));
        if (ranges[count - 1].step != step)
            ranges[count++] = (struct range){edges[i], step};
    }
    struct copier copier = {.whole = whole, .compact = compact};
    compact->count = 0;
    int foreign = copy(&copier, route(whole, 0, ~architecture));
    within(&copier, write_search(&copier, ranges, count), 0);
    int native = write_step(&copier, (struct sock_filter)BPF_STMT(LOAD, NUMBER_AT));
    write_branch(&copier, IF_EQUAL, architecture, native, foreign);
    write_step(&copier, (struct sock_filter)BPF_STMT(LOAD, ARCHITECTURE_AT));
    memmove(compact->steps, compact->steps + BPF_MAXINSNS - compact->count,
            (size_t)compact->count * sizeof(struct sock_filter));
    return true;
}

/* Arguments come from the constants of the steps that `one` has for the call. */
static bool agree_on(const struct program *one, const struct program *other, uint32_t number,
                     uint32_t architecture)
{
    uint32_t call[WORDS] = {number, architecture};
    int start = route(one, number, architecture);
    int near = one->count - start < NEAR_STEPS ? one->count - start : NEAR_STEPS;
    if (near <= 0)
        return false;
    unsigned seed = number;
    for (int left = one->steps[start].code == RETURN ? 1 : SAMPLES; left > 0; left--) {
        for (size_t word = 2; word < WORDS; word++) {
            uint32_t constant = one->steps[start + rand_r(&seed) % near].k;
            const uint32_t choices[] = {0, 0, 0, constant, constant, constant + 1, ~constant};
            call[word] = choices[(size_t)rand_r(&seed) % (sizeof(choices) / sizeof(*choices))];
        }
        if (one->steps[run(one, call, WORDS)].k != other->steps[run(other, call, WORDS)].k)
            return false;
    }
    return true;
}

static bool agree_at_edges(const struct program *one, const struct program *other,
                           uint32_t architecture)
{
    uint32_t edges[MOST_EDGES];
    for (size_t i = 0, count = list_edges(one, edges); i < count; i++) {
        if ((!i || edges[i] != edges[i - 1]) && (!agree_on(one, other, edges[i], architecture) ||
                                                 !agree_on(other, one, edges[i], architecture) ||
                                                 !agree_on(one, other, edges[i], ~architecture)))
            return false;
    }
    return true;
}

bool programs_agree(const struct program *whole, const struct program *compact,
                    uint32_t architecture)
{
    return agree_at_edges(whole, compact, architecture) &&
           agree_at_edges(compact, whole, architecture);
}
