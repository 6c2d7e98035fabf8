#include "runner/observe/launcher/cargo_settings.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/formats/cargo_cfg.h"
#include "common/path.h"
#include "runner/observe/launcher/child.h"

static void load_folder(struct cargo_settings *settings, const char *folder)
{
    auto_free char *path = path_join(folder, "config");
    if (!file_exists(AT_FDCWD, path))
        replace_text(&path, path_join(folder, "config.toml"));
    if (!file_exists(AT_FDCWD, path))
        return;
    auto_buffer struct buffer text = {0};
    auto_error struct error err = {0};
    size_t fault_at;
    struct cargo_file *file = array_add(settings);
    file->base = path_parent(folder);
    settings->unclear |= file_read(AT_FDCWD, path, MIB, &text) < 0 ||
                         tree_from_toml(&file->tree, buffer_text(&text), &fault_at, &err) < 0 ||
                         tree_get(&file->tree, "include");
}

void cargo_settings_load(struct cargo_settings *settings)
{
    auto_free char *directory = path_absolute(".");
    for (bool at_root = false; !at_root; replace_text(&directory, path_parent(directory))) {
        auto_free char *folder = path_join(directory, ".cargo");
        load_folder(settings, folder);
        at_root = strlen(directory) <= 1;
    }
    const char *chosen = getenv("CARGO_HOME"), *home = getenv("HOME");
    auto_free char *folder = chosen ? path_absolute(chosen) : path_join(home ? home : "", ".cargo");
    load_folder(settings, folder);
}

void cargo_settings_free(struct cargo_settings *settings)
{
    array_each (file, settings) {
        free(file->base);
        tree_free(&file->tree);
    }
    free(settings->items);
}

char *cargo_variable(const char *const *key)
{
    auto_buffer struct buffer name = {0};
    buffer_add_text(&name, "CARGO");
    for (; *key; key++) {
        buffer_add_byte(&name, '_');
        for (const unsigned char *at = (const unsigned char *)*key; *at; at++)
            buffer_add_byte(&name, isalnum(*at) ? (char)toupper(*at) : '_');
    }
    return buffer_take(&name);
}

static void add_words(struct cargo_settings *settings, const struct tree *value,
                      struct strings *words)
{
    if (value->text)
        strings_split(words, value->text, ' ');
    array_each (item, value)
        strings_add(words, item->text ? item->text : "");
    /* The tree keeps escapes as they are written. */
    strings_each (word, words)
        settings->unclear |= !*word || strpbrk(word, "\\\t\n");
}

/* Gives the folder that a relative path among them starts from. */
static const char *find(struct cargo_settings *settings, const char *const *key,
                        struct strings *words)
{
    auto_free char *variable = cargo_variable(key);
    const char *set = getenv(variable);
    if (set) {
        strings_split(words, set, ' ');
        return ".";
    }
    array_each (file, settings) {
        const struct tree *value = &file->tree;
        for (const char *const *part = key; *part; part++)
            value = tree_get(value, *part);
        if (value) {
            add_words(settings, value, words);
            return file->base;
        }
    }
    return ".";
}

void cargo_words(struct cargo_settings *settings, const char *const *key, struct strings *words)
{
    find(settings, key, words);
}

void cargo_command(struct cargo_settings *settings, const char *const *key, struct strings *words)
{
    const char *base = find(settings, key, words);
    if (words->count && words->items[0][0] != '/' && strchr(words->items[0], '/')) {
        auto_free char *directory = path_absolute(base);
        replace_text(&words->items[0], path_join(directory, words->items[0]));
    }
}

static bool ask_for_facts(const char *toolchain, const char *triple, struct strings *facts)
{
    auto_strings struct strings argv = {0};
    strings_add(&argv, "rustc");
    if (toolchain)
        strings_add(&argv, toolchain);
    strings_split(&argv, "--print cfg --target", ' ');
    strings_add(&argv, triple);
    return child_ask(argv.items, facts);
}

void cargo_runner(struct cargo_settings *settings, const char *toolchain, const char *triple,
                  struct strings *words)
{
    auto_strings struct strings facts = {0};
    cargo_command(settings, (const char *const[]){"target", triple, "runner", NULL}, words);
    array_each (file, settings) {
        const struct tree *targets = tree_get(&file->tree, "target");
        for (size_t i = 0; targets && i < targets->count && !words->count; i++) {
            const char *key = targets->items[i].key;
            if (!text_starts(key, "cfg(") || !tree_get(&targets->items[i], "runner"))
                continue;
            settings->unclear |= !facts.count && !ask_for_facts(toolchain, triple, &facts);
            if (cargo_cfg_holds(key, &facts))
                cargo_command(settings, (const char *const[]){"target", key, "runner", NULL},
                              words);
        }
    }
}
