/* `pattern` and `format`, through PCRE2 in the mode that is closest to ECMA-262. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "common/clock.h"
#include "common/formats/schema/parts.h"

/* The pattern is a repository's and the text a model's, and both are matched outside the sandbox.
 */
#define MOST_STEPS 1000000
#define MOST_HEAP_KIB 16384

#define DATE                                                                                       \
    "(?:\\d{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|"          \
    "(?:0[13578]|1[02])-31)|(?:\\d\\d(?:0[48]|[2468][048]|[13579][26])|"                           \
    "(?:[02468][048]|[13579][26])00)-02-29)"
#define CLOCK "(?:[01]\\d|2[0-3]):[0-5]\\d"
#define TIME CLOCK ":(?:[0-5]\\d|60)(?:\\.\\d+)?(?:[Zz]|[+-]" CLOCK ")"

const char *schema_format_pattern(const char *name)
{
    static const char *const formats[][2] = {
        {"date", "^" DATE "$"},
        {"time", "^" TIME "$"},
        {"date-time", "^" DATE "[Tt]" TIME "$"},
        {"email", "^[^@\\s]+@[^@\\s]+$"},
        {"uri", "^[A-Za-z][A-Za-z0-9+.-]*:[!#-;=?-\\[\\]_a-z~]*$"},
        {"uuid", "^[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$"},
    };
    for (size_t i = 0; i < LENGTH(formats); i++) {
        if (text_is(name, formats[i][0]))
            return formats[i][1];
    }
    return NULL;
}

static int refuse(int code, struct error *err)
{
    PCRE2_UCHAR message[256];
    pcre2_get_error_message(code, message, sizeof(message));
    return error_set(err, "the pattern cannot be used: %s", (const char *)message);
}

/* PCRE2 counts its steps anew at each place in the text, and takes a run of letters as one. */
static int check_time(pcre2_callout_block *place, void *deadline_ms)
{
    (void)place;
    return clock_steady_ms() > *(const int64_t *)deadline_ms ? PCRE2_ERROR_CALLOUT : 0;
}

int schema_search(const char *pattern, const char *text, int64_t deadline_ms, struct error *err)
{
    int status;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                      PCRE2_UTF | PCRE2_ALT_BSUX | PCRE2_DOLLAR_ENDONLY | PCRE2_ALLOW_EMPTY_CLASS |
                          PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT,
                      &status, &offset, NULL);
    if (!code)
        return refuse(status, err);
    pcre2_match_data *match = must(pcre2_match_data_create(1, NULL));
    pcre2_match_context *limits = must(pcre2_match_context_create(NULL));
    pcre2_set_match_limit(limits, MOST_STEPS);
    pcre2_set_heap_limit(limits, MOST_HEAP_KIB);
    pcre2_set_callout(limits, check_time, &deadline_ms);
    status = pcre2_match(code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0, match, limits);
    pcre2_match_context_free(limits);
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    if (status == PCRE2_ERROR_CALLOUT)
        return error_set(err, "the pattern takes too long on this text");
    return status >= 0 ? 1 : status == PCRE2_ERROR_NOMATCH ? 0 : refuse(status, err);
}
