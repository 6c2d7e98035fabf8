#include "common/formats/cargo_cfg.h"

#include <criterion/criterion.h>

Test(cargo_cfg, weighs_a_condition_as_cargo_does)
{
    static const struct {
        const char *condition;
        bool holds;
    } cases[] = {
        {"cfg(unix)", true},
        {"cfg(windows)", false},
        {"cfg(target_os = \\\"linux\\\")", true},
        {"cfg(all(unix, target_os = \"none\"))", false},
        {"cfg(any(windows, not(windows),))", true},
        {"cfg(all())", true},
        {"cfg(any())", false},
    };
    auto_strings struct strings facts = {0};
    strings_split(&facts, "unix target_os=\"linux\"", ' ');
    for (size_t i = 0; i < LENGTH(cases); i++)
        cr_assert_eq(cargo_cfg_holds(cases[i].condition, &facts), cases[i].holds, "%s",
                     cases[i].condition);
}
