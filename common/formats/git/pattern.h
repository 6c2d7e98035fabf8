/* The path patterns that ignore files and attribute files share. Nothing here owns memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct pattern {
    const char *glob;
    size_t length;
    size_t literal; /* how many bytes come before the first wildcard */
    bool suffix;    /* a star and then no wildcard, as in "*.o" */
    bool anchored;  /* it describes the whole path, not only the last name */
    bool directory_only;
    bool negated;
};

/* A path as the patterns of one directory see it. */
struct subject {
    const char *path; /* relative to that directory */
    const char *name;
    const char *end;
    bool is_directory;
};

/* Cuts a final slash off `text`, and points into it. */
struct pattern pattern_parse(char *text);

/* Both paths are relative to the root. Returns false if `path` is not below `directory`. */
bool subject_below(struct subject *subject, const char *directory, const char *path,
                   bool is_directory);

/* Negation is left to the caller. */
bool pattern_matches(const struct pattern *pattern, const struct subject *subject);
