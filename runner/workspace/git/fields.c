#include "runner/workspace/git/fields.h"

#include <string.h>

void message_put_id(struct message *message, const git_oid *id)
{
    message_put_bytes(message, id->id, GIT_OID_RAWSZ);
}

git_oid message_take_id(struct message *message)
{
    git_oid id = {0};
    size_t length;
    const char *bytes = message_take_bytes(message, &length);
    message_require(message, length == GIT_OID_RAWSZ);
    if (length == GIT_OID_RAWSZ)
        memcpy(id.id, bytes, length);
    return id;
}

const char *message_take_git_path(struct message *message)
{
    const char *path = message_take_path(message);
    auto_strings struct strings names = {0};
    strings_split(&names, path, '/');
    strings_each (name, &names)
        message_require(message, git_name_is_valid(name, GIT_FILEMODE_BLOB));
    return path;
}

void message_put_identity(struct message *message, const struct identity *identity)
{
    message_put_number(message, identity->uid);
    message_put_number(message, identity->gid);
    message_put_number(message, identity->host_uid);
    message_put_number(message, identity->host_gid);
    message_put_flag(message, identity->borrowed);
}

struct identity message_take_identity(struct message *message)
{
    struct identity identity;
    identity.uid = (uid_t)message_take_number(message, 0, UINT32_MAX);
    identity.gid = (gid_t)message_take_number(message, 0, UINT32_MAX);
    identity.host_uid = (uid_t)message_take_number(message, 0, UINT32_MAX);
    identity.host_gid = (gid_t)message_take_number(message, 0, UINT32_MAX);
    identity.borrowed = message_take_flag(message);
    return identity;
}
