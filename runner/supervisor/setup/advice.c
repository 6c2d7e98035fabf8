/* Telling the operator why a project's tests may have lacked their dependencies. */
#include <fcntl.h>

#include "common/file.h"
#include "common/path.h"
#include "common/places.h"
#include "common/words.h"
#include "runner/supervisor/setup/setup.h"

static const char *const installed[] = {"node_modules", ".venv", "venv"};

void setup_advise(struct site *site)
{
    const struct plan *plan = site->plan;
    if (plan->settings.setup.command || plan->carried.count)
        return;
    auto_free char *skep = places_invocation();
    auto_free char *repo = words_quote(plan->repository.name);
    for (size_t i = 0; i < LENGTH(installed); i++) {
        auto_free char *path = path_join(plan->repository.subdirectory, installed[i]);
        auto_free char *in_checkout = path_join(plan->repository.path, path);
        auto_free char *in_snapshot = path_join(site->snapshot.files, path);
        if (file_exists(AT_FDCWD, in_checkout) && !file_exists(AT_FDCWD, in_snapshot))
            record_note(site->record,
                        "the job lacks the checkout's %s; offer it with --carry %s, or install its "
                        "own: %s project setup %s --setup-command CMD",
                        installed[i], installed[i], skep, repo);
    }
}
