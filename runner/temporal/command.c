/* `skep temporal-worker` */
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "common/path.h"
#include "runner/command/commands.h"
#include "runner/command/context.h"
#include "runner/temporal/slots.h"
#include "sandbox/job/aws_files.h"
#include "sandbox/job/delegation.h"

#define MOST_JOBS 1024

/* A job that could read one could schedule work, and take that of others. */
static void hide_keys(const struct endpoint *endpoint, struct grants *grants)
{
    const char *const paths[] = {endpoint->api_key_file, endpoint->private_key
                                                             ? endpoint->private_key
                                                             : endpoint->certificate};
    for (size_t i = 0; i < LENGTH(paths); i++) {
        if (paths[i])
            strings_adopt(&grants->hide, path_absolute(paths[i]));
    }
}

static int check_options(const struct service *service, struct endpoint *endpoint,
                         struct worker_options *allowed, int64_t jobs, struct error *err)
{
    cleanup(bucket_close) struct bucket bucket = {0};
    if (!endpoint->address || !service->task_queue || !*service->task_queue) {
        error_usage(err, "temporal-worker needs %s",
                    endpoint->address ? "--task-queue NAME" : "--address HOST:PORT");
        return error_fix(err, "see: skep temporal-worker --help");
    }
    if (!*service->name_space || strpbrk(service->name_space, "\r\n"))
        return error_usage(err, "--namespace takes a name of one line");
    if (jobs > MOST_JOBS)
        return error_usage(err, "--jobs is at most %d", MOST_JOBS);
    if (endpoint_check(endpoint, err) < 0)
        return -1;
    hide_keys(endpoint, &allowed->ceiling.grants);
    if (allowed->bucket)
        aws_files_list(&allowed->ceiling.grants.hide);
    if (ceiling_check(&allowed->ceiling, err) < 0)
        return -1;
    return allowed->bucket ? bucket_open(&bucket, allowed->bucket, err) : 0;
}

static int check_server(struct service *service, struct error *err)
{
    int status = service_check(service, err);
    /* Each slot makes its own connection. */
    channel_close(&service->channel);
    if (status == 0)
        return 0;
    error_context(err, "cannot use Temporal at %s", service->channel.endpoint->address);
    if (err->number == GRPC_NOT_FOUND)
        return error_fix(err, "check --namespace");
    if (err->number == GRPC_UNAUTHENTICATED || err->number == GRPC_PERMISSION_DENIED)
        return error_fix(err, "check the API key or --tls-cert, and --namespace");
    return error_fix(err, "check --address, and whether the server speaks TLS (--tls, --tls-ca)");
}

static int serve(struct service service, const struct worker_options *allowed, int64_t jobs,
                 struct error *err)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof(host) - 1);
    auto_free char *identity = format("%d@%s", (int)getpid(), host);
    service.identity = service.identity ? service.identity : identity;
    signal(SIGPIPE, SIG_IGN);
    /* The slots share it, and each line is to be one write. */
    setlinebuf(stderr);
    if (check_server(&service, err) < 0)
        return -1;
    fprintf(stderr, "skep: serving the task queue %s of %s as %s, %d at a time\n",
            service.task_queue, service.name_space, service.identity, (int)jobs);
    delegation_accept();
    return slots_serve(&service, allowed, (size_t)jobs, err);
}

int command_temporal_worker(char *const *argv, struct error *err)
{
    struct endpoint endpoint = {.address = setting_or("TEMPORAL_ADDRESS", NULL),
                                .api_key = setting_or("TEMPORAL_API_KEY", NULL)};
    struct service service = {.channel = {.endpoint = &endpoint},
                              .name_space = setting_or("TEMPORAL_NAMESPACE", "default")};
    struct worker_options allowed = {.ceiling = settings_new()};
    auto_free struct option_row *shared = settings_options(&allowed.ceiling, IN_CEILING);
    int64_t jobs = sysconf(_SC_NPROCESSORS_ONLN);
    const struct option_row options[] = {
        {"address", "HOST:PORT", "Temporal's frontend; $TEMPORAL_ADDRESS by default",
         .text = &endpoint.address},
        {"task-queue", "NAME", "the queue to serve", .text = &service.task_queue},
        {"namespace", "NAME", "the namespace; $TEMPORAL_NAMESPACE, or else default",
         .text = &service.name_space},
        {"identity", "NAME", "how Temporal shows this worker; PID@HOST by default",
         .text = &service.identity},
        {"jobs", "N", "activities at a time; one for each core by default", .count = &jobs},
        {"tls", NULL, "use TLS; each of the next five implies it", .flag = &endpoint.tls},
        {"tls-ca", "FILE", "trust only these authorities", .text = &endpoint.authorities,
         .completes = VALUE_FILE},
        {"tls-cert", "FILE", "the worker's own certificate", .text = &endpoint.certificate,
         .completes = VALUE_FILE},
        {"tls-key", "FILE", "that certificate's private key", .text = &endpoint.private_key,
         .completes = VALUE_FILE},
        {"tls-server-name", "NAME", "the name in the server's certificate",
         .text = &endpoint.server_name},
        {"api-key-file", "FILE", "read the API key there, in place of $TEMPORAL_API_KEY",
         .text = &endpoint.api_key_file, .completes = VALUE_FILE},
        {"s3-bucket", "BUCKET", "upload evidence and telemetry there", .text = &allowed.bucket},
        {"allow-push", "GLOB",
         "branches that a phase may push; without it, all but the default branch",
         .list = &allowed.branches},
        {"allow-risk", NULL, "a phase may ask for --allow-risk", .flag = &allowed.allow_risk},
        {"allow-adapter", "NAME", "a spawn may choose this adapter", .list = &allowed.adapters,
         .completes = VALUE_ADAPTER},
        {0},
    };
    const struct command_line command = {
        "temporal-worker", "",
        "Serves the Temporal activities skep.run, skep.phase and skep.spawn.", .options = options,
        .more_options = shared};
    struct command_context context = {0};
    int status = command_context_open(&context, &command, argv, err);
    /* A connection to SQLite must not cross a fork. */
    command_context_close(&context);
    if (status > 0)
        status = check_options(&service, &endpoint, &allowed, jobs, err) < 0
                     ? -1
                     : serve(service, &allowed, jobs, err);
    settings_free(&allowed.ceiling);
    strings_free(&allowed.branches);
    strings_free(&allowed.adapters);
    return status;
}
