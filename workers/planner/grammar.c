#include "workers/planner/grammar.h"

#include "workers/local/plan.h"
#include "workers/provider/structured.h"

void grammar_add(cJSON *grammar, const char *op, const struct json_field *fields)
{
    cJSON *schema = json_append(json_get(grammar, "anyOf"), schema_of(fields));
    json_append(json_set(schema_field(schema, "op"), "enum", json_list()), json_string(op));
}

cJSON *grammar_of_steps(void)
{
    cJSON *grammar = json_object();
    json_set(grammar, "anyOf", json_list());
    for (size_t op = 0; step_op_names[op]; op++)
        grammar_add(grammar, step_op_names[op], step_fields[op]);
    return grammar;
}
