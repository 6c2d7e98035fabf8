#include "sandbox/job/aws_files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/file.h"
#include "common/mask.h"
#include "common/options.h"
#include "common/pasted.h"
#include "common/path.h"
#include "common/places.h"
#include "common/utf8.h"

#define LARGEST_FILE (16 * MIB)
#define LARGEST_TOKEN (64 * KIB)
/* A shorter key is a local server's, such as "test", and honest text has it too. */
#define SHORTEST_SECRET 20

struct reader {
    cJSON *sections;
    bool is_config;
    cJSON *section;
    char *parent; /* the last key, if it had no value */
    size_t parent_indent;
};

static void reader_free(struct reader *reader)
{
    free_at(&reader->parent);
}

char *aws_files_path(const char *written)
{
    if (!text_starts(written, "~/"))
        return copy_text(written);
    const char *home = setting_or("HOME", NULL);
    auto_strings struct strings homes = {0};
    if (!home)
        places_homes(&homes);
    return path_join(home ? home : homes.count ? homes.items[0] : "/", written + 2);
}

static char *place_of(bool is_config)
{
    return aws_files_path(is_config
                              ? setting_or("AWS_CONFIG_FILE", "~/.aws/config")
                              : setting_or("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"));
}

/* Without a comment after it, or quotes around it. */
static char *bare_value(const char *text)
{
    size_t length = 0;
    while (text[length] &&
           !(length && isblank((unsigned char)text[length - 1]) && strchr("#;", text[length])))
        length++;
    auto_free char *span = copy_span(text, length);
    auto_free char *value = text_trim(span);
    length = strlen(value);
    bool quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
    return quoted ? copy_span(value + 1, length - 2) : take(value);
}

static bool read_heading(struct reader *reader, const char *line)
{
    size_t length = strcspn(line, "]");
    auto_free char *inside = copy_span(line + 1, length - 1);
    auto_free char *name = text_trim(inside);
    size_t kind = strcspn(name, " \t");
    if (reader->is_config && name[kind]) {
        auto_free char *own = bare_value(name + kind);
        replace_text(&name, format("%.*s %s", (int)kind, name, own));
    } else if (reader->is_config && text_is(name, "default")) {
        replace_text(&name, copy_text("profile default"));
    }
    cJSON *known = json_get(reader->sections, name);
    reader->section = known ? known : json_set(reader->sections, name, json_object());
    free_at(&reader->parent);
    return line[length] == ']';
}

static bool read_setting(struct reader *reader, const char *line, size_t indent)
{
    size_t length = strcspn(line, "=:");
    if (!line[length] || !reader->section)
        return false;
    auto_free char *span = copy_span(line, length);
    auto_free char *key = text_trim(span);
    for (char *at = key; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    const char *rest = line + length + 1;
    auto_free char *value = text_is(key, "credential_process") ? text_trim(rest) : bare_value(rest);
    if (reader->parent && indent > reader->parent_indent) {
        replace_text(&key, format("%s.%s", reader->parent, key));
    } else {
        replace_text(&reader->parent, *value ? NULL : copy_text(key));
        reader->parent_indent = indent;
    }
    if (*value)
        json_set_text(reader->section, key, value);
    return true;
}

static bool read_line(struct reader *reader, char *raw)
{
    for (char *space = raw; (space = strstr(space, UTF8_NO_BREAK_SPACE));)
        memset(space, ' ', strlen(UTF8_NO_BREAK_SPACE));
    auto_free char *line = text_trim(raw);
    if (!*line || *line == '#' || *line == ';')
        return true;
    return *line == '[' ? read_heading(reader, line)
                        : read_setting(reader, line, strspn(raw, " \t"));
}

/* It reads on after a faulty line, so that a token's file is hidden all the same. */
static int read_sections(cJSON *sections, bool is_config, struct error *err)
{
    auto_free char *path = place_of(is_config);
    auto_buffer struct buffer bytes = {0};
    if (file_read(AT_FDCWD, path, LARGEST_FILE, &bytes) < 0)
        return errno != ENOENT && file_exists(AT_FDCWD, path)
                   ? error_errno(err, "cannot read %s", path)
                   : 0;
    if (strlen(buffer_text(&bytes)) != bytes.length) {
        error_set(err, "%s is not UTF-8", path);
        return error_fix(err, "convert it, as with: " UTF8_CONVERT);
    }
    cleanup(reader_free) struct reader reader = {.sections = sections, .is_config = is_config};
    auto_free char *text = pasted_plain(buffer_text(&bytes));
    size_t number = 1, faulty = 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\n")); number++) {
        if (!read_line(&reader, line) && !faulty)
            faulty = number;
    }
    return faulty ? error_set(err, "%s, line %zu: expected [PROFILE], or KEY = VALUE under one",
                              path, faulty)
                  : 0;
}

int aws_files_read(struct aws_files *files, struct error *err)
{
    *files = (struct aws_files){json_object(), json_object()};
    return read_sections(files->config, true, err) < 0
               ? -1
               : read_sections(files->credentials, false, err);
}

void aws_files_free(struct aws_files *files)
{
    json_free(&files->config);
    json_free(&files->credentials);
}

/* People turn a file off by naming /dev/null. */
static bool is_regular(const char *path)
{
    return path && file_is_regular(path);
}

static void list_file(struct strings *paths, const char *written)
{
    auto_free char *path = written ? aws_files_path(written) : NULL;
    if (!is_regular(path))
        return;
    /* Kubernetes renews a file by making another folder such as ..2030_01_02 beside the last. */
    auto_free char *real = path_resolve(path);
    auto_free char *folder = path_parent(real);
    strings_adopt(paths,
                  text_starts(path_name(folder), "..") ? path_parent(folder) : path_absolute(path));
}

/* A file that is no regular one, such as a pipe, is left for the bucket to read. */
static cJSON *read_regular_sections(bool is_config)
{
    auto_free char *path = place_of(is_config);
    auto_error struct error damaged = {0};
    cJSON *sections = json_object();
    if (is_regular(path))
        read_sections(sections, is_config, &damaged);
    return sections;
}

void aws_files_list(struct strings *paths)
{
    list_file(paths, setting_or("AWS_WEB_IDENTITY_TOKEN_FILE", NULL));
    for (int is_config = 0; is_config < 2; is_config++) {
        auto_free char *path = place_of(is_config);
        auto_json cJSON *sections = read_regular_sections(is_config);
        list_file(paths, path);
        json_each (section, sections)
            list_file(paths, json_text(section, "web_identity_token_file", NULL));
    }
}

static void add_secret(struct strings *secrets, const char *value)
{
    /* The keys in Amazon's manuals are in its libraries too. */
    if (strlen(value) >= SHORTEST_SECRET && !strstr(value, "EXAMPLE"))
        secrets_add(secrets, value);
}

static void add_token(struct strings *secrets, const char *written)
{
    auto_free char *path = written ? aws_files_path(written) : NULL;
    auto_buffer struct buffer text = {0};
    if (is_regular(path) && file_read(AT_FDCWD, path, LARGEST_TOKEN, &text) == 0)
        add_secret(secrets, buffer_text(&text) + utf8_bom_length(buffer_text(&text), text.length));
}

void aws_files_add_secrets(struct strings *secrets)
{
    add_token(secrets, setting_or("AWS_WEB_IDENTITY_TOKEN_FILE", NULL));
    for (int is_config = 0; is_config < 2; is_config++) {
        auto_json cJSON *sections = read_regular_sections(is_config);
        json_each (section, sections) {
            add_secret(secrets, json_text(section, "aws_secret_access_key", ""));
            add_secret(secrets, json_text(section, "aws_session_token", ""));
            add_secret(secrets, json_text(section, "aws_security_token", ""));
            add_token(secrets, json_text(section, "web_identity_token_file", NULL));
        }
    }
}
