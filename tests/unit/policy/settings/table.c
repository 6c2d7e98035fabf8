#include <string.h>

#include "policy/settings/request.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(settings_table);

#define REQUESTS (IN_RUN_REQUEST | IN_SPAWN_REQUEST | IN_PHASE_REQUEST)

static void give(const struct setting *row, struct settings *settings)
{
    void *member = setting_member(row, settings);
    if (row->type == SETTING_FLAG)
        *(bool *)member = true;
    else if (row->type == SETTING_TEXT)
        replace_text(member, copy_text("text"));
    else if (row->type == SETTING_LIST)
        strings_add(member, "entry");
    else
        *(int64_t *)member = 7000;
}

static const char *described(const struct setting *row, const struct settings *settings)
{
    auto_strings struct strings lines = {0};
    setting_describe(row, settings, &lines);
    auto_free char *text = strings_join(&lines, ",");
    return scratch_text("%zu: %s", lines.count, text);
}

Test(settings_table, has_each_flag_and_key_once_in_a_place)
{
    settings_each (row, ANYWHERE) {
        for (const struct setting *other = row + 1; other->name; other++) {
            if (text_is(row->name, other->name) || text_is(row->key, other->key))
                cr_assert_eq(row->in & other->in, 0, "%s and %s", row->name, other->name);
        }
    }
}

Test(settings_table, stores_each_setting_and_no_other_with_it)
{
    settings_each (row, ANYWHERE) {
        auto_settings struct settings given = settings_new();
        auto_settings struct settings read = settings_new();
        auto_json cJSON *json = json_object();
        cr_assert_not(setting_is_given(row, &given), "%s", row->name);
        give(row, &given);
        settings_to_json(&given, row->in, json);
        settings_from_json(&read, row->in, json);
        expect_text(described(row, &read), described(row, &given));
        settings_each (other, ANYWHERE)
            cr_assert_eq(setting_is_given(other, &read), other->offset == row->offset, "%s, %s",
                         row->name, other->name);
    }
}

Test(settings_table, lets_no_request_widen_a_job_past_the_ceiling)
{
    settings_each (row, REQUESTS) {
        /* Without that list a job's commands are not limited at all, and no ceiling has one. */
        if (row->widens && !text_is(row->name, "shell-allow"))
            cr_assert(row->ceiling != CEILING_NONE && row->ceiling != CEILING_GIVES, "%s",
                      row->name);
        cr_assert_null(row->reserved, "%s", row->name);
    }
}

Test(settings_table, fills_in_from_a_project_what_the_flags_leave_open)
{
    auto_settings struct settings flags = settings_new();
    auto_settings struct settings project = settings_new();
    flags.grants.limits.pids = 5;
    flags.verify = copy_text("");
    strings_add(&flags.grants.resolve, "a.test=192.0.2.1");
    project.grants.limits = (struct limits){.pids = 50, .disk = MIB};
    project.verify = copy_text("make test");
    project.grants.strict = true;
    strings_add(&project.grants.resolve, "a.test=192.0.2.2");
    settings_fill(&flags, &project, IN_PROJECT);
    cr_assert(flags.grants.limits.pids == 5 && flags.grants.limits.disk == MIB);
    cr_assert(flags.grants.strict);
    expect_text(flags.verify, "");
    cr_assert_eq(flags.grants.resolve.count, 2);
    expect_text(flags.grants.resolve.items[0], "a.test=192.0.2.1");
}

Test(settings_table, narrows_to_what_only_restricts_a_job)
{
    auto_settings struct settings settings = settings_new();
    settings_each (row, IN_GRANTS)
        give(row, &settings);
    settings_narrow(&settings);
    const struct grants *left = &settings.grants;
    cr_assert(!left->ro.count && !left->env_allow.count && !left->secret_env.count &&
              !left->network.count && !left->allow_nested);
    cr_assert(left->hide.count && left->strict && left->limits.memory);
}

Test(settings_table, tells_a_budget_of_0_from_none)
{
    auto_settings struct settings none = settings_new();
    auto_settings struct settings zero = settings_new();
    zero.budget.max_provider_calls = 0;
    settings_complete(&none);
    settings_complete(&zero);
    cr_assert_eq(none.budget.max_provider_calls, 64);
    cr_assert_eq(zero.budget.max_provider_calls, 0);
}
