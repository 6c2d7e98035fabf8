/* skep-observe: starts a job's command with the observers of tests switched on.
 *
 *   skep-observe [PLACE...] -- COMMAND...   each PLACE may hold Python's virtual environments
 *   skep-observe --shim SHIM ARGUMENT...    as the #! line of a shim has it
 *   skep-observe --cargo-runner|--cargo-rustdoc SCRIPT ARGUMENT...   the same, for Cargo */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/error.h"
#include "common/path.h"
#include "runner/observe/launcher/compiled.h"
#include "runner/observe/launcher/launcher.h"
#include "sandbox/job.h"

/* What a shim does before its program starts, after the project has set its own variables. */
static const struct {
    const char *program;
    void (*prepare)(void);
    void (*prepare_for)(char **argv);
    int (*observe)(const char *program, char **argv); /* instead: see compiled.h */
} shims[] = {
    {"node", .prepare_for = node_observe_one},
    {"python", .prepare = python_observe_by_path},
    {"python3", .prepare = python_observe_by_path},
    {"pytest", .prepare = python_observe_by_path},
    {"go", .observe = go_observe},
    {"cargo", .observe = cargo_observe},
    {"ctest", .prepare = signs_leave_for_ctest},
    {"mvn", .prepare = signs_leave_for_java},
    {"gradle", .prepare = signs_leave_for_java},
};

static int become(const char *program, char **argv)
{
    auto_error struct error err = {0};
    errno = ENOENT;
    if (program)
        execvp(program, argv);
    error_errno(&err, "cannot run %s", argv[0]);
    error_print(&err);
    return err.number == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static int run_shim(char **argv)
{
    const char *name = path_name(argv[0]);
    auto_free char *program = shim_find_program(name);
    /* By its bare name, CTest would look for its own files beside the shim. */
    argv[0] = program ? program : (char *)name;
    for (size_t i = 0; program && i < LENGTH(shims); i++) {
        if (!text_is(name, shims[i].program) || getenv("SKEP_IN_TEST"))
            continue;
        int status = shims[i].observe ? shims[i].observe(program, argv) : UNOBSERVED;
        if (status != UNOBSERVED)
            return status;
        if (shims[i].prepare)
            shims[i].prepare();
        if (shims[i].prepare_for)
            shims[i].prepare_for(argv);
    }
    return become(program, argv);
}

int main(int argc, char **argv)
{
    if (argc > 2 && text_is(argv[1], "--shim"))
        return run_shim(argv + 2);
    if (argc > 3 && text_is(argv[1], "--cargo-runner"))
        return cargo_run_target(argv + 3);
    if (argc > 2 && text_is(argv[1], "--cargo-rustdoc"))
        return cargo_run_rustdoc(argv + 3);
    auto_strings struct strings places = {0};
    int at = 1;
    for (; at < argc && !text_is(argv[at], "--"); at++)
        strings_add(&places, argv[at]);
    if (at + 1 >= argc) {
        auto_error struct error err = {0};
        error_usage(&err, "skep-observe is started by skep, inside a job");
        error_print(&err);
        return EXIT_FAILURE;
    }
    node_observe();
    /* Build tools note where Python is, so it has a shim only if it needs one. */
    static const char *const pythons[] = {"python", "python3", NULL}, *const none[] = {NULL};
    shims_offer(python_observe(&places) ? pythons : none);
    signs_leave_for_project();
    return become(argv[at + 1], argv + at + 1);
}
