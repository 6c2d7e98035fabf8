/* The audit benchmark's baseline: reads and parses the JSON in a file or a zip, and no more.
 *
 *   parse-json FILE */
#include <fcntl.h>

#include "common/file.h"
#include "common/formats/bundle.h"
#include "common/json.h"

static int parse(void *context, const struct buffer *document, struct error *err)
{
    (void)context;
    auto_json cJSON *root = json_parse(buffer_text(document), document->length, JSON_LOSSY, err);
    return root ? 0 : -1;
}

int main(int argc, char **argv)
{
    auto_error struct error err = {0};
    auto_close int fd = argc == 2 ? open(argv[1], O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        error_set(&err, "parse-json needs one readable file");
    else if (bundle_read(fd, parse, NULL, &err) == 0)
        return 0;
    error_print(&err);
    return 1;
}
