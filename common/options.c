#include "common/options.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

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

static void print_help(const struct command_line *command)
{
    printf("usage: skep %s%s%s%s\n\n%s\n", command->name,
           command->options->name ? " [OPTIONS]" : "", *command->operands ? " " : "",
           command->operands, command->about);
    for (const struct option_row *row = command->options; row->name; row++) {
        auto_free char *label = format("--%s %s", row->name, row->argument ? row->argument : "");
        printf("%s  %-31s %s\n", row == command->options ? "\n" : "", label, row->help);
    }
}

static int read_count(const struct option_row *row, const char *value, struct error *err)
{
    char *end;
    long long count = strtoll(value, &end, 10);
    int lowest = !row->zero_allowed;
    if (!isdigit((unsigned char)*value) || *end || count < lowest || count > LARGEST_NUMBER)
        return error_usage(err, "--%s takes a whole number from %d to %d, not \"%s\"", row->name,
                           lowest, LARGEST_NUMBER, value);
    *row->count = count;
    return 0;
}

static int read_duration(const struct option_row *row, const char *value, struct error *err)
{
    char *unit;
    double seconds = strtod(value, &unit);
    bool plain = unit > value && strspn(value, "0123456789.") == (size_t)(unit - value);
    seconds *= text_is(unit, "m") ? 60 : text_is(unit, "h") ? 3600 : !*unit || text_is(unit, "s");
    if (!plain || seconds < 0.001 || seconds > LARGEST_NUMBER)
        return error_usage(err, "--%s takes seconds above 0, such as 90, 1.5 or 10m, not \"%s\"",
                           row->name, value);
    *row->duration_ms = (int64_t)(seconds * 1000 + 0.5);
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
    char joint = *setting == '-' ? ' ' : '=';
    return error_fix(err, "give a number and a unit, as in %s%c512M or %s%c1.5G", setting, joint,
                     setting, joint);
}

static int read_size(const struct option_row *row, const char *value, struct error *err)
{
    auto_free char *option = format("--%s", row->name);
    return size_parse(option, value, row->bytes, err);
}

static int store_value(const struct option_row *row, const char *value, struct error *err)
{
    if (row->count)
        return read_count(row, value, err);
    if (row->duration_ms)
        return read_duration(row, value, err);
    if (row->bytes)
        return read_size(row, value, err);
    if (row->list)
        strings_add(row->list, value);
    else
        *row->text = value;
    return 0;
}

static int refuse_option(const struct command_line *command, const char *name, struct error *err)
{
    auto_strings struct strings known = {0};
    for (const struct option_row *row = command->options; row->name; row++)
        strings_add(&known, row->name);
    const char *closest = closest_word(name + strspn(name, "-"), &known);
    error_usage(err, "%s has no option %s", command->name, name);
    if (closest)
        return error_fix(err, "did you mean --%s?", closest);
    return error_fix(err, "see: skep %s --help", command->name);
}

/* Gives the number of words that the option used. */
static int read_option(const struct command_line *command, char *const *argv, struct error *err)
{
    const char *equals = strchrnul(argv[0], '=');
    auto_free char *name = copy_span(argv[0], (size_t)(equals - argv[0]));
    const struct option_row *row = command->options;
    while (row->name && !(text_starts(name, "--") && text_is(name + 2, row->name)))
        row++;
    if (!row->name)
        return refuse_option(command, name, err);
    if (row->flag) {
        *row->flag = true;
        return *equals ? error_usage(err, "%s takes no value", name) : 1;
    }
    const char *value = *equals ? equals + 1 : argv[1];
    if (!value)
        return error_usage(err, "%s needs a value: %s %s", name, name, row->argument);
    return store_value(row, value, err) < 0 ? -1 : *equals ? 1 : 2;
}

/* Text such as "--- a/file" or "- fix this" is an operand: no option's name has white space. */
static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && !isspace((unsigned char)word[strcspn(word, "= \t\n")]);
}

int options_parse(const struct command_line *command, char *const *argv, struct strings *operands,
                  struct error *err)
{
    bool ended = false;
    for (int used; *argv; argv += used) {
        used = 1;
        if (ended || !is_option(*argv)) {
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
