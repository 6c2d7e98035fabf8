/* The observers of Go, Cargo, CTest and Maven. */
#pragma once

#define UNOBSERVED (-1)

/* Each stands in for `program`, and gives its exit code; or UNOBSERVED, having run no test. */
int go_observe(const char *program, char **argv);
int cargo_observe(const char *program, char **argv);

/* cargo_target.c: what Cargo starts in place of a test program, and of rustdoc. `argv` has only the
 * arguments. Each gives an exit code. */
int cargo_run_target(char **argv);
int cargo_run_rustdoc(char **argv);

/* signs.c: CTest, Maven and Gradle write reports anyway. These tell the inspector to look for them:
 * because the project has their files, or because one is about to start. */
void signs_leave_for_project(void);
void signs_leave_for_ctest(void);
void signs_leave_for_java(void);
