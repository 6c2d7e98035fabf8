/* Programs that the operator has and a job cannot see, and the grants that would show them. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/path.h"
#include "common/places.h"
#include "common/words.h"
#include "sandbox/job.h"
#include "sandbox/job/distrust.h"

/* Hostile text gets only so many looks at the host. */
#define MOST_NAMES 64

/* How shells, env, make and Node say that a command did not start. */
static const char *const complaints[] = {
    "not found", "No such file or directory", "Permission denied", "bad interpreter", "ENOENT",
};

char *program_interpreter(const char *script)
{
    char head[256] = {0};
    auto_close int fd =
        file_is_regular(script) ? open(script, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0 || read(fd, head, sizeof(head) - 1) < 0 || !text_starts(head, "#!"))
        return NULL;
    head[strcspn(head, "\n")] = '\0';
    auto_strings struct strings words = {0};
    strings_split(&words, head + 2, ' ');
    strings_each (word, &words) {
        if (!text_ends(word, "/env") && *word != '-' && !strchr(word, '='))
            return copy_text(word);
    }
    return NULL;
}

static char *find_program(const char *command)
{
    auto_strings struct strings found = {0};
    if (strchr(command, '/'))
        return path_absolute(command);
    path_search(command, getenv("PATH"), &found);
    return found.count ? copy_text(found.items[0]) : NULL;
}

/* What --hide covers counts too: no --ro would bring it back. */
static bool needs_no_grant(const cJSON *mounts, const char *path)
{
    const char *kind = "scratch";
    size_t longest = 0;
    json_each (mount, mounts) {
        const char *target = json_text(mount, "path", "");
        if (strlen(target) > longest && path_within(path, target)) {
            longest = strlen(target);
            kind = json_text(mount, "kind", "");
        }
    }
    return !text_is(kind, "scratch");
}

/* What to grant for a host program: its installation, if it has one of its own. */
static char *installation_of(const char *program)
{
    auto_strings struct strings homes = {0};
    places_homes(&homes);
    auto_free char *directory = path_parent(program);
    auto_free char *prefix = path_parent(directory);
    auto_free char *library = path_join(prefix, "lib");
    bool installed = text_is(path_name(directory), "bin") && file_exists(AT_FDCWD, library) &&
                     !text_is(path_name(prefix), ".local") && !strings_has(&homes, prefix);
    return words_quote(installed ? prefix : program);
}

/* Appends the options that would make a host program visible, if it is not. */
static void add_grants(const char *program, const cJSON *mounts, struct strings *grants)
{
    auto_free char *real = program ? realpath(program, NULL) : NULL;
    if (!real)
        return;
    auto_free char *installation = installation_of(real);
    auto_free char *spelled = words_quote(program);
    if (!needs_no_grant(mounts, real))
        strings_add_once(grants, installation);
    if (!text_is(real, program) && !needs_no_grant(mounts, program))
        strings_add_once(grants, spelled);
}

static char *find_interpreter(const char *program)
{
    auto_free char *named = program ? program_interpreter(program) : NULL;
    return named ? find_program(named) : NULL;
}

/* Gives NULL unless a grant would help. */
static char *advise_on_grants(const cJSON *mounts, const char *command)
{
    auto_free char *program = find_program(command);
    auto_free char *interpreter = find_interpreter(program);
    auto_strings struct strings grants = {0};
    add_grants(program, mounts, &grants);
    const char *hidden = grants.count ? program : interpreter;
    add_grants(interpreter, mounts, &grants);
    if (!grants.count)
        return NULL;
    auto_free char *options = strings_join(&grants, " --ro ");
    return format("%s is hidden from the job; grant it: --ro %s", hidden, options);
}

char *job_advice_for_command(const cJSON *mounts, const char *command)
{
    char *advice = advise_on_grants(mounts, command);
    if (advice)
        return advice;
    auto_free char *program = find_program(command);
    auto_free char *interpreter = find_interpreter(program);
    if (interpreter && !file_exists(AT_FDCWD, interpreter))
        return format("its interpreter, %s, does not exist", interpreter);
    return NULL;
}

/* Only for an executable on the operator's PATH, given by its name or by its path there. */
static char *advise_on_name(const cJSON *mounts, const char *name)
{
    auto_strings struct strings found = {0};
    path_search(path_name(name), getenv("PATH"), &found);
    if (!found.count || (strchr(name, '/') && !strings_has(&found, name)))
        return NULL;
    auto_error struct error planted = {0};
    const char *program = strchr(name, '/') ? name : found.items[0];
    if (grants_check_links(program, "--ro", &planted) < 0)
        return NULL;
    return advise_on_grants(mounts, program);
}

/* Appends each word that could name a command. */
static void add_names(struct strings *names, const char *text)
{
    /* With the bytes of the quotation marks that env prints in a UTF-8 locale. */
    static const char separators[] = " \t\r\n:;&|()<>'\"`\xe2\x80\x98\x99";
    while (*(text += strspn(text, separators)) && names->count < MOST_NAMES) {
        size_t length = strcspn(text, separators);
        auto_free char *name = copy_span(text, length);
        strings_add_once(names, name);
        text += length;
    }
}

static char *advise_on_names(const cJSON *report, const struct strings *names)
{
    const cJSON *mounts = json_get(json_get(report, "policy"), "mounts");
    strings_each (name, names) {
        /* A shell has its own, or finds the system's in place of one that is hidden. */
        auto_strings struct strings usual = {0};
        path_search(name, JOB_USUAL_PATH, &usual);
        char *advice = mounts && !usual.count ? advise_on_name(mounts, name) : NULL;
        if (advice)
            return advice;
    }
    return NULL;
}

char *job_advice_for_script(const cJSON *report, const char *script)
{
    auto_strings struct strings names = {0};
    add_names(&names, script);
    return advise_on_names(report, &names);
}

/* 0 for a path that is not worth a word. Nearly every repository has something taken out. */
static int relevance(const cJSON *mount, const char *text, bool failed)
{
    const char *why = json_text(mount, "withheld", NULL), *path = json_text(mount, "path", "");
    const char *in_git = strstr(path, ".git/");
    if (text_is(why, "unsearched"))
        return 2;
    if (!why || !failed)
        return 0;
    if (text_is(why, "git"))
        return in_git && strstr(text, in_git) ? 3 : 0;
    return strstr(text, path_name(path)) ? 3 : 1;
}

char *job_advice_for_withheld(const cJSON *report, const char *text, bool failed)
{
    const cJSON *chosen = NULL;
    int best = 0;
    size_t count = 0;
    json_each (mount, json_get(json_get(report, "policy"), "mounts")) {
        int score = relevance(mount, text, failed);
        count += score > 0;
        if (score > best) {
            best = score;
            chosen = mount;
        }
    }
    if (!chosen)
        return NULL;
    const char *path = json_text(chosen, "path", "");
    bool unsearched = text_is(json_text(chosen, "withheld", NULL), "unsearched");
    auto_free char *quoted = words_quote(path);
    auto_free char *others =
        count > 1 ? format(" (with %zu more path%s)", count - 1, plural(count - 1)) : copy_text("");
    return format("%s is hidden from the job%s%s: --ro %s%s", path, others,
                  unsearched ? ", as it is unreadable or too large to search for secrets; grant "
                               "the parts that you need"
                             : "; grant it",
                  quoted, unsearched ? "/PART" : "");
}

char *job_advice_for_output(const cJSON *report, const char *output_tail)
{
    auto_strings struct strings lines = {0}, names = {0};
    const char *output = output_tail ? output_tail : "";
    strings_split(&lines, output, '\n');
    for (size_t line = lines.count; line-- > 0;) {
        for (size_t i = 0; i < LENGTH(complaints); i++) {
            if (strstr(lines.items[line], complaints[i]))
                add_names(&names, lines.items[line]);
        }
    }
    char *advice = advise_on_names(report, &names);
    if (!advice)
        advice = distrust_advice(report, output);
    return advice ? advice : job_advice_for_withheld(report, output, true);
}
