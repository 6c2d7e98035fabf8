#include "policy/roles.h"

#include <criterion/criterion.h>
#include <stdlib.h>

/* The model is a grid, on which each rule paints the cells that it names. */
Test(roles, each_change_decides_what_it_names_and_nothing_else)
{
    static const char *const names[] = {"a", "b", "c", ANY_ROLE};
    enum {
        ROLES = LENGTH(names) - 1
    };
    bool grid[ROLES * ROLES] = {0};
    unsigned seed = 1;
    auto_json cJSON *rules = json_list();
    for (int round = 0; round < 2000; round++) {
        int caller = rand_r(&seed) % (ROLES + 1), target = rand_r(&seed) % (ROLES + 1);
        bool allow = rand_r(&seed) % 2;
        roles_set(rules, names[caller], names[target], allow);
        cr_assert_leq(json_count(rules), LENGTH(names) * LENGTH(names));
        for (int cell = 0; cell < ROLES * ROLES; cell++) {
            int row = cell / ROLES, column = cell % ROLES;
            if ((caller == ROLES || caller == row) && (target == ROLES || target == column))
                grid[cell] = allow;
            if (roles_allow(rules, names[row], names[column]) != grid[cell])
                cr_assert_fail("round %d: %s and %s", round, names[row], names[column]);
        }
    }
}
