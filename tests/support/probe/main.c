#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/probe/probe.h"

/* No status that skep gives, so that a test cannot mistake one for the other. */
#define EXIT_PROBE 99

static const struct {
    const char *name;
    int (*enter)(void);
    const char *summary;
} surroundings[] = {
    {"offline", enter_offline, "in a network namespace that has only loopback"},
    {"toy-internet", enter_toy_internet, "offline, with more addresses and $TOY_ETC over /etc"},
    {"masked-proc", enter_masked_proc, "with a file of /proc covered, as in a container"},
    {"small-disk", enter_small_disk, "with a tmpfs of $DISK_SIZE bytes on ./disk"},
    {"no-namespaces", enter_exhausted_namespaces, "where max_user_namespaces is 0"},
    {"listener", filter_with_listener, "under a seccomp filter that has a listener"},
    {"forbid-userns", filter_user_namespaces, "under a filter that forbids user namespaces"},
    {"no-landlock", filter_landlock, "as if the kernel had no Landlock"},
    {"old-tmpfs", filter_memory_attributes, "as if a tmpfs had no extended attributes"},
    {"no-ipv6", filter_ipv6, "as if the kernel had no IPv6"},
    {"no-nftables", filter_nftables, "as if the kernel had no nftables"},
};

static int fail(const char *what)
{
    fprintf(stderr, "probe: %s: %m\n", what);
    return EXIT_PROBE;
}

int main(int argc, char **argv)
{
    if (argc > 2 && strcmp(argv[1], "call") == 0)
        return make_calls(argv + 2) < 0 ? fail("call") : 0;
    if (argc > 6 && strcmp(argv[1], "fault") == 0 && strcmp(argv[5], "--") == 0) {
        int status = inject_fault(argv[2], strtol(argv[3], NULL, 10), argv[4], argv + 6);
        return status < 0 ? fail("fault") : status;
    }
    for (size_t i = 0; argc > 3 && i < LENGTH(surroundings); i++) {
        if (strcmp(argv[1], surroundings[i].name) != 0 || strcmp(argv[2], "--") != 0)
            continue;
        if (surroundings[i].enter() < 0)
            return fail(argv[1]);
        execvp(argv[3], argv + 3);
        return fail(argv[3]);
    }
    fputs("usage: probe call NAME...\n"
          "       [FAULT_PATH=PART] probe fault kill|stop|once|full STEP MARK -- CMD...\n",
          stderr);
    for (size_t i = 0; i < LENGTH(surroundings); i++)
        fprintf(stderr, "       probe %s -- CMD...\n           runs CMD %s\n", surroundings[i].name,
                surroundings[i].summary);
    return EXIT_PROBE;
}
