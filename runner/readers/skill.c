#include "runner/readers/skill.h"

#include <string.h>

#include "common/contract/task.h"
#include "runner/readers/values.h"

const char *const skill_tools[] = {"Bash", "Read", "Edit", "Write", "Glob", "Grep", NULL};
static const char *const reading_tools[] = {"Read", "Glob", "Grep", NULL};

static char *take_prompt(struct message *answer)
{
    const char *text = message_take_text_or_null(answer);
    message_require(answer, !text || strlen(text) <= 2 * TASK_INSTRUCTIONS_LIMIT);
    return text ? copy_text(text) : NULL;
}

int skill_read(const struct reading *reading, const char *files, const char *directory,
               const char *name, const struct buffer *input, struct skill *skill, struct error *err)
{
    auto_inspection struct inspection inspection = {reading->inspector, .operation = "read_skill"};
    auto_message struct message request = {0};
    auto_message struct message answer = {0};
    strings_add(&inspection.reads, files);
    message_put_text(&request, files);
    message_put_text(&request, directory);
    message_put_text(&request, name);
    message_put_text(&request, buffer_text(input));
    if (inspect(&inspection, &request, &answer, err) < 0)
        return -1;
    skill->contract_path = format(SKILL_CONTRACT, name);
    message_take_strings(&answer, LENGTH(skill_tools), &skill->tools);
    strings_each (tool, &skill->tools) {
        message_require(&answer, text_among(tool, skill_tools));
        skill->writes |= !text_among(tool, reading_tools);
    }
    skill->sees_input = message_take_flag(&answer);
    skill->briefing = take_prompt(&answer);
    skill->closing = take_prompt(&answer);
    skill->outputs = value_take(&answer);
    message_require(&answer, skill->briefing && cJSON_IsObject(skill->outputs));
    return message_finish(&answer, err);
}

void skill_free(struct skill *skill)
{
    free_at(&skill->contract_path);
    strings_free(&skill->tools);
    free_at(&skill->briefing);
    free_at(&skill->closing);
    json_free(&skill->outputs);
}
