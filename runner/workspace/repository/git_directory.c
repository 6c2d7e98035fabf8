#include "runner/workspace/repository/git_directory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/path.h"

/* As in git. */
#define DEEPEST_ALTERNATE 5

git_config *git_directory_config(const char *git_directory)
{
    auto_git(repository) *repository = NULL;
    git_config *config = NULL;
    if (git_repository_open_bare(&repository, git_directory) < 0 ||
        git_repository_config_snapshot(&config, repository) < 0)
        return NULL;
    return config;
}

static void find_objects(const char *directory, int depth, struct strings *found)
{
    auto_free char *real = realpath(directory, NULL);
    if (!real || depth > DEEPEST_ALTERNATE || strings_has(found, real))
        return;
    strings_add(found, real);
    auto_free char *list = path_join(real, "info/alternates");
    auto_buffer struct buffer text = {0};
    auto_strings struct strings lines = {0};
    file_read(AT_FDCWD, list, MIB, &text);
    strings_split(&lines, buffer_text(&text), '\n');
    strings_each (line, &lines) {
        auto_free char *alternate = path_join(*line == '/' ? "" : real, line);
        if (*line != '#')
            find_objects(alternate, depth + 1, found);
    }
}

void git_directory_objects(const char *git_directory, struct strings *found)
{
    auto_free char *objects = path_join(git_directory, "objects");
    find_objects(objects, 0, found);
}

bool git_directory_may_name(const char *git_directory, const char *path)
{
    struct stat own, other;
    return geteuid() != 0 || stat(git_directory, &own) < 0 || own.st_uid == 0 ||
           stat(path, &other) < 0 || other.st_uid == own.st_uid;
}
