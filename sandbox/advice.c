#include "sandbox/advice.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/path.h"
#include "common/words.h"

static bool setting_has(const char *proc, const char *name, const char *part)
{
    auto_free char *path = path_join(proc, name);
    auto_buffer struct buffer text = {0};
    buffer_add_byte(&text, '\n');
    return file_read(AT_FDCWD, path, MIB, &text) == 0 && strstr(text.data, part);
}

static char *advise_apparmor(void)
{
    auto_free char *self = path_read_link(AT_FDCWD, "/proc/self/exe");
    return format("AppArmor restricts user namespaces here. Allow them for this one program:\n"
                  "echo 'abi <abi/4.0>, profile skep \"%s\" flags=(unconfined) { userns, }' |\n"
                  "  sudo tee /etc/apparmor.d/skep && sudo apparmor_parser -r /etc/apparmor.d/skep",
                  self ? self : "/usr/libexec/skep/skep-sandbox");
}

static char *advise_namespaces(int error_number, const char *proc)
{
    if (error_number == ENOSPC)
        return copy_text("a limit on namespaces is reached or is 0; raise it, for example: "
                         "sudo sysctl user.max_user_namespaces=15000");
    if (error_number == ENOSYS || error_number == EINVAL)
        return copy_text("skep needs Linux 5.12 or later, built with every kind of namespace");
    if (error_number != EPERM && error_number != EACCES)
        return NULL;
    if (setting_has(proc, "sys/kernel/unprivileged_userns_clone", "\n0"))
        return copy_text("allow user namespaces: sudo sysctl kernel.unprivileged_userns_clone=1");
    if (setting_has(proc, "sys/kernel/apparmor_restrict_unprivileged_userns", "\n1"))
        return advise_apparmor();
    if (setting_has(proc, "self/status", "\nSeccomp:\t2"))
        return copy_text("an outer seccomp filter forbids this. In a container, allow clone, "
                         "unshare, pivot_root and the mount calls in its profile, or start it with "
                         "--security-opt seccomp=unconfined. A skep job cannot start another");
    if (setting_has(proc, "self/attr/current", "(enforce)"))
        return copy_text("an AppArmor profile forbids this. In a container, start it with "
                         "--security-opt apparmor=unconfined");
    return NULL;
}

char *advice_for_step(enum step step, int error_number, const char *proc)
{
    switch (step) {
    case STEP_NAMESPACES:
    case STEP_IDENTITY:
    case STEP_NETWORK:
    case STEP_MOUNTS:
        return advise_namespaces(error_number, proc);
    case STEP_PROC:
        return copy_text("parts of the host's /proc are masked, so the kernel refuses a new one. "
                         "Start the container with --security-opt systempaths=unconfined (Docker) "
                         "or --security-opt unmask=/proc/* (Podman)");
    case STEP_OVERLAY:
        return copy_text("an overlay needs Linux 5.11, a directory with no mount below it, and an "
                         "upper layer on a local filesystem such as ext4, xfs, btrfs or tmpfs");
    case STEP_SECCOMP:
        return copy_text("skep needs a kernel built with CONFIG_SECCOMP_FILTER");
    default:
        return NULL;
    }
}

static char *find_program(const char *command)
{
    auto_strings struct strings found = {0};
    if (strchr(command, '/'))
        return path_absolute(command);
    path_search(command, getenv("PATH"), &found);
    return found.count ? copy_text(found.items[0]) : NULL;
}

/* The program that a script's "#!" line runs, looking through env(1); or NULL. */
static char *find_interpreter(const char *script)
{
    char head[256] = {0};
    auto_close int fd = open(script, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || read(fd, head, sizeof(head) - 1) < 0 || !text_starts(head, "#!"))
        return NULL;
    head[strcspn(head, "\n")] = '\0';
    auto_strings struct strings words = {0};
    strings_split(&words, head + 2, ' ');
    strings_each (word, &words) {
        if (!text_ends(word, "/env") && *word != '-' && !strchr(word, '='))
            return find_program(word);
    }
    return NULL;
}

/* What to grant for a host program: its installation, if it has one of its own. */
static char *installation_of(const char *program)
{
    auto_free char *directory = path_parent(program);
    auto_free char *prefix = path_parent(directory);
    auto_free char *library = path_join(prefix, "lib");
    bool installed = text_is(path_name(directory), "bin") && file_exists(AT_FDCWD, library) &&
                     !text_is(path_name(prefix), ".local");
    return words_quote(installed ? prefix : program);
}

/* Appends the options that would make a host program visible, if it is not. */
static void add_grants(const char *program, const struct view *view, struct strings *grants)
{
    auto_free char *real = program ? realpath(program, NULL) : NULL;
    if (!real)
        return;
    auto_free char *installation = installation_of(real);
    auto_free char *spelled = words_quote(program);
    if (!view_shows(view, real))
        strings_add_once(grants, installation);
    if (!text_is(real, program) && !view_shows(view, program))
        strings_add_once(grants, spelled);
}

char *advice_for_command(const char *command, const struct view *view)
{
    auto_free char *program = find_program(command);
    auto_free char *interpreter = program ? find_interpreter(program) : NULL;
    auto_strings struct strings grants = {0};
    add_grants(program, view, &grants);
    const char *hidden = grants.count ? program : interpreter;
    add_grants(interpreter, view, &grants);
    auto_free char *options = strings_join(&grants, " --ro ");
    if (grants.count)
        return format("%s is hidden from the job; grant it: --ro %s", hidden, options);
    if (interpreter && !file_exists(AT_FDCWD, interpreter))
        return format("its interpreter, %s, does not exist", interpreter);
    return NULL;
}
