/* The tracer, with this process as both pid 1 and the caller. */
#include "sandbox/trace/tracer.h"

#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/file.h"
#include "common/places.h"
#include "tests/support/shell.h"

#define TOOL "interpreter"

SCRATCH_SUITE(tracer);

static bool notes_tool(const char *program)
{
    struct tracer tracer = {0};
    struct seccomp_notif call = {.pid = (__u32)getpid(),
                                 .data = {.nr = SYS_execve, .args = {(uintptr_t)program}}};
    cr_assert(tracer_take_call(&tracer, -1, &call));
    bool noted = memmem(buffer_text(&tracer.records), tracer.records.length, TOOL, strlen(TOOL));
    buffer_free(&tracer.records);
    tdestroy(tracer.seen, free);
    return noted;
}

Test(tracer, reads_no_script_through_its_own_descriptors)
{
    put("script", "#!" JOB_WORKSPACE "/" TOOL "\n");
    auto_close int here = directory_open(AT_FDCWD, ".");
    cr_assert(notes_tool("script"));
    cr_assert(!notes_tool(scratch_text("/absent/../proc/%d/fd/%d/script", getpid(), here)));
}
