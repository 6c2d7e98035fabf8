#include "runner/phase/reply.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "policy/schema.h"

#define LONGEST_LINE (8 * MIB)
#define LONGEST_THINKING (8 * MIB)
#define LONGEST_REPLY MIB
#define FENCE "```"

static void read_event(struct transcript *transcript, const struct buffer *line)
{
    auto_error struct error not_json = {0};
    auto_json cJSON *event = json_parse(buffer_text(line), line->length, JSON_LOSSY, &not_json);
    if (text_is(json_text(event, "type", NULL), "result"))
        replace_text(&transcript->reply, json_copy_text(event, "result"));
    json_each (block, json_get(json_get(event, "message"), "content")) {
        struct buffer *thinking = &transcript->thinking;
        const char *thought = json_text(block, "thinking", NULL);
        if (!thought || thinking->length > LONGEST_THINKING)
            continue;
        buffer_format(thinking, "%s%s\n", thinking->length ? "\n" : "", thought);
        if (thinking->length > LONGEST_THINKING)
            buffer_add_text(thinking, "\n[Any more is only in the responses.]\n");
    }
}

int transcript_read(struct transcript *transcript, int fd, struct error *err)
{
    auto_buffer struct buffer line = {0};
    char block[64 * KIB];
    ssize_t count;
    for (off_t offset = 0; (count = pread(fd, block, sizeof(block), offset)) > 0;) {
        const char *newline = memchr(block, '\n', (size_t)count);
        size_t length = newline ? (size_t)(newline - block) + 1 : (size_t)count;
        offset += (off_t)length;
        /* A longer line quotes a file. Cut short, it is no JSON, and is passed over. */
        if (line.length < LONGEST_LINE)
            buffer_add(&line, block, length);
        if (newline) {
            read_event(transcript, &line);
            buffer_resize(&line, 0);
        }
    }
    read_event(transcript, &line);
    return count < 0 ? error_errno(err, "cannot read the agent's responses") : 0;
}

void transcript_free(struct transcript *transcript)
{
    buffer_free(&transcript->thinking);
    free_at(&transcript->reply);
}

/* JSON has no line that starts with a fence, so the first two such lines enclose it. A second
 * block would leave it unclear which is the reply. */
static char *unfence(const char *reply, struct error *err)
{
    auto_free char *trimmed = text_trim(reply);
    auto_free char *text = format("\n%s", trimmed);
    const char *start = strstr(text, "\n" FENCE);
    if (!start)
        return take(trimmed);
    start += 1 + strspn(start + 1, "`");
    start += strspn(start, " \tjsonJSON");
    const char *end = strstr(start, "\n" FENCE);
    if (end && strstr(end + 1, "\n" FENCE)) {
        error_set(err, "it has more than one code block");
        return NULL;
    }
    size_t length = end ? (size_t)(end - start) : strlen(start);
    return copy_span(start, !end && text_ends(start, FENCE) ? length - strlen(FENCE) : length);
}

static int validate(const char *reply, const cJSON *outputs, cJSON *verdict, struct error *err)
{
    if (!reply)
        return error_set(err, "the agent gave no reply");
    if (strlen(reply) > LONGEST_REPLY)
        return error_set(err, "the reply is over %zu MiB", LONGEST_REPLY / MIB);
    auto_free char *text = unfence(reply, err);
    auto_json cJSON *value = text ? json_parse(text, strlen(text), JSON_EXACT, err) : NULL;
    if (!value)
        return error_context(err, "the reply is not JSON");
    if (!cJSON_IsObject(value))
        return error_set(err, "$ must be an object, with status and result");
    const cJSON *result = cJSON_GetObjectItemCaseSensitive(value, "result");
    const char *status = json_text(value, "status", "");
    json_set_text(verdict, "status", json_text(value, "status", NULL));
    json_set(verdict, "result", json_copy(result));
    if (!*status)
        return error_set(err, "$.status %s",
                         json_get(value, "status") ? "must be a word" : "is required, and missing");
    if (!result)
        return error_set(err, "$.result is required, and missing");
    return schema_validate(outputs, result, "$.result", SCHEMA_LIMIT_MS, err);
}

cJSON *reply_validate(const char *reply, const cJSON *outputs)
{
    auto_error struct error err = {0};
    cJSON *verdict = json_object();
    json_set_flag(verdict, "valid", validate(reply, outputs, verdict, &err) == 0);
    json_set_text(verdict, "error", err.cause);
    return verdict;
}

bool reply_admits_failure(const char *status)
{
    auto_free char *word = text_trim(status);
    return !strcasecmp(word, "failed") || !strcasecmp(word, "failure") ||
           !strcasecmp(word, "error");
}
