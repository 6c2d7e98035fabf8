#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "tests/support/shell.h"

SCRATCH_SUITE(common_file);

static void expect_removal(const char *path)
{
    cr_assert_eq(tree_remove(AT_FDCWD, path), 0, "errno %d", errno);
    cr_assert_not(file_exists(AT_FDCWD, path));
}

Test(common_file, removes_a_tree_deeper_than_any_path_or_descriptor_limit)
{
    auto_close int level = directory_open(AT_FDCWD, ".");
    for (int depth = 0; depth < 3000; depth++) {
        cr_assert_eq(mkdirat(level, "deep", 0700), 0);
        int next = directory_open(level, "deep");
        close_at(&level);
        level = next;
    }
    close_at(&level);
    cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256}), 0);
    expect_removal("deep");
}

Test(common_file, removes_a_tree_with_no_permissions)
{
    put("locked/a/b/file", "");
    sh_ok("chmod 000 locked/a/b/file locked/a/b locked/a locked");
    expect_removal("locked");
}

Test(common_file, removal_follows_no_link)
{
    put("outside/file", "kept");
    sh_ok("mkdir tree; ln -s ../outside tree/link; ln -s outside link");
    expect_removal("tree");
    expect_removal("link");
    expect_removal("absent");
    expect_text(sh_ok("cat outside/file"), "kept");
}

Test(common_file, reads_up_to_the_limit_and_no_further)
{
    put("five", "12345");
    auto_buffer struct buffer content = {0};
    cr_assert_eq(file_read(AT_FDCWD, "five", 5, &content), 0);
    expect_text(content.data, "12345");
    cr_assert(file_read(AT_FDCWD, "five", 4, &content) < 0 && errno == EFBIG);
}
