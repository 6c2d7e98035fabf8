/* skep advisories: downloads what the audit caste reads, and shows what is stored. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "common/contract/contract.h"
#include "common/display.h"
#include "common/file.h"
#include "common/places.h"
#include "runner/advisories/advisory_cache.h"
#include "runner/command/actions.h"
#include "runner/command/commands.h"
#include "runner/command/context.h"

#define PATIENCE_MS 60000

struct settings {
    const char *from;
    struct strings ecosystems;
    int64_t patience_ms;
    bool json;
};

static void settings_free(struct settings *settings)
{
    strings_free(&settings->ecosystems);
}

static char *age_text(int64_t seconds)
{
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = {{"day", 86400}, {"hour", 3600}, {"minute", 60}};
    for (size_t i = 0; i < LENGTH(units); i++) {
        int64_t count = seconds / units[i].seconds;
        if (count)
            return format("%" PRId64 " %s%s ago", count, units[i].name, plural((size_t)count));
    }
    return copy_text("just now");
}

static void show_entry(const cJSON *entry, const char *state)
{
    const char *file = json_text(entry, "file", ""), *source = json_text(entry, "source", NULL);
    int64_t count = json_integer(entry, "advisories", 0);
    if (source)
        display_line(stdout, COLOUR_NONE, "%-14s %7" PRId64 " %-10s  %s, from %s", file, count,
                     count == 1 ? "advisory" : "advisories", state, source);
    else
        display_line(stdout, COLOUR_NONE, "%-14s added or changed by hand", file);
}

static bool update_one(const struct advisory_cache *cache, const struct origin *origin,
                       const struct settings *settings, cJSON *files)
{
    auto_error struct error err = {0};
    int status = advisory_cache_update(cache, origin, settings->patience_ms, &err);
    const char *outcome = status < 0 ? "failed" : status ? "updated" : "unchanged";
    cJSON *entry = json_append(files, advisory_cache_describe(cache, origin->file));
    if (status < 0) {
        bool kept = file_exists(cache->fd, origin->file);
        error_context(&err, "cannot update from %s%s", origin->shown,
                      kept ? " (the stored copy stays)" : "");
        error_print(&err);
    } else if (!settings->json) {
        show_entry(entry, outcome);
        fflush(stdout);
    }
    auto_free char *fault = status < 0 ? error_text(&err) : NULL;
    json_set_text(entry, "outcome", outcome);
    json_set_text(entry, "error", fault);
    return status >= 0;
}

static int update(const struct settings *settings, struct error *err)
{
    cleanup(origins_free) struct origins origins = {0};
    auto_advisory_cache struct advisory_cache cache = {.fd = -1};
    if (origins_choose(settings->from, &settings->ecosystems, &origins, err) < 0 ||
        advisory_cache_open(&cache, true, err) < 0)
        return -1;
    auto_json cJSON *report = json_object();
    json_set_text(report, "path", cache.path);
    cJSON *files = json_set(report, "files", json_list());
    bool succeeded = true;
    array_each (origin, &origins)
        succeeded &= update_one(&cache, origin, settings, files);
    if (settings->json)
        json_show(stdout, report);
    return succeeded ? 0 : state_exit_code(STATE_FAILED);
}

static void show_cache(const struct advisory_cache *cache, const cJSON *files)
{
    auto_free char *skep = places_invocation();
    if (json_first(files))
        display_line(stdout, COLOUR_BOLD, "%s", cache->path);
    else
        display_line(stdout, COLOUR_NONE, "No advisories are stored. Run: %s advisories update",
                     skep);
    json_each (entry, files) {
        auto_free char *age = age_text(json_integer(entry, "age_seconds", 0));
        auto_free char *state = format("checked %s", age);
        show_entry(entry, state);
    }
}

static int status(const struct settings *settings, struct error *err)
{
    auto_advisory_cache struct advisory_cache cache = {.fd = -1};
    auto_strings struct strings names = {0};
    if (advisory_cache_open(&cache, false, err) < 0)
        return -1;
    if (cache.fd >= 0 && directory_list(AT_FDCWD, cache.path, SIZE_MAX, &names) < 0)
        return error_errno(err, "cannot list %s", cache.path);
    auto_json cJSON *report = json_object();
    json_set_text(report, "path", cache.path);
    cJSON *files = json_set(report, "files", json_list());
    strings_each (name, &names) {
        if (*name != '.')
            json_append(files, advisory_cache_describe(&cache, name));
    }
    if (settings->json)
        json_show(stdout, report);
    else
        show_cache(&cache, files);
    return 0;
}

/* Returns 1 if the action should go on; else what it should return. */
static int read_options(const struct action *action, const struct option_row *options,
                        char *const *argv, struct error *err)
{
    const struct command_line command = action_line(action, options);
    auto_strings struct strings operands = {0};
    int parsed = options_parse(&command, argv, &operands, err);
    if (parsed)
        return parsed < 0 ? -1 : 0;
    /* Refused here, unquoted, as it is most likely a URL and may have a password. */
    if (operands.count)
        return error_usage(err, "%s takes no operands; a URL goes after update --from",
                           command.name);
    return 1;
}

static int advisories_update(const struct action *action, char *const *argv, struct error *err)
{
    cleanup(settings_free) struct settings settings = {OSV_BUCKET, .patience_ms = PATIENCE_MS};
    const struct option_row options[] = {
        {"from", "URL", "a mirror of OSV's exports, or one .zip or .json file",
         .text = &settings.from},
        {"ecosystem", "NAME", "only PyPI, npm, Go or crates.io; may be repeated",
         .list = &settings.ecosystems, .choices = CHOICES("PyPI", "npm", "Go", "crates.io")},
        {"timeout", "SECONDS", "how long a server may stall; 60 by default",
         .duration_ms = &settings.patience_ms},
        JSON_OPTION(settings.json),
        {0},
    };
    int parsed = read_options(action, options, argv, err);
    return parsed <= 0 ? parsed : update(&settings, err);
}

static int advisories_status(const struct action *action, char *const *argv, struct error *err)
{
    struct settings settings = {0};
    const struct option_row options[] = {JSON_OPTION(settings.json), {0}};
    int parsed = read_options(action, options, argv, err);
    return parsed <= 0 ? parsed : status(&settings, err);
}

static const struct action actions[] = {
    {{"advisories update", "", "Downloads OSV's exports. A failed download changes nothing.",
      .most = SIZE_MAX},
     .run = advisories_update},
    {{"advisories status", "", "Shows what is stored, where it came from and how old it is.",
      .most = SIZE_MAX},
     .run = advisories_status},
    {.run = NULL},
};

int command_advisories(char *const *argv, struct error *err)
{
    return actions_dispatch("advisories", actions, argv, err);
}
