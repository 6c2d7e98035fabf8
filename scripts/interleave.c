/* The benchmark's timer: runs several commands in turn, round after round, so that all of them
 * meet the same noise, and prints the median time of each in milliseconds, one a line.
 *
 *   interleave ROUNDS COMMAND...      each COMMAND is one argument, split like shell words */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "common/process.h"
#include "common/words.h"

#define WARM_UP_ROUNDS 3
/* The kernel frees a namespace after its last process has gone. That is no cost of the next. */
#define REST_US 15000

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int time_once(const char *command, double *elapsed, struct error *err)
{
    auto_strings struct strings argv = {0};
    if (words_split(command, &argv, err) < 0)
        return -1;
    usleep(REST_US);
    double start = now_ms();
    pid_t pid =
        process_start(&(struct spawn){.argv = argv.items, .fds = {-1, -1, -1}, .fd_count = 3}, err);
    if (pid < 0)
        return -1;
    int status = process_wait(pid);
    *elapsed = now_ms() - start;
    return status ? error_set(err, "exit status %d from: %s", status, command) : 0;
}

static int compare(const void *left, const void *right)
{
    double one = *(const double *)left, other = *(const double *)right;
    return (one > other) - (one < other);
}

/* A command's time depends on which one ran before it, so each must follow all of them. */
static void shuffle(size_t *order, size_t count, unsigned *seed)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = (size_t)rand_r(seed) % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

static int measure(size_t rounds, char *const *commands, size_t count, struct error *err)
{
    auto_free double *times = allocate(rounds * count, sizeof(double));
    auto_free size_t *order = allocate(count, sizeof(size_t));
    unsigned seed = 1;
    for (size_t round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
        shuffle(order, count, &seed);
        for (size_t turn = 0; turn < count; turn++) {
            size_t which = order[turn];
            if (time_once(commands[which], &times[which * rounds + round % rounds], err) < 0)
                return -1;
        }
    }
    for (size_t which = 0; which < count; which++) {
        qsort(&times[which * rounds], rounds, sizeof(double), compare);
        printf("%.2f\n", times[which * rounds + rounds / 2]);
    }
    return 0;
}

int main(int argc, char **argv)
{
    auto_error struct error err = {0};
    long rounds = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    if (rounds <= 0)
        error_usage(&err, "usage: interleave ROUNDS COMMAND...");
    else if (measure((size_t)rounds, argv + 2, (size_t)argc - 2, &err) == 0)
        return EXIT_SUCCESS;
    error_print(&err);
    return EXIT_FAILURE;
}
