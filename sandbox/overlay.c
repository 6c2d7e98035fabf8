#include "sandbox/overlay.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/xattr.h>

#include "common/beneath.h"
#include "common/text.h"

static bool is_opaque(int directory)
{
    auto_free char *path = format("/proc/self/fd/%d", directory);
    char value;
    return getxattr(path, "user.overlay.opaque", &value, 1) == 1 && value == 'y';
}

/* Whether the layer has the directory. Sets `hides` if the layers beneath it cannot add to that. */
static bool layer_has(int layer, const char *path, bool *hides)
{
    for (size_t end = strcspn(path, "/");; end += 1 + strcspn(path + end + 1, "/")) {
        auto_free char *way = copy_span(path, end);
        auto_close int fd = open_beneath(layer, way, O_PATH | O_DIRECTORY);
        *hides |= fd < 0 ? errno == ENOTDIR || errno == ELOOP : is_opaque(fd);
        if (fd < 0 || !path[end])
            return fd >= 0;
    }
}

bool overlays_have_layer(const struct overlays *overlays, int fd)
{
    array_each (overlay, overlays) {
        for (size_t i = 0; i < OVERLAY_LAYERS; i++) {
            if (overlay->layers[i] == fd)
                return true;
        }
    }
    return false;
}

bool overlay_pins(const struct overlay *overlay, const char *path)
{
    bool hidden = false;
    for (size_t i = 0; i < OVERLAY_LAYERS && overlay->layers[i] >= 0 && !hidden; i++) {
        if (layer_has(overlay->layers[i], path, &hidden) && i > 0)
            return true;
    }
    return false;
}
