#include "common/id.h"

#include <regex.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/shell.h"

Test(common_id, is_a_distinct_uuid_of_version_7)
{
    regex_t form;
    cr_assert_eq(regcomp(&form,
                         "^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$",
                         REG_EXTENDED | REG_NOSUB),
                 0);
    auto_strings struct strings ids = {0};
    while (ids.count < 1000)
        strings_adopt(&ids, id_new());
    strings_each (id, &ids)
        cr_assert_eq(regexec(&form, id, 0, NULL, 0), 0, "%s", id);
    regfree(&form);
    strings_sort(&ids);
    cr_assert_eq(ids.count, 1000);
}

Test(common_id, sorts_by_time_and_shortens_to_its_end)
{
    auto_free char *earlier = id_new();
    usleep(2000);
    auto_free char *later = id_new();
    cr_assert_lt(strcmp(earlier, later), 0);
    expect_text(id_short(later), later + 28);
}
