/* Files that a worker is given beside its task. */
#include <fcntl.h>

#include "common/contract/inputs.h"
#include "common/path.h"
#include "runner/supervisor/evidence.h"

int input_offer(struct run *run, const char *name, struct error *err)
{
    if (fchmodat(run->evidence, name, 0644, 0) < 0)
        return error_errno(err, "cannot give the job %s/%s", run->evidence_path, name);
    strings_add(&run->inputs, name);
    return 0;
}

int input_put(struct run *run, const char *name, const struct buffer *content, struct error *err)
{
    return evidence_put(run, name, content, err) < 0 ? -1 : input_offer(run, name, err);
}

void input_attach(const struct run *run, struct job *job)
{
    strings_each (name, &run->inputs) {
        auto_free char *source = path_join(run->evidence_path, name);
        auto_free char *target = path_join(JOB_INPUT, name);
        job_attach(job, source, target);
    }
}
