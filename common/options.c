#include "common/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/completion.h"

#define LARGEST_NUMBER 1000000000
#define LARGEST_SIZE (1024.0 * 1024 * GIB)

static size_t edit_distance(const char *from, const char *to)
{
    size_t length = strlen(to);
    auto_free size_t *row = allocate(length + 1, sizeof(size_t));
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *from; from++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t changed = diagonal + (tolower((unsigned char)*from) != to[j - 1]);
            size_t moved = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = changed < moved ? changed : moved;
        }
    }
    return row[length];
}

const char *closest_word(const char *word, const struct strings *candidates)
{
    const char *closest = NULL;
    size_t best = strlen(word) < 4 ? 2 : 3;
    strings_each (candidate, candidates) {
        bool shortened = *word && (text_starts(candidate, word) || text_starts(word, candidate));
        size_t distance = shortened ? 1 : edit_distance(word, candidate);
        if (distance < best) {
            best = distance;
            closest = candidate;
        }
    }
    return closest;
}

const struct option_row *options_next(const struct command_line *command,
                                      const struct option_row *row)
{
    const struct option_row *more = command->more_options;
    if (row && row[1].name)
        return row + 1;
    if (!row && more && more->name)
        return more;
    /* A table has ended. If it was the command's own, there is no other. */
    const struct option_row *own = command->options;
    while (own->name && own != row)
        own++;
    return own->name || !command->options->name ? NULL : command->options;
}

const struct option_row *options_find(const struct command_line *command, const char *word)
{
    if (!text_starts(word, "--"))
        return NULL;
    auto_free char *name = copy_span(word + 2, strcspn(word + 2, "="));
    options_each (row, command) {
        if (text_is(name, row->name))
            return row;
    }
    return NULL;
}

static void print_help(const struct command_line *command)
{
    const struct option_row *first = options_next(command, NULL);
    printf("usage: skep %s%s%s%s\n\n%s\n", command->name, first ? " [OPTIONS]" : "",
           *command->operands ? " " : "", command->operands, command->about);
    options_each (row, command) {
        auto_free char *label = format("--%s %s", row->name, row->argument ? row->argument : "");
        auto_free char *usual =
            row->usual ? format("; %" PRId64 " by default", row->usual) : copy_text("");
        printf("%s  %-31s %s%s\n", row == first ? "\n" : "", label, row->help, usual);
    }
}

int count_parse(const char *setting, const char *value, bool zero_allowed, int64_t *count,
                struct error *err)
{
    char *end;
    long long number = strtoll(value, &end, 10);
    int lowest = !zero_allowed;
    if (!isdigit((unsigned char)*value) || *end || number < lowest || number > LARGEST_NUMBER)
        return error_usage(err, "%s takes a whole number from %d to %d, not \"%s\"", setting,
                           lowest, LARGEST_NUMBER, value);
    *count = number;
    return 0;
}

int duration_parse(const char *setting, const char *value, int64_t *duration_ms, struct error *err)
{
    char *unit;
    double seconds = strtod(value, &unit);
    bool plain = unit > value && strspn(value, "0123456789.") == (size_t)(unit - value);
    static const int lengths[] = {0, 1, 1, 60, 3600, 86400};
    seconds *= lengths[1 + text_index(unit, CHOICES("", "s", "m", "h", "d"))];
    if (!plain || seconds < 0.001 || seconds > LARGEST_NUMBER)
        return error_usage(err, "%s takes seconds above 0, such as 90, 1.5 or 10m, not \"%s\"",
                           setting, value);
    *duration_ms = (int64_t)(seconds * 1000 + 0.5);
    return 0;
}

/* Every spelling of a unit is a power of 1024. Gives 0 for one that is unknown. */
static double unit_bytes(const char *unit)
{
    static const char letters[] = "kmgt";
    if (!*unit || strcasecmp(unit, "b") == 0)
        return 1;
    const char *letter = strchr(letters, tolower((unsigned char)*unit)), *rest = unit + 1;
    if (!letter || (*rest && strcasecmp(rest, "b") != 0 && strcasecmp(rest, "i") != 0 &&
                    strcasecmp(rest, "ib") != 0))
        return 0;
    return (double)(KIB << (10 * (letter - letters)));
}

int size_parse(const char *setting, const char *value, int64_t *size, struct error *err)
{
    char *unit;
    double bytes = strtod(value, &unit);
    bool plain = unit > value && strspn(value, "0123456789.") == (size_t)(unit - value);
    bytes *= unit_bytes(unit + (*unit == ' '));
    if (plain && bytes >= MIB && bytes <= LARGEST_SIZE) {
        *size = (int64_t)bytes;
        return 0;
    }
    error_usage(err, "%s takes a size from 1M to 1024T, not \"%s\"", setting, value);
    /* As it must be typed: after an option, in a policy file, or for a variable. */
    bool in_file = islower((unsigned char)*setting);
    const char *before = *setting == '-' ? " " : in_file ? " = \"" : "=";
    return error_fix(err, "give a number and a unit, as in %s%s512M%s", setting, before,
                     in_file ? "\"" : "");
}

static int store_value(const struct option_row *row, const char *value, struct error *err)
{
    auto_free char *option = format("--%s", row->name);
    if (row->set)
        return row->set(row->context, row, value, err);
    if (row->count)
        return count_parse(option, value, row->zero_allowed, row->count, err);
    if (row->duration_ms)
        return duration_parse(option, value, row->duration_ms, err);
    if (row->bytes)
        return size_parse(option, value, row->bytes, err);
    if (row->list)
        strings_add(row->list, value);
    else
        *row->text = value;
    return 0;
}

static int store_flag(const struct option_row *row, struct error *err)
{
    if (row->set)
        return row->set(row->context, row, NULL, err);
    *row->flag = true;
    return 0;
}

static int refuse_option(const struct command_line *command, const char *name, struct error *err)
{
    auto_strings struct strings known = {0};
    options_each (row, command)
        strings_add(&known, row->name);
    const char *closest = closest_word(name + strspn(name, "-"), &known);
    error_usage(err, "%s has no option %s", command->name, name);
    if (text_is(name, "--home"))
        return error_fix(err, "it goes before the command: skep --home DIR %s", command->name);
    if (closest)
        return error_fix(err, "did you mean --%s?", closest);
    return error_fix(err, "see: skep %s --help", command->name);
}

/* Gives the number of words that the option used. */
static int read_option(const struct command_line *command, char *const *argv, struct error *err)
{
    const char *equals = strchrnul(argv[0], '=');
    auto_free char *name = copy_span(argv[0], (size_t)(equals - argv[0]));
    const struct option_row *row = options_find(command, name);
    if (!row)
        return refuse_option(command, name, err);
    if (!row->argument && *equals)
        return error_usage(err, "%s takes no value", name);
    if (!row->argument)
        return store_flag(row, err) < 0 ? -1 : 1;
    const char *value = *equals ? equals + 1 : argv[1];
    if (!value)
        return error_usage(err, "%s needs a value: %s %s", name, name, row->argument);
    return store_value(row, value, err) < 0 ? -1 : *equals ? 1 : 2;
}

bool word_is_option(const char *word)
{
    return word[0] == '-' && word[1] && !isspace((unsigned char)word[strcspn(word, "= \t\n")]);
}

int options_parse(const struct command_line *command, char *const *argv, struct strings *operands,
                  struct error *err)
{
    if (text_is(*argv, COMPLETION_REQUEST)) {
        completion_answer(command, argv + 1);
        return 1;
    }
    bool ended = false;
    for (int used; *argv; argv += used) {
        used = 1;
        if (ended || !word_is_option(*argv)) {
            strings_add(operands, *argv);
            ended |= command->operands_end_it;
        } else if (text_is(*argv, "--")) {
            ended = true;
        } else if (text_is(*argv, "--help") || text_is(*argv, "-h")) {
            print_help(command);
            return 1;
        } else if ((used = read_option(command, argv, err)) < 0) {
            return -1;
        }
    }
    if (operands->count < command->fewest)
        error_usage(err, "%s needs %s", command->name, command->operands);
    else if (operands->count > command->most)
        error_usage(err, "%s does not expect \"%s\"%s", command->name,
                    operands->items[command->most],
                    command->most ? "; put text that has spaces in quotes" : "");
    else
        return 0;
    return error_fix(err, "see: skep %s --help", command->name);
}

const char *setting_or(const char *variable, const char *fallback)
{
    const char *value = getenv(variable);
    return value && *value ? value : fallback;
}
