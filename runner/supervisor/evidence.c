#include "runner/supervisor/evidence.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/file.h"
#include "common/mask.h"
#include "common/path.h"

static int refuse(const struct run *run, const char *name, struct error *err)
{
    return error_errno(err, "cannot write %s/%s", run->evidence_path, name);
}

static void add_hash(struct run *run, const char *name, const struct digest *digest)
{
    strings_adopt(&run->hashes, format("%s%s", digest->hex, name));
}

int evidence_create(const struct run *run, const char *name, struct error *err)
{
    auto_free char *parent = path_parent(name);
    int fd = *parent && directory_make(run->evidence, parent, 0700) < 0
                 ? -1
                 : openat(run->evidence, name, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    return fd < 0 ? refuse(run, name, err) : fd;
}

int evidence_finish(struct run *run, const char *name, int fd, struct error *err)
{
    struct digest digest;
    if (lseek(fd, 0, SEEK_SET) < 0 || digest_file(fd, -1, &digest) < 0)
        return refuse(run, name, err);
    add_hash(run, name, &digest);
    return 0;
}

int evidence_put(struct run *run, const char *name, const struct buffer *content, struct error *err)
{
    if (file_write(run->evidence, name, content->data, content->length, 0600) < 0)
        return refuse(run, name, err);
    struct digest digest = digest_bytes(buffer_text(content), content->length);
    add_hash(run, name, &digest);
    return 0;
}

int evidence_put_json(struct run *run, const char *name, const cJSON *json, struct error *err)
{
    auto_buffer struct buffer text = {0};
    json_print(&text, json, true);
    buffer_add_byte(&text, '\n');
    return evidence_put(run, name, &text, err);
}

static int copy_masked(const struct strings *secrets, int from, int to, bool *masked)
{
    struct mask mask = {.secrets = secrets};
    char block[64 * KIB];
    int status = 0;
    for (ssize_t count = 1; count > 0 && status == 0;) {
        auto_buffer struct buffer out = {0};
        if ((count = read(from, block, sizeof(block))) > 0)
            mask_add(&mask, block, (size_t)count, &out);
        else
            mask_end(&mask, &out);
        status = count < 0 ? -1 : write_all(to, out.data, out.length);
    }
    buffer_free(&mask.held);
    *masked = mask.found;
    return status;
}

int evidence_copy(struct run *run, const char *name, int from, struct copied *copied,
                  struct error *err)
{
    const struct strings *secrets = &run->plan->secrets;
    auto_close int fd = evidence_create(run, name, err);
    if (fd < 0)
        return -1;
    *copied = (struct copied){0};
    if (digest_file(from, secrets->count ? -1 : fd, &copied->original) < 0)
        return refuse(run, name, err);
    copied->kept = copied->original;
    if (secrets->count &&
        (lseek(from, 0, SEEK_SET) < 0 || copy_masked(secrets, from, fd, &copied->masked) < 0 ||
         (copied->masked &&
          (lseek(fd, 0, SEEK_SET) < 0 || digest_file(fd, -1, &copied->kept) < 0))))
        return refuse(run, name, err);
    copied->size = (size_t)lseek(fd, 0, SEEK_END);
    add_hash(run, name, &copied->kept);
    return 0;
}

cJSON *evidence_read_json(const cJSON *record, const char *name, struct error *err)
{
    auto_free char *path = path_join(json_text(record, "evidence", ""), name);
    auto_buffer struct buffer text = {0};
    if (file_read(AT_FDCWD, path, SIZE_MAX, &text) < 0) {
        error_errno(err, "cannot read %s", path);
        return NULL;
    }
    cJSON *json = json_unpack(buffer_text(&text), err);
    if (!json)
        error_context(err, "%s", path);
    return json;
}

int evidence_seal(struct run *run, struct error *err)
{
    if (evidence_put_json(run, EVIDENCE_POLICY, run->policy, err) < 0 ||
        evidence_put_json(run, EVIDENCE_RECORD, run->record, err) < 0)
        return -1;
    return seal_apply(run->evidence, &run->hashes, run->record, err);
}
