#include "castes/script/transcript.h"

#include <string.h>

#define CUT_NOTICE "\n[skep: the output is cut here, at the size limit]\n"

int transcript_open(struct transcript *transcript, int top, const char *path, size_t limit,
                    struct error *err)
{
    *transcript = (struct transcript){.room = limit - strlen(CUT_NOTICE)};
    return kept_file_create(&transcript->file, top, path, err);
}

void transcript_add(void *context, const char *bytes, size_t length)
{
    struct transcript *transcript = context;
    if (transcript->cut || transcript->failure.cause)
        return;
    transcript->cut = length > transcript->room;
    size_t kept = transcript->cut ? transcript->room : length;
    transcript->room -= kept;
    if (kept_file_append(&transcript->file, bytes, kept, &transcript->failure) == 0 &&
        transcript->cut)
        kept_file_append(&transcript->file, CUT_NOTICE, strlen(CUT_NOTICE), &transcript->failure);
}

void transcript_close(struct transcript *transcript)
{
    kept_file_close(&transcript->file);
    error_clear(&transcript->failure);
}
