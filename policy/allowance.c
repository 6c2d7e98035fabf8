#include "policy/allowance.h"

#include "common/contract/task.h"

void allowance_merge(struct allowance *allowance, const struct allowance *more)
{
    strings_merge(&allowance->network, &more->network);
    strings_merge(&allowance->resolve, &more->resolve);
    strings_merge(&allowance->shell_allow, &more->shell_allow);
    strings_merge(&allowance->shell_commands, &more->shell_commands);
    allowance->shell_limited |= more->shell_limited;
}

void allowance_to_json(const struct allowance *allowance, cJSON *object)
{
    json_set_strings(object, "network", &allowance->network);
    json_set_strings(object, "resolve", &allowance->resolve);
    json_set_flag(object, "shell_limited", allowance->shell_limited);
    json_set(object, "shell_allow", commands_to_json(&allowance->shell_allow));
    json_set(object, "shell_commands", commands_to_json(&allowance->shell_commands));
}

void allowance_from_json(const cJSON *object, struct allowance *allowance)
{
    json_strings(object, "network", &allowance->network);
    json_strings(object, "resolve", &allowance->resolve);
    allowance->shell_limited = json_flag(object, "shell_limited");
    commands_from_json(json_get(object, "shell_allow"), &allowance->shell_allow);
    commands_from_json(json_get(object, "shell_commands"), &allowance->shell_commands);
}

void allowance_describe(const struct allowance *allowance, struct strings *lines)
{
    strings_each (host, &allowance->network)
        strings_adopt(lines, format("network %s", host));
    strings_each (entry, &allowance->resolve)
        strings_adopt(lines, format("resolve %s", entry));
    strings_each (prefix, &allowance->shell_allow)
        strings_adopt(lines, format("commands that start with %s", prefix));
    strings_each (command, &allowance->shell_commands)
        strings_adopt(lines, format("command %s", command));
}

void allowance_free(struct allowance *allowance)
{
    strings_free(&allowance->network);
    strings_free(&allowance->resolve);
    strings_free(&allowance->shell_allow);
    strings_free(&allowance->shell_commands);
}
