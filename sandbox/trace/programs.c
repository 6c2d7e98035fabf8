#include "sandbox/trace/programs.h"

#include <fcntl.h>
#include <string.h>

#include "common/file.h"
#include "common/path.h"

/* clang-format off */
/* Names are without their version: "python3.11" is "python". */
static const char *const makes[] = {"make", "gmake", "just", NULL};
static const char *const shells[] = {"sh", "dash", "bash", "zsh", "ksh", NULL};
/* They read data and modules alike, so only the script that they were started with counts. */
static const char *const interpreters[] = {"python", "node", "ruby", "perl", "php", "lua", NULL};
/* A shell also opens the files that it redirects. */
static const char *const sourced_endings[] = {".sh", ".bash", ".zsh", ".ksh", ".inc", ".env", NULL};
/* Whoever reads one of these is about to run it. */
static const char *const build_scripts[] = {
    "setup.py", "hatch_build.py", "build.rs", "CMakeLists.txt", "meson.build", "Rakefile",
    "build.gradle", "build.gradle.kts", ".pnpmfile.cjs", NULL};

static const char *const git_options_with_value[] = {
    "-C", "-c", "--git-dir", "--work-tree", "--namespace", NULL};
/* A command that is on neither list may read any content. */
static const char *const git_version_commands[] = {
    "branch", "config", "describe", "for-each-ref", "log", "ls-remote", "merge-base", "name-rev",
    "remote", "rev-list", "rev-parse", "show-ref", "status", "submodule", "submodule--helper",
    "symbolic-ref", "tag", "update-index", NULL};
static const char *const git_name_commands[] = {"ls-files", "check-ignore", NULL};
/* With one of these, the commands that follow print no content. */
static const char *const git_quiet_options[] = {"--quiet", "-s", "--no-patch", NULL};
static const char *const git_quiet_commands[] = {"show", "diff", "diff-files", "diff-index", NULL};
/* clang-format on */

static char *program_name(pid_t pid)
{
    auto_free char *link = format("/proc/%d/exe", pid);
    auto_free char *path = path_read_link(AT_FDCWD, link);
    const char *name = path ? path_name(path) : "";
    return copy_span(name, strcspn(name, "0123456789"));
}

static void read_arguments(pid_t pid, struct strings *arguments)
{
    auto_free char *path = format("/proc/%d/cmdline", pid);
    auto_buffer struct buffer text = {0};
    file_read(AT_FDCWD, path, 4 * MIB, &text);
    for (size_t at = strlen(buffer_text(&text)) + 1; at < text.length;
         at += strlen(text.data + at) + 1)
        strings_add(arguments, text.data + at);
}

static bool was_started_with(pid_t pid, const char *path)
{
    auto_strings struct strings arguments = {0};
    read_arguments(pid, &arguments);
    strings_each (argument, &arguments) {
        if (*argument != '-')
            return !strchr(argument, ' ') && text_is(path_name(argument), path_name(path));
    }
    return false;
}

bool program_runs(pid_t pid, const char *path)
{
    auto_free char *program = program_name(pid);
    const char *ending = strrchr(path_name(path), '.');
    bool shell = text_among(program, shells);
    if (text_among(program, makes) || (shell && ending && text_among(ending, sourced_endings)) ||
        text_among(path_name(path), build_scripts))
        return true;
    return (shell || text_among(program, interpreters)) && was_started_with(pid, path);
}

static bool is_quiet(const struct strings *arguments)
{
    strings_each (argument, arguments) {
        if (text_among(argument, git_quiet_options))
            return true;
    }
    return false;
}

enum git_reading program_git_reading(pid_t pid)
{
    auto_free char *program = program_name(pid);
    if (!text_is(program, "git") && !text_starts(program, "git-"))
        return NOT_GIT;
    auto_strings struct strings arguments = {0};
    read_arguments(pid, &arguments);
    size_t at = 0;
    while (at < arguments.count && *arguments.items[at] == '-')
        at += 1 + text_among(arguments.items[at], git_options_with_value);
    const char *command = at < arguments.count ? arguments.items[at] : "";
    if (text_among(command, git_version_commands) ||
        (text_among(command, git_quiet_commands) && is_quiet(&arguments)))
        return GIT_READS_VERSION;
    return text_among(command, git_name_commands) ? GIT_READS_NAMES : GIT_READS_CONTENT;
}
