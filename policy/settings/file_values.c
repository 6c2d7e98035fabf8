/* From a policy file's entries to settings, through the table. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/path.h"
#include "policy/credential_rules.h"
#include "policy/given_variables.h"
#include "policy/hosts.h"
#include "policy/settings/file.h"

/* A file that could choose these could point the run away from the change that it came with. */
static const char *const flags_only[] = {"ref", "diff-base", "dirty", "review-of", "policy", NULL};
/* Their paths name parts of the repository, and not places on the host. */
static const char *const in_repository[] = {"hide", "carry", NULL};

/* The caller frees it. */
static char *setting_name(const char *key)
{
    char *name = copy_text(key);
    for (char *at = name; (at = strchr(at, '_'));)
        *at = '-';
    /* A run and a project have different names for the pin. */
    if (text_is(name, "verify"))
        replace_text(&name, copy_text("verify-command"));
    return name;
}

static const struct setting *find_row(const char *name, unsigned places, unsigned except)
{
    settings_each (row, places) {
        if (row->help && !(row->in & except) && text_is(row->name, name))
            return row;
    }
    return NULL;
}

const struct setting *policy_setting_of(const char *key)
{
    auto_free char *name = setting_name(key);
    return find_row(name, ANYWHERE, 0);
}

/* By the share of their pairs of letters that two names have in common. Unlike closest_word, this
 * always has an answer, and tells verify-comand from a slip for verify. */
static const char *nearest_key(const char *name)
{
    auto_free char *word = format(" %.60s ", name);
    const char *nearest = NULL;
    double best = -1;
    for (char *at = word; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    settings_each (row, ANYWHERE) {
        auto_free char *key = format(" %s ", row->name);
        size_t shared = 0;
        for (const char *at = key; at[1]; at++)
            shared += memmem(word, strlen(word), at, 2) != NULL;
        double share = (double)shared / (double)(strlen(word) + strlen(key));
        if (share > best && row->help && !text_among(row->name, flags_only)) {
            best = share;
            nearest = row->name;
        }
    }
    return nearest;
}

static int refuse_key(const struct policy_entry *entry, const char *name, struct error *err)
{
    auto_free char *shown = text_headline(entry->key, 60);
    if (entry->kind == POLICY_TABLE) {
        error_usage(err, "a policy has no section [%s]", shown);
        return error_fix(err, "write each key whole, above any section: setup-command = \"...\"");
    }
    const char *nearest = nearest_key(name);
    error_usage(err, "there is no key \"%s\"", shown);
    return error_fix(err, "the nearest is %s; POLICY FILES in skep(1) says which options are keys",
                     nearest);
}

static int check_kind(const struct setting *row, const struct policy_entry *entry,
                      struct error *err)
{
    const enum policy_kind kind = entry->kind;
    const char *name = row->name;
    if (row->type == SETTING_FLAG)
        return kind == POLICY_BARE && text_among(entry->values.items[0], CHOICES("true", "false"))
                   ? 0
                   : error_usage(err, "%s takes true or false, with no quotes", name);
    if (row->type == SETTING_TEXT)
        return kind == POLICY_STRING ? 0
                                     : error_usage(err, "%s takes one text in quotes: %s = \"%s\"",
                                                   name, name, row->argument);
    if (row->type != SETTING_LIST)
        return kind == POLICY_STRING || kind == POLICY_BARE
                   ? 0
                   : error_usage(err, "%s takes one value: %s = %s", name, name, row->argument);
    if (kind == POLICY_STRING || kind == POLICY_LIST ||
        (kind == POLICY_TABLE && strchr(row->argument, '=')))
        return 0;
    return error_usage(err, "%s takes a list of texts in quotes: %s = [\"%s\"]", name, name,
                       row->argument);
}

static bool takes_path(const struct setting *row)
{
    return (row->completes == VALUE_FILE || row->completes == VALUE_DIRECTORY) &&
           !text_is(row->argument, "CMD");
}

/* No shell has expanded a tilde, and the current directory has nothing to do with the file. */
static char *settle_path(const struct setting *row, const char *path, const char *directory,
                         struct error *err)
{
    const char *home = path_within(path, "~") ? setting_or("HOME", "") : NULL;
    if (!home && (!*path || *path == '/' || text_among(row->name, in_repository)))
        return copy_text(path);
    if (home ? *home != '/' : !directory) {
        error_usage(err, "%s has a path from %s", row->name,
                    home ? "~, and HOME is not set"
                         : "the file's directory, and a commit has none");
        error_fix(err, "give the whole path");
        return NULL;
    }
    auto_free char *joined =
        home ? path_join(home, path + 1 + (path[1] == '/')) : path_join(directory, path);
    return path_absolute(joined);
}

/* TOML lets a number have an underscore between two digits. */
static char *without_separators(const char *number)
{
    struct buffer plain = {0};
    for (const char *at = number; *at; at++) {
        if (*at != '_' || at == number || !isdigit((unsigned char)at[-1]) ||
            !isdigit((unsigned char)at[1]))
            buffer_add_byte(&plain, *at);
    }
    return buffer_take(&plain);
}

/* What a command would refuse later, when the line is no longer known. */
static int check_values(struct settings *settings, struct error *err)
{
    struct grants *grants = &settings->grants;
    auto_strings struct strings hosts = {0};
    strings_each (host, &grants->network) {
        if (hosts_parse(host, &hosts, err) < 0)
            return -1;
    }
    strings_each (entry, &grants->resolve) {
        auto_free char *read = resolve_parse(entry, err);
        if (!read)
            return -1;
    }
    if (credentials_check(&grants->credentials, err) < 0 ||
        given_variables_check(&grants->env, err) < 0)
        return -1;
    return settings_check(settings, NULL, err);
}

static int read_values(const struct setting *row, const struct policy_entry *entry,
                       const char *directory, struct settings *settings, struct error *err)
{
    if (check_kind(row, entry, err) < 0)
        return -1;
    strings_each (text, &entry->values) {
        if (row->type == SETTING_FLAG && text_is(text, "false"))
            continue;
        auto_free char *value = takes_path(row) ? settle_path(row, text, directory, err)
                                : entry->kind == POLICY_BARE ? without_separators(text)
                                                             : copy_text(text);
        if (!value || setting_parse(row, settings, row->name, value, err) < 0)
            return -1;
    }
    return check_values(settings, err);
}

static int read_entry(const struct policy_entry *entry, struct policy_scope scope,
                      struct strings *seen, struct policy_values *values, struct error *err)
{
    auto_free char *name = setting_name(entry->key);
    auto_settings struct settings one = settings_new();
    const struct setting *wanted = find_row(name, scope.places, scope.except);
    const struct setting *row = wanted ? wanted : find_row(name, ANYWHERE, 0);
    if (!row)
        return refuse_key(entry, name, err);
    if (text_among(name, flags_only)) {
        error_usage(err, "%s says where a run's input comes from, which no policy may", name);
        return error_fix(err, "give it as a flag: --%s", name);
    }
    if (strings_has(seen, name))
        return error_usage(err, "%s is given twice, in two spellings", name);
    strings_add(seen, name);
    if (read_values(row, entry, scope.directory, &one, err) < 0)
        return -1;
    if (wanted) {
        setting_merge(row, &values->settings, &one, true);
        strings_add(&values->named, name);
    }
    return 0;
}

int policy_interpret(const struct policy_entries *entries, struct policy_scope scope,
                     struct policy_values *values, struct error *err)
{
    auto_strings struct strings seen = {0};
    values->settings = settings_new();
    array_each (entry, entries) {
        if (read_entry(entry, scope, &seen, values, err) < 0)
            return error_context(err, "line %" PRId64, entry->line);
    }
    return 0;
}

void policy_values_free(struct policy_values *values)
{
    settings_free(&values->settings);
    strings_free(&values->named);
}

bool policy_names_commit(const char *typed)
{
    return strchr(typed, ':') && *typed != '/' && *typed != '.';
}
