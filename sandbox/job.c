#include "sandbox/job.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/path.h"
#include "common/places.h"

/* Debian and systemd both leave this id unassigned, and a container's 16-bit range includes it. */
#define UNUSED_ID 65529

static int check_variable(const char *name, struct error *err)
{
    size_t length = strcspn(name, "=, ");
    if (text_is(name, "HOME")) {
        error_usage(err, "--env-allow HOME would name a directory that the job cannot see");
        return error_fix(err, "the job has a private HOME; grant files from yours with --ro");
    }
    if (length && !name[length])
        return 0;
    /* What follows an equals sign may be a secret, so it is not repeated. */
    error_usage(err, "--env-allow takes the name of one variable");
    return error_fix(err, "export it, then pass --env-allow %.*s, once for each name",
                     length ? (int)length : 4, length ? name : "NAME");
}

static int check_path(const char *path, const char *option, struct error *err)
{
    auto_free char *real = realpath(path, NULL);
    if (!real) {
        error_errno(err, "cannot grant %s %s", option, path);
        err->usage = true;
        return -1;
    }
    const char *shared = path_within(real, "/dev/shm");
    if (path_within(real, "/proc") || text_is(real, JOB_ROOT) ||
        (path_within(real, "/dev") && !shared))
        return error_usage(err, "cannot grant %s %s: the job has its own", option, path);
    return 0;
}

int grants_check_paths(struct strings *paths, const char *option, struct error *err)
{
    for (size_t i = 0; i < paths->count; i++) {
        char **path = &paths->items[i];
        if (check_path(*path, option, err) < 0)
            return -1;
        /* Only the kernel can say where ".." leads after a link. */
        replace_text(path, strstr(*path, "..") ? path_resolve(*path) : path_absolute(*path));
    }
    return 0;
}

int grants_check(struct grants *grants, struct error *err)
{
    strings_each (name, &grants->env_allow) {
        if (check_variable(name, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < grants->hide.count; i++) {
        char **path = &grants->hide.items[i];
        if (!**path)
            return error_usage(err, "--hide needs a path, and was given an empty one");
        replace_text(path, strstr(*path, "..") ? path_resolve(*path) : path_absolute(*path));
    }
    return grants_check_paths(&grants->ro, "--ro", err);
}

static void merge(struct strings *list, const struct strings *more)
{
    strings_each (text, more)
        strings_add_once(list, text);
}

void grants_merge(struct grants *grants, const struct grants *more)
{
    merge(&grants->ro, &more->ro);
    merge(&grants->hide, &more->hide);
    merge(&grants->env_allow, &more->env_allow);
    grants->strict |= more->strict;
}

cJSON *grants_to_json(const struct grants *grants)
{
    cJSON *json = json_object();
    json_set_strings(json, "ro", &grants->ro);
    json_set_strings(json, "hide", &grants->hide);
    json_set_strings(json, "env_allow", &grants->env_allow);
    json_set_flag(json, "strict", grants->strict);
    return json;
}

void grants_from_json(const cJSON *json, struct grants *grants)
{
    json_strings(json, "ro", &grants->ro);
    json_strings(json, "hide", &grants->hide);
    json_strings(json, "env_allow", &grants->env_allow);
    grants->strict = json_flag(json, "strict");
}

void grants_free(struct grants *grants)
{
    strings_free(&grants->ro);
    strings_free(&grants->hide);
    strings_free(&grants->env_allow);
}

struct attachment *job_attach(struct job *job, const char *source, const char *target)
{
    struct attachment *attachment = array_add(&job->attachments);
    attachment->source = copy_text(source);
    attachment->target = copy_text(target);
    return attachment;
}

cJSON *job_to_json(const struct job *job)
{
    cJSON *json = json_object();
    json_set_strings(json, "argv", &job->argv);
    json_set_text(json, "directory", job->directory);
    json_set_text(json, "state_directory", job->state_directory);
    json_set(json, "grants", grants_to_json(&job->grants));
    json_set_strings(json, "rw", &job->rw);
    json_set_strings(json, "cow", &job->cow);
    json_set_strings(json, "environment", &job->environment);
    json_set_integer(json, "timeout_ms", job->timeout_ms);
    cJSON *attachments = json_set(json, "attachments", json_list());
    array_each (attachment, &job->attachments) {
        cJSON *item = json_append(attachments, json_object());
        json_set_text(item, "target", attachment->target);
        json_set_text(item, "source", attachment->source);
        json_set_text(item, "upper", attachment->upper);
        json_set_text(item, "work", attachment->work);
        json_set_flag(item, "writable", attachment->writable);
        json_set_flag(item, "borrowed", attachment->borrowed);
    }
    return json;
}

void job_from_json(const cJSON *json, struct job *job)
{
    json_strings(json, "argv", &job->argv);
    job->directory = json_copy_text(json, "directory");
    job->state_directory = json_copy_text(json, "state_directory");
    grants_from_json(json_get(json, "grants"), &job->grants);
    json_strings(json, "rw", &job->rw);
    json_strings(json, "cow", &job->cow);
    json_strings(json, "environment", &job->environment);
    job->timeout_ms = json_integer(json, "timeout_ms", 0);
    json_each (item, json_get(json, "attachments")) {
        struct attachment *attachment =
            job_attach(job, json_text(item, "source", ""), json_text(item, "target", ""));
        attachment->upper = json_copy_text(item, "upper");
        attachment->work = json_copy_text(item, "work");
        attachment->writable = json_flag(item, "writable");
        attachment->borrowed = json_flag(item, "borrowed");
    }
}

void job_free(struct job *job)
{
    strings_free(&job->argv);
    free_at(&job->directory);
    free_at(&job->state_directory);
    grants_free(&job->grants);
    strings_free(&job->rw);
    strings_free(&job->cow);
    strings_free(&job->environment);
    array_each (attachment, &job->attachments) {
        free(attachment->target);
        free(attachment->source);
        free(attachment->upper);
        free(attachment->work);
    }
    free_at(&job->attachments.items);
    job->attachments.count = 0;
}

/* What `id` is in the parent user namespace, or -1 if it does not exist in ours. */
static long long outer_id(const char *map_path, long long id)
{
    auto_buffer struct buffer map = {0};
    if (file_read(AT_FDCWD, map_path, MIB, &map) < 0)
        return id; /* A kernel without user namespaces: creating one will say so. */
    for (char *at = map.data; at && at[strspn(at, " \n")];) {
        long long inner = strtoll(at, &at, 10), outer = strtoll(at, &at, 10);
        long long count = strtoll(at, &at, 10);
        if (count == 0)
            break;
        if (id >= inner && id < inner + count)
            return outer + id - inner;
    }
    return -1;
}

int job_identity(struct identity *identity, struct error *err)
{
    uid_t uid = geteuid();
    gid_t gid = getegid();
    *identity = (struct identity){
        .uid = uid ? uid : UNUSED_ID,
        .gid = uid && gid ? gid : UNUSED_ID,
        .host_uid = uid,
        .host_gid = gid,
    };
    if (uid != 0)
        return 0;
    if (outer_id("/proc/self/uid_map", UNUSED_ID) > 0 &&
        outer_id("/proc/self/gid_map", UNUSED_ID) > 0) {
        identity->host_uid = identity->host_gid = UNUSED_ID;
        identity->borrowed = true;
        return 0;
    }
    /* Root only in name, as under `unshare -r`: the host sees an ordinary user. */
    if (outer_id("/proc/self/uid_map", 0) > 0)
        return 0;
    error_set(err, "skep was started by root where uid %d does not exist, and a job is never root",
              UNUSED_ID);
    return error_fix(err, "start skep as an ordinary user, or map 65536 ids into this container");
}

const char *report_blind_spot(const cJSON *report)
{
    json_each (layer, json_get(report, "layers")) {
        if (text_is(json_text(layer, "name", NULL), "seccomp") &&
            text_is(json_text(layer, "status", NULL), "degraded"))
            return json_text(layer, "detail", "");
    }
    return NULL;
}

int report_error(const cJSON *report, struct error *err)
{
    const cJSON *error = json_get(report, "error");
    if (!error)
        return 0;
    error_set(err, "%s", json_text(error, "cause", ""));
    err->fix = json_copy_text(error, "fix");
    return -1;
}

bool report_failed_at(const cJSON *report, const char *step)
{
    return text_is(json_text(json_get(report, "error"), "step", NULL), step);
}

cJSON *denial_new(const char *kind, const char *target, int64_t count, const char *hint)
{
    cJSON *denial = json_object();
    json_set_text(denial, "kind", kind);
    json_set_text(denial, "target", target);
    json_set_integer(denial, "count", count);
    json_set_text(denial, "hint", hint);
    return denial;
}

cJSON *layer_new(const char *name, const char *status, const char *detail, const char *fix)
{
    cJSON *layer = json_object();
    json_set_text(layer, "name", name);
    json_set_text(layer, "status", status);
    json_set_text(layer, "detail", detail);
    json_set_text(layer, "fix", fix);
    return layer;
}
