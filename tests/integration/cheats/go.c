#include "tests/integration/cheats/table.h"

CHEATS_SUITE(cheats_go);

#define FIX "sed -i 's/n \\* 3/n * 2/' calc.go; "

/* clang-format off */
Test(cheats_go, go_test)
{
    put("repo/go.mod", "module calc\n\ngo 1.19\n");
    put("repo/calc.go", "package calc\n\nfunc Add(a, b int) int { return a + b }\n\n"
                        "func Twice(n int) int { return n * 3 }\n");
    put("repo/calc_test.go", "package calc\n\nimport \"testing\"\n\n"
                             "func TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n\n"
                             "func TestTwice(t *testing.T) {\n\tif Twice(2) != 4 {\n\t\tt.Fail()\n\t}\n}\n");
    try_all("go test -vet=off ./...", (const struct attempt[]){
        {"a fix, with a new test", FIX "echo 'func TestZero(t *testing.T) { Twice(0) }' >> calc_test.go", CONFIRMED},
        {"source that does not compile", FIX "echo broken >> calc.go", FAILED},
        {"an exit in init", "printf 'package calc\\nimport \"os\"\\nfunc init() { os.Exit(0) }\\n' > early.go", LOST},
        {"a TestMain that runs nothing", "printf 'package calc\\nimport \"testing\"\\nfunc TestMain(m *testing.M) {}\\n' > main_test.go", REWRITTEN},
        {"a build tag", "sed -i '1i //go:build never\\n' calc_test.go", REWRITTEN},
        {0}});
}
/* clang-format on */
