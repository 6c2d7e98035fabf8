/* `skep exec`: one command in the sandbox, with no repository and no record. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/display.h"
#include "common/file.h"
#include "common/options.h"
#include "common/path.h"
#include "common/places.h"
#include "sandbox/cow_layers.h"
#include "sandbox/job/credentials.h"
#include "sandbox/job/distrust.h"
#include "sandbox/job/policies.h"
#include "sandbox/sandbox.h"

#define MOST_SHOWN 20

/* Too much to hand over just because the user stood there. */
static bool needs_explicit_grant(const char *directory, const struct job *job)
{
    static const char *const shared[] = {"/", "/tmp", "/var", "/var/tmp", "/dev/shm", "/opt", NULL};
    static const char *const trees[] = {"/proc", "/sys", "/etc"};
    auto_strings struct strings homes = {0};
    places_homes(&homes);
    strings_each (home, &homes) {
        if (path_within(home, directory))
            return true;
    }
    for (size_t i = 0; i < LENGTH(trees); i++) {
        if (path_within(directory, trees[i]))
            return true;
    }
    auto_free char *parent = path_parent(directory);
    return text_among(directory, shared) || text_is(directory, "/run") ||
           text_is(directory, "/run/user") || text_is(parent, "/run/user") ||
           (path_within(directory, "/dev") && !path_within(directory, "/dev/shm")) ||
           (job->state_directory && path_within(directory, job->state_directory));
}

static bool is_granted(const char *directory, const struct strings *paths)
{
    strings_each (path, paths) {
        auto_free char *real = path_resolve(path);
        if (path_within(directory, real))
            return true;
    }
    return false;
}

static void choose_directory(struct job *job)
{
    auto_free char *here = getcwd(NULL, 0);
    bool granted = here && (is_granted(here, &job->grants.ro) || is_granted(here, &job->rw) ||
                            is_granted(here, &job->cow));
    if (!granted && (!here || needs_explicit_grant(here, job))) {
        display_line(stderr, COLOUR_NONE,
                     "skep: starting in an empty directory; %s is visible only with --ro .",
                     here ? here : "the current one");
        return;
    }
    if (!granted)
        strings_add(&job->grants.ro, here);
    job->directory = take(here);
}

static int choose_provider(struct job *job, struct settings *settings, struct error *err)
{
    if (!settings->broker) {
        settings_each (row, IN_EXEC) {
            if (row->brokered && setting_is_given(row, settings))
                return error_usage(err, "--%s goes with --broker", row->name);
        }
        return 0;
    }
    if (features_check(&settings->provider_features, err) < 0 ||
        provider_choose(&job->provider, settings->broker, job->state_directory, err) < 0)
        return -1;
    if (settings->model)
        replace_text(&job->provider.model, copy_text(settings->model));
    job->terms = provider_terms(&job->provider, settings);
    return provider_check_client(&job->provider, job->argv.items[0], err);
}

static int guard_credentials(struct grants *grants, struct error *err)
{
    auto_strings struct strings withheld = {0};
    if (credentials_check_values(&grants->credentials, true, err) < 0)
        return -1;
    credentials_withhold(&grants->credentials, &grants->env_allow, &withheld);
    strings_each (name, &withheld)
        display_line(stderr, COLOUR_NONE,
                     "skep: the value of %s is withheld: no job gets a credential", name);
    return 0;
}

/* By now the job has its directory, and its grants their one spelling. */
static int fit_machine(struct job *job, struct settings *settings, struct error *err)
{
    auto_machine struct machine machine = {0};
    const char *model = job->provider.model ? job->provider.model : "";
    if (machine_load(&machine, err) < 0)
        return -1;
    grants_free(&settings->grants);
    grants_merge(&settings->grants, &job->grants);
    if (machine_check(&machine, settings, err) < 0 ||
        machine_check_paths(&machine, &job->rw, err) < 0 ||
        machine_check_paths(&machine, &job->cow, err) < 0 ||
        machine_check_choices(&machine, NULL, job->provider.api ? model : NULL, err) < 0 ||
        machine_limit_time(&machine, &job->timeout_ms, err) < 0)
        return -1;
    machine_impose(&machine, settings);
    machine_lower_here(&machine, settings, job->directory);
    grants_free(&job->grants);
    grants_merge(&job->grants, &settings->grants);
    job->most_calls = settings->budget.max_provider_calls;
    job->terms.most_tokens = settings->most_tokens;
    return 0;
}

/* Returns 1 after printing the help. */
static int read_command_line(char *const *argv, struct job *job, struct error *err)
{
    auto_settings struct settings settings = settings_new();
    auto_free struct option_row *shared = settings_options(&settings, IN_EXEC);
    const struct option_row options[] = {
        {"rw", "PATH", "let the job write a path; a .git in it stays read-only", .list = &job->rw,
         .completes = VALUE_FILE},
        {"cow", "PATH", "let the job write a path, and discard the writes", .list = &job->cow,
         .completes = VALUE_FILE},
        {"timeout", "SECONDS", "end every process after this long",
         .duration_ms = &job->timeout_ms},
        {"report", "FILE", "write the exit code, denials and usage as JSON",
         .text = &job->report_path, .completes = VALUE_FILE},
        {0},
    };
    const struct command_line command = {
        .name = "exec",
        .operands = "-- COMMAND...",
        .about = "Runs one command in the sandbox, with the current directory read-only.",
        .options = options,
        .more_options = shared,
        .fewest = 1,
        .most = SIZE_MAX,
        .operands_end_it = true,
    };
    int parsed = options_parse(&command, argv, &job->argv, err);
    if (parsed != 0)
        return parsed;
    if (policy_take_for_exec(&settings, err) < 0)
        return -1;
    grants_merge(&job->grants, &settings.grants);
    if (grants_check(&job->grants, err) < 0 || grants_check_paths(&job->rw, "--rw", err) < 0 ||
        grants_check_paths(&job->cow, "--cow", err) < 0 ||
        (job->report_path && output_check_links(job->report_path, "--report", err) < 0))
        return -1;
    auto_error struct error homeless = {0};
    job->state_directory = places_state(&homeless);
    if (choose_provider(job, &settings, err) < 0)
        return -1;
    auto_strings struct strings withheld = {0};
    if (provider_withhold(&job->provider, &job->grants.env_allow, &withheld, err) < 0)
        return -1;
    strings_each (name, &withheld)
        display_line(stderr, COLOUR_NONE,
                     "skep: the value of %s is withheld: no job gets the provider's key", name);
    choose_directory(job);
    return fit_machine(job, &settings, err) < 0 ? -1 : guard_credentials(&job->grants, err);
}

static void show_denials(const cJSON *denials)
{
    size_t count = 0;
    json_each (denial, denials) {
        if (++count <= MOST_SHOWN || text_is(json_text(denial, "kind", NULL), "limit"))
            display_line(stderr, COLOUR_NONE, "skep: denied %s %s (%s)",
                         json_text(denial, "kind", ""), json_text(denial, "target", ""),
                         json_text(denial, "hint", ""));
    }
    if (count > MOST_SHOWN)
        fprintf(stderr, "skep: --report lists all %zu denials\n", count);
}

static void show_failed_connections(const cJSON *connections)
{
    size_t count = 0;
    json_each (connection, connections) {
        const char *error = json_text(connection, "error", NULL);
        if (error && ++count <= MOST_SHOWN)
            display_line(stderr, COLOUR_NONE, "skep: the connection to %s port %d failed: %s",
                         json_text(connection, "host", ""),
                         (int)json_integer(connection, "port", 0), error);
    }
    if (count > MOST_SHOWN)
        fprintf(stderr, "skep: --report lists all %zu that could not be reached\n", count);
}

/* We do not read the job's output, so a shell's missing command is looked for in its script. */
static void show_hidden_command(const cJSON *report, const struct strings *argv)
{
    auto_free char *script = strings_join(argv, " ");
    auto_free char *advice = job_advice_for_script(report, script);
    if (advice)
        display_line(stderr, COLOUR_NONE, "skep: %s", advice);
}

static void show_withheld(const cJSON *report, const struct strings *argv, bool failed)
{
    auto_free char *script = strings_join(argv, " ");
    auto_free char *advice = job_advice_for_withheld(report, script, failed);
    if (advice)
        display_line(stderr, COLOUR_NONE, "skep: %s", advice);
    json_each (layer, json_get(report, "layers")) {
        if (text_is(json_text(layer, "name", NULL), "screening"))
            display_line(stderr, COLOUR_NONE, "skep: %s; %s", json_text(layer, "detail", ""),
                         json_text(layer, "fix", ""));
    }
}

/* Tells the user what was refused, and gives the exit status. */
static int explain(const cJSON *report, const struct job *job)
{
    const cJSON *denials = json_get(report, "denials");
    int status = (int)json_integer(report, "exit_code", EXIT_SANDBOX);
    auto_error struct error failure = {0};
    if (report_error(report, &failure) < 0)
        error_print(&failure);
    else if (status == EXIT_NOT_FOUND || status == EXIT_CANNOT_RUN)
        show_hidden_command(report, &job->argv);
    show_withheld(report, &job->argv, status != 0 && !failure.cause);
    if (json_flag(report, "timed_out"))
        fputs("skep: the time is up; --timeout sets it\n", stderr);
    show_denials(denials);
    show_failed_connections(json_get(report, "connections"));
    auto_free char *distrust = status ? distrust_advice(report, NULL) : NULL;
    if (distrust)
        display_line(stderr, COLOUR_NONE, "skep: %s", distrust);
    const char *blind = report_blind_spot(report);
    if (blind)
        display_line(stderr, COLOUR_NONE, "skep: %s", blind);
    if (status == 0 && (denials_have(denials, "limit", PROVIDER_CALLS_LIMIT) ||
                        denials_have(denials, "limit", PROVIDER_TOKENS_LIMIT)))
        return EXIT_FAILURE;
    if (!job->grants.strict || status != 0 || !(json_count(denials) || blind))
        return status;
    fputs("skep: failing because of --strict\n", stderr);
    return EXIT_FAILURE;
}

/* The file of --report. It is opened before the job runs, so that no link of the job's is followed.
 */
struct report_file {
    char *path;
    int fd;
    int directory;
};

static int report_file_open(struct report_file *file, const char *path, struct error *err)
{
    /* One of the caller's own streams, such as /dev/stdout, keeps what it holds. */
    bool stream = text_starts(path, "/dev/std") || text_starts(path, "/dev/fd/") ||
                  text_starts(path, "/proc/");
    file->fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (stream ? 0 : O_TRUNC), 0666);
    if (file->fd < 0)
        return error_errno(err, "cannot write the report to %s", path);
    file->path = path_resolve(path);
    auto_free char *parent = path_parent(file->path);
    struct stat status;
    if (!stream && fstat(file->fd, &status) == 0 && S_ISREG(status.st_mode))
        file->directory = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return 0;
}

/* In a writable path, the job may have filled or replaced the file. Ours has the last word. */
static int report_file_reclaim(struct report_file *file)
{
    const char *name = path_name(file->path);
    struct stat ours, now;
    if (fstat(file->fd, &ours) == 0 && lstat(file->path, &now) == 0 && now.st_ino == ours.st_ino)
        return ftruncate(file->fd, 0);
    close_at(&file->fd);
    if (tree_remove(file->directory, name) < 0)
        return -1;
    file->fd = openat(file->directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return file->fd < 0 ? -1 : 0;
}

static int report_file_write(struct report_file *file, const cJSON *report, struct error *err)
{
    auto_buffer struct buffer text = {0};
    json_print(&text, report, true);
    buffer_add_byte(&text, '\n');
    if ((file->directory >= 0 && report_file_reclaim(file) < 0) ||
        write_all(file->fd, text.data, text.length) < 0)
        return error_errno(err, "cannot write the report to %s", file->path);
    return 0;
}

static void report_file_close(struct report_file *file)
{
    free_at(&file->path);
    close_at(&file->fd);
    close_at(&file->directory);
}

static int run(char *const *argv, struct error *err)
{
    cleanup(job_free) struct job job = {0};
    int parsed = read_command_line(argv, &job, err);
    const char *report_path = job.report_path;
    if (parsed != 0)
        return parsed < 0 ? -1 : 0;

    cleanup(report_file_close) struct report_file file = {.fd = -1, .directory = -1};
    if (report_path && report_file_open(&file, report_path, err) < 0)
        return -1;
    cleanup(cow_layers_remove) struct cow_layers layers = {0};
    cow_layers_open(&layers, &job);
    auto_json cJSON *report = sandbox_run(&job, -1);
    int status = explain(report, &job);
    json_set_integer(report, "exit_code", status);
    return report_path && report_file_write(&file, report, err) < 0 ? -1 : status;
}

int exec_main(char *const *argv)
{
    auto_error struct error err = {0};
    int status = run(argv, &err);
    if (status >= 0)
        return status;
    error_print(&err);
    return EXIT_SANDBOX;
}
