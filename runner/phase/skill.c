#include "runner/phase/skill.h"

#include "common/path.h"
#include "runner/readers/skill.h"

char *skill_name(const char *typed, struct error *err)
{
    auto_free char *tidy = path_tidy(typed);
    if (text_is(path_name(tidy), "SKILL.md") || text_is(path_name(tidy), "contract.yaml"))
        replace_text(&tidy, path_parent(tidy));
    const char *name = path_within(tidy, SPEC_FOLDER) ? path_within(tidy, SPEC_FOLDER) : tidy;
    if (*name && *name != '/' && !text_is(name, ".") && !path_within(name, ".."))
        return copy_text(name);
    error_usage(err, "\"%s\" does not name a skill", typed);
    error_fix(err, "give its folder under " SPEC_FOLDER "/, such as agents/pm/skills/validate");
    return NULL;
}
