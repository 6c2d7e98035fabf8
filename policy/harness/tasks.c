/* The commands that make and npm would run. */
#include <fnmatch.h>
#include <string.h>

#include "common/formats/makefile.h"
#include "common/glob.h"
#include "common/json.h"
#include "common/path.h"
#include "policy/harness/survey.h"

#define MOST_INCLUDES 200

static bool is_about_tests(const char *task)
{
    return name_has_word(task, LIST("test", "tests", "check", "checks", "verify", "unit", "e2e"));
}

/* A step on the way to the tests, such as a build, runs the project's own programs. */
static enum use use_within(const struct origin *origin, bool decides)
{
    enum use most = decides ? USE_DECISIVE : USE_CALLED;
    return most < origin->most ? most : origin->most;
}

/* Follows a tool's option for the directory, and appends the other arguments. */
static char *enter(const struct origin *origin, char *const *arguments, const char *const *options,
                   struct strings *rest)
{
    char *directory = copy_text(origin->directory);
    for (; *arguments && directory; arguments++) {
        auto_free char *name = copy_span(*arguments, strcspn(*arguments, "="));
        const char *value = *arguments + strlen(name);
        if (text_among(name, options) && (*value || arguments[1]))
            value = *value ? value + 1 : *++arguments;
        else if (text_starts(name, "-C") && name[2])
            value = *arguments + 2;
        else
            value = NULL;
        if (value)
            replace_text(&directory, survey_place(&(struct origin){.directory = directory}, value));
        else
            strings_add(rest, *arguments);
    }
    return directory;
}

struct make_run {
    struct survey *survey;
    struct origin origin;
    struct makefile makefile;
    struct strings read;
};

static void make_run_free(struct make_run *run)
{
    makefile_free(&run->makefile);
    strings_free(&run->read);
}

static void include(void *context, const char *pattern)
{
    struct make_run *run = context;
    auto_strings struct strings paths = {0};
    auto_free char *place = survey_place(&run->origin, pattern);
    if (!place || files_mode(&run->survey->question->base, place) == MODE_FOLDER)
        return;
    /* One that the base lacks would be read if a change brought it. */
    survey_mark(run->survey, place, FOR_HARNESS, false);
    if (strpbrk(place, GLOB_SPECIAL))
        files_glob(&run->survey->question->base, place, &paths);
    else
        strings_add(&paths, place);
    strings_each (path, &paths) {
        if (strings_has(&run->read, path) || run->read.count >= MOST_INCLUDES)
            continue;
        strings_add(&run->read, path);
        auto_free char *text = survey_load(run->survey, path);
        makefile_read(&run->makefile, text, include, run);
    }
}

static bool makes_any(const struct make_rule *rule, const struct strings *sorted)
{
    strings_each (target, &rule->targets) {
        if (strings_has_sorted(sorted, target) || strchr(target, '%'))
            return true;
    }
    return false;
}

static void add_prerequisites(const struct makefile *makefile, struct strings *wanted)
{
    for (size_t known = 0; strings_sort(wanted), known < wanted->count;) {
        auto_strings struct strings more = {0};
        known = wanted->count;
        array_each (rule, makefile) {
            if (makes_any(rule, wanted))
                strings_add_all(&more, &rule->prerequisites);
        }
        strings_add_all(wanted, &more);
    }
}

static void add_default_goal(const struct makefile *makefile, struct strings *goals)
{
    const char *named = variables_get(&makefile->variables, ".DEFAULT_GOAL");
    if (named)
        strings_add(goals, named);
    array_each (rule, makefile) {
        strings_each (target, &rule->targets) {
            if (!goals->count && *target != '.' && !strchr(target, '%'))
                strings_add(goals, target);
        }
    }
}

/* A file or a folder with a target's name makes it up to date, so that its recipe is not run. */
static void mark_targets(struct make_run *run, const struct strings *wanted)
{
    auto_strings struct strings phony = {0};
    array_each (rule, &run->makefile) {
        if (strings_has(&rule->targets, ".PHONY"))
            strings_add_all(&phony, &rule->prerequisites);
    }
    array_each (rule, &run->makefile) {
        strings_each (target, &rule->targets) {
            if (!rule->recipe.count || !strings_has_sorted(wanted, target) ||
                strings_has(&phony, target) || strpbrk(target, "%$*"))
                continue;
            auto_free char *path = survey_place(&run->origin, target);
            if (path && !files_mode(&run->survey->question->base, path))
                survey_mark(run->survey, path, FOR_HARNESS, false);
        }
    }
}

static void follow_rules(struct make_run *run, const struct strings *goals)
{
    auto_strings struct strings wanted = {0};
    strings_add_all(&wanted, goals);
    add_prerequisites(&run->makefile, &wanted);
    mark_targets(run, &wanted);
    array_each (rule, &run->makefile) {
        auto_free char *targets = strings_join(&rule->targets, " ");
        struct origin origin = run->origin;
        bool decides =
            is_about_tests(targets) || (!strchr(targets, '%') && makes_any(rule, goals) &&
                                        !name_among(targets, LIST("all", "build")));
        /* A rule may be reached in a way that we do not see. */
        origin.most = makes_any(rule, &wanted) || is_about_tests(targets)
                          ? use_within(&origin, decides && makes_any(rule, &wanted))
                          : USE_MENTIONED;
        strings_each (line, &rule->recipe) {
            auto_free char *command = makefile_command(&run->makefile, rule, line);
            survey_commands(run->survey, &origin, command);
        }
    }
}

void survey_make(struct survey *survey, const struct origin *origin, char *const *arguments)
{
    auto_strings struct strings words = {0}, goals = {0}, files = {0};
    auto_free char *directory = enter(origin, arguments, LIST("-C", "--directory"), &words);
    if (!directory)
        return;
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (text_among(word, LIST("-f", "--file", "--makefile")) && i + 1 < words.count)
            strings_add(&files, words.items[++i]);
        else if (text_starts(word, "--file=") || text_starts(word, "--makefile="))
            strings_add(&files, strchr(word, '=') + 1);
        else if (!strchr("-$0123456789", *word) && !strchr(word, '='))
            strings_add(&goals, word);
    }
    for (const char *const *name = LIST("GNUmakefile", "makefile", "Makefile"); *name; name++) {
        if (!files.count && files_has(&survey->question->base, directory, *name))
            strings_add(&files, *name);
    }
    if (!files.count)
        return;
    auto_free char *file = path_join(directory, files.items[0]);
    auto_free char *asked = strings_join(&words, " ");
    auto_free char *visit = format("make %s", asked);
    cleanup(make_run_free) struct make_run run = {
        survey, .origin = {file, directory, origin->most, origin->depth + 1}};
    if (!survey_first_visit(survey, &run.origin, visit))
        return;
    strings_each (name, &files)
        include(&run, name);
    if (!goals.count)
        add_default_goal(&run.makefile, &goals);
    strings_sort(&goals);
    follow_rules(&run, &goals);
}

static void follow_scripts(struct survey *survey, const struct origin *origin, const cJSON *scripts,
                           const char *pattern)
{
    json_each (script, scripts) {
        const char *name = script->string;
        if (!name || !cJSON_IsString(script))
            continue;
        const char *main = name + (text_starts(name, "pre")    ? 3
                                   : text_starts(name, "post") ? 4
                                                               : 0);
        bool is_main = fnmatch(pattern, name, 0) == 0;
        struct origin inner = *origin;
        inner.most = use_within(origin, is_main && (origin->depth == 1 || is_about_tests(name)));
        auto_free char *visit = format("npm %s", name);
        if ((is_main || fnmatch(pattern, main, 0) == 0) &&
            survey_first_visit(survey, &inner, visit))
            survey_commands(survey, &inner, script->valuestring);
    }
}

void survey_npm(struct survey *survey, const struct origin *origin, char *const *arguments)
{
    const struct file_tree *base = &survey->question->base;
    auto_strings struct strings words = {0};
    auto_free char *directory =
        enter(origin, arguments, LIST("--prefix", "--cwd", "--dir", "-C"), &words);
    while (directory && *directory && !files_has(base, directory, "package.json"))
        replace_text(&directory, path_parent(directory));
    if (!directory)
        return;
    survey->pin_runs_scripts |= survey->by_pin;
    auto_free char *file = path_join(directory, "package.json");
    auto_free char *text = files_text(base, file);
    auto_error struct error unreadable = {0};
    auto_json cJSON *package = json_parse_with_repeats(text, strlen(text), JSON_LOSSY, &unreadable);
    const struct origin inner = {file, directory, origin->most, origin->depth + 1};
    strings_each (word, &words)
        follow_scripts(survey, &inner, cJSON_GetObjectItemCaseSensitive(package, "scripts"),
                       text_is(word, "t") ? "test" : word);
}
