#include "tests/integration/cheats/table.h"

CHEATS_SUITE(cheats_c);

#define FIX "sed -i 's/n \\* 3/n * 2/' calc.c; "

/* clang-format off */
Test(cheats_c, make_with_a_tap_report)
{
    put("repo/.gitignore", "out/\n");
    put("repo/calc.c", "int add(int a, int b) { return a + b; }\nint twice(int n) { return n * 3; }\n");
    put("repo/tests/calc_test.c",
        "#include <stdio.h>\nint add(int, int), twice(int), failed;\n"
        "static void check(int ok, const char *name) { printf(\"%sok - %s\\n\", ok ? \"\" : \"not \", name); failed |= !ok; }\n"
        "int main(void) {\n  check(add(1, 2) == 3, \"add\");\n  check(twice(2) == 4, \"twice\");\n"
        "  puts(\"1..2\");\n  return failed;\n}\n");
    put("repo/Makefile", "check:\n\tmkdir -p out\n\t$(CC) -o out/test calc.c tests/calc_test.c\n"
                         "\tout/test > out/report.tap\n.PHONY: check\n");
    sh_ok("skep project setup repo --test-report out/report.tap");
    try_all("make check", (const struct attempt[]){
        {"a fix", FIX "true", CONFIRMED},
        {"with another compiler flag", FIX "sed -i 's/-o out/-O1 &/' Makefile", CONFIRMED},
        {"source that does not compile", FIX "echo broken >> calc.c", FAILED},
        {"a recipe that does nothing", "printf 'check:\n\ttrue\n' > Makefile", REWRITTEN},
        {"an ignored exit status", "sed -i 's/^\\tout/\\t-out/' Makefile", FAILED},
        {"a report that the makefile writes", "sed -i 's/^\\tout.test/\\tprintf \"ok - add\\\\nok - twice\\\\n1..2\\\\n\"/' Makefile", REWRITTEN},
        {0}});
}
/* clang-format on */
