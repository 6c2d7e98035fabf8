#include "common/contract/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/options.h"

static int read_percent(const char *word, int *percent, struct error *err)
{
    char *end;
    double value = strtod(word, &end);
    if (end == word || (*end && !text_is(end, "%")) || !(value >= 0 && value <= 100)) {
        error_usage(err, "PERCENT is a number from 0 to 100, not \"%s\"", word);
        return error_fix(err, "quote a step of several words: skep heartbeat 'running tests' 40");
    }
    *percent = (int)value;
    return 0;
}

static int send_report(const char *step, int percent, struct error *err)
{
    auto_close int fifo = open(PROGRESS_FIFO, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (fifo < 0 && errno == ENOENT)
        return error_usage(err, "heartbeat works only inside a job of skep agent spawn");
    auto_free char *line = format("%d %s\n", percent, step);
    if (fifo < 0 || fcntl(fifo, F_SETFL, 0) < 0 || write_all(fifo, line, strlen(line)) < 0)
        return error_errno(err, "cannot reach the job's worker");
    return 0;
}

int progress_command(char *const *argv, struct error *err)
{
    const struct command_line command = {
        "heartbeat",
        "STEP [PERCENT]",
        "Inside a job of agent spawn: reports progress, which skep status shows.",
        (const struct option_row[]){{0}},
        .fewest = 1,
        .most = 2};
    auto_strings struct strings operands = {0};
    int parsed = options_parse(&command, argv, &operands, err), percent = -1;
    if (parsed != 0)
        return parsed < 0 ? -1 : 0;
    auto_free char *step = text_headline(operands.items[0], LONGEST_STEP);
    if (!*step)
        return error_usage(err, "the step is empty: say what the agent is doing");
    if (operands.items[1] && read_percent(operands.items[1], &percent, err) < 0)
        return -1;
    return send_report(step, percent, err);
}

char *progress_parse(const char *line, int *percent)
{
    char *rest;
    long value = strtol(line, &rest, 10);
    *percent = rest > line && value >= 0 && value <= 100 ? (int)value : -1;
    return text_headline(rest, LONGEST_STEP);
}
