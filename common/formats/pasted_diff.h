/* Reading a unified diff as people paste it, into one that `git apply` takes as it was meant.
 * The struct owns its members. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

struct pasted_diff {
    struct buffer text;
    /* Saving a diff with CRLF line ends hides whether its files have them too. For such a diff,
     * `text` assumes that they do not, and this assumes that they do. Otherwise it is empty. */
    struct buffer for_crlf_files;
    bool has_prefixes; /* its paths need -p1, not -p0 */
    bool has_context;
};

/* Whether a line of the text is a diff's header. */
bool pasted_diff_recognise(const char *text);
/* Refuses, as a usage error, a diff of which git would leave out a part without saying so. */
int pasted_diff_parse(const char *text, struct pasted_diff *diff, struct error *err);
void pasted_diff_free(struct pasted_diff *diff);
