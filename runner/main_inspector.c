/* skep-inspector: reads what a job or a commit controls. See runner/inspector/inspector.h. */
#include <stdlib.h>

#include "runner/inspector/operation.h"
#include "runner/workspace/git.h"
#include "runner/workspace/inspected/operations.h"

static const struct operation operations[] = {
    {"list_written", operation_list_written},
    {0},
};

int main(void)
{
    auto_error struct error err = {0};
    if (git_start(&err) == 0)
        return operations_serve(operations);
    error_print(&err);
    return EXIT_FAILURE;
}
