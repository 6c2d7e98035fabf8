#include "common/beneath.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "common/file.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(common_beneath);

/* The file's content, or why it was refused. */
static const char *read_in_job(const char *path)
{
    auto_close int job = directory_open(AT_FDCWD, "job");
    auto_buffer struct buffer content = {0};
    auto_error struct error err = {0};
    int status = read_regular(job, path, KIB, &content, &err);
    return scratch_text("%s", status < 0 ? err.cause : buffer_text(&content));
}

static void expect_confinement(void)
{
    put("outside", "secret");
    put("job/folder/file", "fine");
    sh_ok("cd job; ln -s ../outside link; ln -s folder way; mkfifo fifo; truncate -s 1G huge");
    expect_text(read_in_job("folder/file"), "fine");
    expect_has(read_in_job("../outside"), "leads out");
    expect_has(read_in_job(sh_ok("echo $PWD/outside")), "leads out");
    expect_has(read_in_job("link"), "symbolic link");
    expect_has(read_in_job("way/file"), "symbolic link");
    expect_has(read_in_job("fifo"), "a FIFO");
    expect_has(read_in_job("folder"), "a directory");
    expect_has(read_in_job("huge"), "limit of 1 KiB");
    expect_has(read_in_job("absent"), "No such file");
}

/* As the sandbox does. It lasts for this test's process only. */
static void withhold_openat2(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat2, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {.len = LENGTH(filter), .filter = filter};
    cr_assert_eq(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    cr_assert_eq(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

Test(common_beneath, reads_only_small_regular_files_inside)
{
    expect_confinement();
}

Test(common_beneath, does_the_same_without_openat2)
{
    withhold_openat2();
    expect_confinement();
}
