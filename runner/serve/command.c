/* `skep serve`: its options, and its loop. */
#include <poll.h>
#include <sched.h>
#include <signal.h>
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
#include "sandbox/job.h"
#include "sandbox/job/delegation.h"

#define HIGHEST_PORT 65535
#define POLL_MS 100
/* A write that finds the store busy is tried again later, so that reads go on. */
#define WRITE_PATIENCE_MS 20

static int count_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

static int check_options(struct server_options *options, struct error *err)
{
    if (options->port > HIGHEST_PORT)
        return error_usage(err, "--port takes a number up to %d", HIGHEST_PORT);
    if (!options->tls_cert != !options->tls_key) {
        error_usage(err, "--tls-cert and --tls-key go together");
        return error_fix(err, "add %s FILE; one file that holds both can be named twice",
                         options->tls_key ? "--tls-cert" : "--tls-key");
    }
    if (options->token_file && output_check_links(options->token_file, "--token-file", err) < 0)
        return -1;
    for (size_t i = 0; i < options->names.count; i++) {
        char *name = host_or_address(options->names.items[i]);
        if (!name)
            return error_usage(err, "--allow-host takes a name with no scheme or port, not \"%s\"",
                               options->names.items[i]);
        replace_text(&options->names.items[i], name);
    }
    auto_strings struct strings typed = options->approvable;
    options->approvable = (struct strings){0};
    strings_each (text, &typed) {
        if (hosts_parse(text, &options->approvable, err) < 0)
            return error_context(err, "--approvable");
    }
    /* A job that could read the token could approve its own patch. */
    if (options->token_file)
        strings_adopt(&options->ceiling.grants.hide, path_absolute(options->token_file));
    return ceiling_check(&options->ceiling, err);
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

/* Gives true if it has been told twice to stop. */
static bool read_signals(struct server *server, int signals, bool *child_ended)
{
    bool insisted = false;
    for (struct signalfd_siginfo caught; read(signals, &caught, sizeof(caught)) > 0;) {
        size_t running = jobs_running(server);
        *child_ended |= caught.ssi_signo == SIGCHLD;
        if (caught.ssi_signo == SIGCHLD)
            continue;
        insisted |= server->draining;
        if (server->draining)
            jobs_cancel(server, NULL);
        else if (running)
            fprintf(stderr, "skep: stopping after %zu running job%s; signal again to cancel\n",
                    running, plural(running));
        server->draining = true;
    }
    return insisted;
}

/* Of two timeouts for poll, of which only the first may be endless. */
static int sooner(int one, int other)
{
    return one < 0 || other < one ? other : one;
}

static void loop(struct server *server, struct http *http, int signals)
{
    for (bool insisted = false;;) {
        bool child_ended = false;
        insisted |= read_signals(server, signals, &child_ended);
        http_work(http, child_ended);
        jobs_advance(server);
        tidying_advance(server);
        if (server->draining && !jobs_running(server) && (insisted || !server->decisions))
            return;
        int timeout = sooner(http_timeout(http), tidying_timeout(server));
        if (jobs_need_polling(server))
            timeout = sooner(timeout, POLL_MS);
        struct pollfd watched[] = {{signals, POLLIN, 0}, http_watch(http)};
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
    display_line(stdout, COLOUR_NONE, "serving on %s://%s/",
                 listener_has_tls(listener) ? "https" : "http", place);
    display_line(stdout, COLOUR_NONE, "the token is in %s", token_file);
    fflush(stdout);
    if (!listener->loopback && !listener_has_tls(listener))
        fputs("skep: this is plain HTTP, so the network sees the token; add --tls-cert and "
              "--tls-key, or put a TLS proxy in front\n",
              stderr);
    if (!json_first(projects))
        fputs("skep: no repository is registered yet; add one: skep project setup REPO\n", stderr);
}

static void server_free(struct server *server)
{
    jobs_free(server);
    tidying_free(server);
    store_close(&server->store);
}

static int serve(struct server_options *options, struct error *err)
{
    cleanup(server_free) struct server server = {
        .options = options, .queue_stirred = true, .metrics = {.started_ms = clock_wall_ms()}};
    if (store_open(&server.store, NULL, err) < 0)
        return -1;
    server.store.patience_ms = WRITE_PATIENCE_MS;
    auto_free char *token_file = options->token_file ? path_absolute(options->token_file)
                                                     : path_join(server.store.path, "serve.token");
    auto_close int held = hold_queue(&server.store, err);
    auto_close int signals = held < 0 ? -1 : catch_signals(err);
    cleanup(listener_close) struct listener listener = LISTENER_NONE;
    if (signals < 0 || token_load(token_file, &server.token, err) < 0 ||
        certificate_read(&listener.certificate, options->tls_cert, options->tls_key, err) < 0 ||
        listener_open(&listener, options->host, (int)options->port, err) < 0)
        return -1;
    strings_add(&options->names, listener.host);
    cleanup(http_stop) struct http *http = http_start(&server, &listener, err);
    if (!http)
        return -1;
    announce(&server, &listener, token_file);
    loop(&server, http, signals);
    return 0;
}

static void server_options_free(struct server_options *options)
{
    strings_free(&options->names);
    strings_free(&options->approvable);
    settings_free(&options->ceiling);
}

int command_serve(char *const *argv, struct error *err)
{
    cleanup(server_options_free) struct server_options options = {.host = "127.0.0.1",
                                                                  .port = 8765,
                                                                  .jobs = count_cores(),
                                                                  .queue = 1000,
                                                                  .most_body = MIB,
                                                                  .idle_ms = 30000,
                                                                  .ceiling = settings_new()};
    auto_free struct option_row *shared = settings_options(&options.ceiling, IN_CEILING);
    const struct option_row rows[] = {
        {"host", "ADDRESS", "where to listen; 127.0.0.1 by default", .text = &options.host},
        {"port", "N", "the port, or 0 for any that is free; 8765 by default", .zero_allowed = true,
         .count = &options.port},
        {"token-file", "FILE",
         "the server's token, made if absent; serve.token in the state directory by default",
         .text = &options.token_file, .completes = VALUE_FILE},
        {"tls-cert", "FILE", "speak HTTPS with this certificate and its issuers, in PEM",
         .text = &options.tls_cert, .completes = VALUE_FILE},
        {"tls-key", "FILE", "the certificate's private key, which no job sees",
         .text = &options.tls_key, .completes = VALUE_FILE},
        {"allow-host", "NAME", "another name by which clients reach this server",
         .list = &options.names},
        {"jobs", "N", "how many jobs run at once; one for each core by default",
         .count = &options.jobs},
        {"queue", "N", "how many runs may wait; 1000 by default", .count = &options.queue},
        {"max-body", "SIZE", "the longest body of a request; 1M by default",
         .bytes = &options.most_body},
        {"idle-timeout", "SECONDS", "close a silent connection after this long; 30 by default",
         .duration_ms = &options.idle_ms},
        {"approvable", "HOST[:PORT]", "an approval through the API may grant this host",
         .list = &options.approvable, .completes = VALUE_HOST},
        {0},
    };
    const struct command_line command = {
        "serve", "",
        "Queues and runs jobs for an HTTP API, and serves a page for reviewing them.\n"
        "Each job gets the worker, grants and limits given here; a request can only ask for less.",
        .options = rows, .more_options = shared};
    auto_strings struct strings operands = {0};
    int parsed = options_parse(&command, argv, &operands, err);
    if (parsed != 0)
        return parsed < 0 ? -1 : 0;
    if (check_options(&options, err) < 0)
        return -1;
    delegation_accept();
    return serve(&options, err);
}
