#include "sandbox/seccomp/ids.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/file.h"
#include "sandbox/caller.h"

#define UNCHANGED UINT32_MAX
#define STEPS_FOR_AN_ID 4
#define LOAD(offset) (struct sock_filter) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define SKIP(value, if_equal, if_not)                                                              \
    (struct sock_filter) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, if_equal, if_not)

/* A letter for each argument: a user, a group, a descriptor or a path. */
static const struct naming {
    int number;
    const char *arguments;
} calls[] = {
    {SYS_setuid, "u"},      {SYS_setgid, "g"},      {SYS_setreuid, "uu"}, {SYS_setregid, "gg"},
    {SYS_setresuid, "uuu"}, {SYS_setresgid, "ggg"}, {SYS_fchown, "dug"},  {SYS_fchownat, "dpug"},
#ifdef SYS_chown
    {SYS_chown, "pug"},     {SYS_lchown, "pug"},
#endif
};

size_t ids_write_steps(struct sock_filter *steps, uint32_t architecture, uint32_t action)
{
    const uint32_t user = getuid(), group = getgid();
    size_t count = 2;
    steps[count++] = LOAD(offsetof(struct seccomp_data, nr));
    for (const struct naming *call = calls; call < calls + LENGTH(calls); call++) {
        const size_t first = strcspn(call->arguments, "ug"), end = strlen(call->arguments);
        steps[count++] = SKIP(call->number, 0, (end - first) * STEPS_FOR_AN_ID + 1);
        for (size_t i = first; i < end; i++) {
            /* The lower half, on both architectures. */
            steps[count++] = LOAD(offsetof(struct seccomp_data, args) + i * sizeof(uint64_t));
            steps[count++] = SKIP(call->arguments[i] == 'u' ? user : group, 2, 0);
            steps[count++] = SKIP(UNCHANGED, 1, 0);
            steps[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action);
        }
        steps[count++] = LOAD(offsetof(struct seccomp_data, nr));
    }
    steps[0] = LOAD(offsetof(struct seccomp_data, arch));
    steps[1] = SKIP(architecture, 0, count - 2);
    return count;
}

/* The caller may be in a user namespace of its own, whose one line maps one id. */
static bool is_mapped(pid_t pid, char kind, uint32_t id)
{
    if (id == UNCHANGED)
        return true;
    auto_free char *path = format("/proc/%d/%cid_map", pid, kind);
    auto_buffer struct buffer map = {0};
    return file_read(AT_FDCWD, path, MIB, &map) < 0 ||
           (map.length && strtoul(buffer_text(&map), NULL, 10) == id);
}

/* The kernel says so before it looks at the ids. */
static bool file_is_absent(const struct seccomp_notif *call, const char *kinds)
{
    const __u64 *arguments = call->data.args;
    pid_t pid = (pid_t)call->pid;
    auto_free char *path = NULL;
    if (*kinds == 'p')
        path = caller_path(pid, (struct operand){AT_FDCWD, arguments[0]});
    else if (text_starts(kinds, "dp") && !(arguments[4] & AT_EMPTY_PATH))
        path = caller_path(pid, (struct operand){(int)arguments[0], arguments[1]});
    else if (*kinds == 'd')
        path = caller_directory(pid, (int)arguments[0]);
    auto_close int file = path ? caller_open(path, O_NOFOLLOW) : -1;
    return path && file < 0 && (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG);
}

enum ids_answer ids_judge(const struct seccomp_notif *call)
{
    for (const struct naming *row = calls; row < calls + LENGTH(calls); row++) {
        if (row->number != call->data.nr)
            continue;
        for (size_t i = strcspn(row->arguments, "ug"); row->arguments[i]; i++) {
            if (!is_mapped((pid_t)call->pid, row->arguments[i], (uint32_t)call->data.args[i]))
                return file_is_absent(call, row->arguments) ? IDS_GO_AHEAD : IDS_NOT_PERMITTED;
        }
        return IDS_GO_AHEAD;
    }
    return IDS_NOT_NAMED;
}
