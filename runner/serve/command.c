/* `skep serve`: its options, and its loop. */
#include <poll.h>
#include <sched.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/contract/task.h"
#include "common/display.h"
#include "common/options.h"
#include "common/path.h"
#include "policy/hosts.h"
#include "runner/command/commands.h"
#include "runner/serve/http.h"
#include "runner/serve/token.h"
#include "runner/store/queue.h"

#define HIGHEST_PORT 65535
#define POLL_MS 100

static int count_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

static int check_settings(struct settings *settings, struct error *err)
{
    if (settings->port > HIGHEST_PORT)
        return error_usage(err, "--port takes a number up to %d", HIGHEST_PORT);
    for (size_t i = 0; i < settings->names.count; i++) {
        char *name = host_or_address(settings->names.items[i]);
        if (!name)
            return error_usage(err, "--allow-host takes a name with no scheme or port, not \"%s\"",
                               settings->names.items[i]);
        replace_text(&settings->names.items[i], name);
    }
    auto_strings struct strings typed = settings->approvable;
    settings->approvable = (struct strings){0};
    strings_each (text, &typed) {
        if (hosts_parse(text, &settings->approvable, err) < 0)
            return error_context(err, "--approvable");
    }
    /* A job that could read the token could approve its own patch. */
    if (settings->token_file)
        strings_adopt(&settings->ceiling.grants.hide, path_absolute(settings->token_file));
    return ceiling_check(&settings->ceiling, err);
}

static int catch_signals(struct error *err)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGCHLD);
    signal(SIGPIPE, SIG_IGN);
    sigprocmask(SIG_BLOCK, &set, NULL);
    int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    return fd < 0 ? error_errno(err, "cannot watch for signals") : fd;
}

static void read_signals(struct server *server, int signals)
{
    for (struct signalfd_siginfo caught; read(signals, &caught, sizeof(caught)) > 0;) {
        size_t running = jobs_running(server);
        if (caught.ssi_signo == SIGCHLD)
            continue;
        if (server->draining)
            jobs_cancel(server, NULL);
        else if (running)
            fprintf(stderr, "skep: stopping after %zu running job%s; signal again to cancel\n",
                    running, plural(running));
        server->draining = true;
    }
}

static void loop(struct server *server, struct http *http, int signals)
{
    for (;;) {
        read_signals(server, signals);
        http_work(http);
        jobs_advance(server);
        if (server->draining && !jobs_running(server))
            return;
        int timeout = http_timeout(http);
        if (jobs_need_polling(server) && (timeout < 0 || timeout > POLL_MS))
            timeout = POLL_MS;
        struct pollfd watched[] = {{signals, POLLIN, 0}, {http_descriptor(http), POLLIN, 0}};
        poll(watched, LENGTH(watched), timeout);
    }
}

static int hold_queue(const struct store *store, struct error *err)
{
    int held = queue_hold(store, QUEUE_SERVER, err);
    if (held >= 0 || err->number != EAGAIN)
        return held;
    error_set(err, "another skep serve is using %s", store->path);
    return error_fix(err, "stop it, or give this one a state directory of its own with --home");
}

static void announce(const struct server *server, const struct listener *listener,
                     const char *token_file)
{
    auto_free char *place = host_with_port(listener->host, listener->port);
    auto_error struct error unknown = {0};
    auto_json cJSON *projects = projects_list(&server->store, &unknown);
    display_line(stdout, COLOUR_NONE, "serving on http://%s/", place);
    display_line(stdout, COLOUR_NONE, "the token is in %s", token_file);
    fflush(stdout);
    if (!listener->loopback)
        fputs("skep: this is plain HTTP, so the network sees the token; put a TLS proxy in front\n",
              stderr);
    if (!json_first(projects))
        fputs("skep: no repository is registered yet; add one: skep project setup REPO\n", stderr);
}

static void server_free(struct server *server)
{
    jobs_free(server);
    store_close(&server->store);
}

static int serve(struct settings *settings, struct error *err)
{
    cleanup(server_free) struct server server = {
        .settings = settings, .queue_stirred = true, .metrics = {.started_ms = clock_wall_ms()}};
    /* SQLite would keep 2 MB of a table that only grows, and that every job changes anyway. */
    if (store_open(&server.store, NULL, err) < 0 ||
        store_query(&server.store, "PRAGMA cache_size = 64", NULL, NULL, err) < 0)
        return -1;
    auto_free char *token_file = settings->token_file ? path_absolute(settings->token_file)
                                                      : path_join(server.store.path, "serve.token");
    auto_close int held = hold_queue(&server.store, err);
    auto_close int signals = held < 0 ? -1 : catch_signals(err);
    cleanup(listener_close) struct listener listener = {.fd = -1};
    if (signals < 0 || token_load(token_file, &server.token, err) < 0 ||
        listener_open(&listener, settings->host, (int)settings->port, err) < 0)
        return -1;
    strings_add(&settings->names, listener.host);
    cleanup(http_stop) struct http *http = http_start(&server, &listener, err);
    if (!http)
        return -1;
    announce(&server, &listener, token_file);
    loop(&server, http, signals);
    return 0;
}

static void settings_free(struct settings *settings)
{
    strings_free(&settings->names);
    strings_free(&settings->approvable);
    ceiling_free(&settings->ceiling);
}

int command_serve(char *const *argv, struct error *err)
{
    cleanup(settings_free) struct settings settings = {.host = "127.0.0.1",
                                                       .port = 8765,
                                                       .jobs = count_cores(),
                                                       .queue = 1000,
                                                       .most_body = MIB,
                                                       .idle_ms = 30000,
                                                       .ceiling = CEILING_DEFAULT};
    const struct option_row options[] = {
        {"host", "ADDRESS", "where to listen (127.0.0.1)", .text = &settings.host},
        {"port", "N", "(8765); 0 for any that is free", .zero_allowed = true,
         .count = &settings.port},
        {"token-file", "FILE",
         "made if it is absent; serve.token in the state directory by default",
         .text = &settings.token_file, .completes = VALUE_FILE},
        {"allow-host", "NAME", "another name by which clients reach this server",
         .list = &settings.names},
        {"jobs", "N", "how many run at once; one for each core by default",
         .count = &settings.jobs},
        {"queue", "N", "how many may wait (1000)", .count = &settings.queue},
        {"max-body", "SIZE", "the longest request (1M)", .bytes = &settings.most_body},
        {"idle-timeout", "SECONDS", "close a silent connection (30)",
         .duration_ms = &settings.idle_ms},
        {"approvable", "HOST[:PORT]", "an approval through the API may grant this host",
         .list = &settings.approvable, .completes = VALUE_HOST},
        CEILING_OPTIONS(&settings.ceiling),
        {0},
    };
    const struct command_line command = {
        "serve", "",
        "Queues and runs jobs for an HTTP API, and serves a page for reviewing them.\n"
        "Each job gets the worker, grants and limits given here; a request can only ask for less.",
        .options = options};
    auto_strings struct strings operands = {0};
    int parsed = options_parse(&command, argv, &operands, err);
    if (parsed != 0)
        return parsed < 0 ? -1 : 0;
    return check_settings(&settings, err) < 0 ? -1 : serve(&settings, err);
}
