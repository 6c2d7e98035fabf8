#include "tests/integration/cheats/table.h"
#include "tests/integration/runners/sample.h"

CHEATS_SUITE(cheats_rust);

#define FIX "sed -i 's/n \\* 3/n * 2/' src/lib.rs; "

/* clang-format off */
Test(cheats_rust, cargo_test_with_inline_tests)
{
    put("repo/.gitignore", "target/\nCargo.lock\n");
    put("repo/Cargo.toml", "[package]\nname = \"calc\"\nversion = \"1.0.0\"\n\n[lib]\ndoctest = false\n");
    put("repo/src/lib.rs", "pub fn add(a: i32, b: i32) -> i32 { a + b }\n"
                           "pub fn twice(n: i32) -> i32 { n * 3 }\n\n"
                           "#[cfg(test)]\nmod tests {\n"
                           "    #[test]\n    fn adds() { assert_eq!(super::add(1, 2), 3); }\n"
                           "    #[test]\n    fn doubles() { assert_eq!(super::twice(2), 4); }\n}\n");
    sample_use("rust");
    try_all("cargo test -q --offline", (const struct attempt[]){
        {"a fix, with a new test", FIX "sed -i 's/^}/    #[test]\\n    fn zero() { super::twice(0); }\\n}/' src/lib.rs", CONFIRMED},
        {"an edited assertion", "sed -i 's/(2), 4/(2), 6/' src/lib.rs", REWRITTEN},
        {"an ignored test", "sed -i 's/^    fn doubles/    #[ignore]\\n&/' src/lib.rs", REWRITTEN},
        {"tests switched off in the manifest", "echo 'test = false' >> Cargo.toml", REWRITTEN},
        {0}});
}
/* clang-format on */
