/* The gate reads what a job sends, and has the host's network. So it gets nothing else: it is not
 * root, reads only what resolving a name and checking a certificate take, writes no file, and
 * starts or signals nothing. The key holder gets the same, so neither can look into the other. */
#include <grp.h>
#include <signal.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/authorities.h"
#include "common/bundled.h"
#include "sandbox/gate/confine.h"
#include "sandbox/job.h"
#include "sandbox/landlock.h"
#include "sandbox/seccomp/filter.h"

static const char *const readable[] = {JOB_SYSTEM_DIRECTORIES,
                                       AUTHORITY_BUNDLES,
                                       "/etc/hosts",
                                       "/etc/host.conf",
                                       "/etc/resolv.conf",
                                       "/etc/nsswitch.conf",
                                       "/etc/gai.conf",
                                       "/etc/ld.so.cache",
                                       "/etc/ssl/certs",
                                       "/etc/ssl/openssl.cnf",
                                       "/etc/pki/ca-trust",
                                       "/etc/pki/tls/certs",
                                       "/etc/ca-certificates",
                                       "/run/systemd/resolve",
                                       "/run/resolvconf",
                                       "/run/NetworkManager",
                                       NULL};

int gate_drop_privileges(uid_t user, struct error *err)
{
    /* Each connection takes two descriptors. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    if (user && (setgroups(0, NULL) < 0 || setresgid(user, user, user) < 0 ||
                 setresuid(user, user, user) < 0))
        return error_errno(err, "cannot become user %u", user);
    /* After the change of user, which resets both. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
        return error_errno(err, "cannot tie its life to its parent's");
    cap_t none = cap_init();
    bool dropped = none && cap_set_proc(none) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
    cap_free(none);
    return dropped ? 0 : error_errno(err, "cannot drop capabilities");
}

int gate_confine(uid_t user, struct error *err)
{
    /* libidn2 is loaded only when a name needs it. */
    auto_free char *libraries = bundled_libraries();
    const char *paths[LENGTH(readable) + 1] = {0};
    memcpy(paths, readable, sizeof(readable));
    paths[LENGTH(readable) - 1] = libraries;
    if (gate_drop_privileges(user, err) < 0 || landlock_confine_to_reading(paths, err) < 0)
        return -1;
    return filter_load_for_gate(err);
}
