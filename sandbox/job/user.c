/* Choosing the user that a job runs as. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "sandbox/job.h"

/* Debian and systemd both leave this id unassigned, and a container's 16-bit range includes it. */
#define UNUSED_ID 65529
/* Also what any id that is not mapped looks like. */
#define NOBODY 65534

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
    if (uid == 0 && outer_id("/proc/self/uid_map", UNUSED_ID) > 0 &&
        outer_id("/proc/self/gid_map", UNUSED_ID) > 0) {
        identity->host_uid = identity->host_gid = UNUSED_ID;
        identity->borrowed = true;
        return 0;
    }
    /* The host's root owns this in every user namespace, whatever number it has there. */
    struct stat kernel;
    if (uid == NOBODY || stat("/proc/sys/kernel", &kernel) < 0
            ? outer_id("/proc/self/uid_map", uid) > 0
            : kernel.st_uid != uid)
        return 0;
    error_set(err,
              "skep was started by the host's root where it cannot become uid %d, and a job is "
              "never root",
              UNUSED_ID);
    return error_fix(err, "start skep as an ordinary user, or map 65536 ids into this container");
}
