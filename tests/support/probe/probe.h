/* probe: makes raw system calls for the tests, and runs commands in altered surroundings.
 * Each function returns -1 with errno set if it could not do its job. */
#pragma once

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* call.c: makes each named call, and prints "ok" or the name of its errno, one to a line. */
int make_calls(char *const *names);

/* namespaces.c: each changes only namespaces that it has just made. */
int enter_offline(void);
int enter_masked_proc(void);
int enter_exhausted_namespaces(void);
int write_setting(const char *path, const char *text);

/* internet.c: offline, but more addresses answer, and the files in $TOY_ETC cover those of /etc. */
int enter_toy_internet(void);

/* filters.c: seccomp filters such as a container's runtime would leave. */
int filter_with_listener(void);
int filter_user_namespaces(void);
int filter_landlock(void);
int filter_nftables(void);
