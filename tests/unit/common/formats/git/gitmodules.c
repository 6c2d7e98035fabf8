#include "common/formats/git/gitmodules.h"

#include "tests/support/shell.h"

Test(gitmodules, reads_a_path_as_git_does, .init = scratch_enter, .fini = scratch_leave)
{
    static const char *const texts[] = {
        "[submodule \"a\"]\n\tpath = lib\n",
        "\xef\xbb\xbf[SubModule \"a\"]\r\n\tPATH=lib \r\n",
        "[submodule \"a\"] path = my lib ; comment",
        "[submodule \"a\"]\npath = \" a#\\\"b\\\\\" # comment\n",
        "[submodule \"a\"]\npath = one\\\ntwo\n",
        "[submodule \"a\"]\r\npath = one\\\r\ntwo\r\n",
        "[submodule \"a\"]\n# path = no\nflag\npath = one\n[submodule \"A\"]\npath = two\n",
        "[submodule \"a\"]\npath = one\n[other \"a\"]\npath = no\n[submodule \"a\"]\npath = two\n",
        "[submodule.a]\npath = lib\n",
    };
    for (size_t i = 0; i < LENGTH(texts); i++) {
        put("modules", texts[i]);
        auto_free char *path = gitmodules_path(texts[i], "a");
        expect_text(scratch_text("<%s>", path ? path : ""),
                    sh_ok("printf '<%%s>' \"$(git config -f modules submodule.a.path)\""));
        cr_assert_null(gitmodules_path(texts[i], "b"));
    }
}
