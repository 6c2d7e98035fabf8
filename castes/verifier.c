/* The verifier caste: runs the pin, and never reads its instructions. */
#include "castes/perform.h"

#include "common/pasted.h"
#include "workers/kit/commands.h"

int verifier_perform(struct work *work, struct error *err)
{
    const char *pin = work->task->verify_command;
    if (!pin || !*pasted_skip_blank_lines(pin)) {
        error_usage(err, "the verifier has no command to run");
        return error_fix(err, "pin one: skep project setup REPO --verify-command 'make test'");
    }
    auto_strings struct strings commands = {0};
    strings_add(&commands, pin);
    if (work_verify(work, &commands, err) < 0)
        return -1;
    work_summarise(work, "%s", work->details);
    return 0;
}
