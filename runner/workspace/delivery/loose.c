#include "runner/workspace/delivery/loose.h"

#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "common/text.h"

#define LARGEST_OBJECT GIB

/* libgit2 1.5 never returns from an object that is cut short, so it is not asked. */
static bool inflate_whole(int fd, struct buffer *out)
{
    unsigned char block[64 * KIB];
    z_stream stream = {0};
    int status = inflateInit(&stream);
    while (status == Z_OK && out->length <= LARGEST_OBJECT) {
        ssize_t count = stream.avail_in ? 0 : read(fd, block, sizeof(block));
        if (count > 0) {
            stream.next_in = block;
            stream.avail_in = (unsigned)count;
        }
        stream.next_out = (unsigned char *)buffer_reserve(out, sizeof(block));
        stream.avail_out = sizeof(block);
        status = inflate(&stream, Z_NO_FLUSH);
        buffer_resize(out, out->length + sizeof(block) - stream.avail_out);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END && stream.avail_in == 0 && read(fd, block, 1) == 0;
}

bool loose_hash(int fd, git_oid *id)
{
    static const git_object_t types[] = {GIT_OBJECT_BLOB, GIT_OBJECT_TREE};
    auto_buffer struct buffer object = {0};
    if (!inflate_whole(fd, &object) || strlen(buffer_text(&object)) == object.length)
        return false;
    size_t start = strlen(buffer_text(&object)) + 1, size = object.length - start;
    for (size_t i = 0; i < LENGTH(types); i++) {
        auto_free char *header = format("%s %zu", git_object_type2string(types[i]), size);
        if (text_is(object.data, header))
            return git_odb_hash(id, object.data + start, size, types[i]) == 0;
    }
    return false;
}
