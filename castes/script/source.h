/* Finding a script's language and code in its instructions. The struct owns its texts. */
#pragma once

#include "common/error.h"

struct script_language {
    const char *name;
    const char *interpreter;
    bool python;
};

struct script_source {
    const struct script_language *language;
    char *code;
    bool obeys_shebang;     /* the code opens with "#!", which overrides the interpreter */
    size_t described_lines; /* of prose above "Code:", which is not run */
};

/* Any error is a usage error. */
int script_source_parse(const char *instructions, struct script_source *source, struct error *err);
void script_source_free(struct script_source *source);
