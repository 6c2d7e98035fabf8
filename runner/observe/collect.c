/* Having the inspector read what a job's test runners reported. */
#include "runner/observe/collect.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/mask.h"
#include "common/path.h"
#include "runner/observe/clean.h"
#include "runner/observe/observe.h"

#define BLOCK MIB
/* Failures beyond this keep their names, and lose their output. */
#define MOST_OUTPUT (16 * MIB)

struct collection {
    const struct strings *secrets;
    struct tests *tests;
    size_t output; /* bytes so far */
};

static void take_test(struct collection *collection, struct message *part)
{
    const struct strings *secrets = collection->secrets;
    auto_free char *name = clean_test_name(secrets, message_take_text(part));
    int64_t status = message_take_number(part, TEST_PASSED, TEST_FAILED);
    const char *path = message_take_flag(part) ? message_take_path(part) : NULL;
    const char *said = message_take_text_or_null(part);
    const char *raised_in = message_take_text_or_null(part);
    bool unexpected = message_take_flag(part);
    message_require(part, *name && collection->tests->count < MOST_TESTS);

    auto_free char *file = path ? clean_test_name(secrets, path) : NULL;
    auto_free char *output = NULL;
    if (status == TEST_FAILED) {
        output = clean_test_output(secrets, said && collection->output < MOST_OUTPUT ? said : "");
        collection->output += strlen(output);
    }
    struct test *test = tests_add(collection->tests, name, (enum test_status)status, file, output);
    test->raised_in = raised_in ? mask_text(secrets, raised_in) : NULL;
    test->unexpected = unexpected;
}

static int take_part(void *context, struct message *part, struct error *err)
{
    while (message_has_more(part))
        take_test(context, part);
    return message_finish(part, err);
}

static int send_log(struct inspection *inspection, int log, struct error *err)
{
    auto_free char *block = allocate(BLOCK, 1);
    ssize_t count;
    for (off_t offset = 0; (count = pread(log, block, BLOCK, offset)) > 0; offset += count) {
        auto_message struct message request = {0};
        auto_message struct message answer = {0};
        message_put_number(&request, COLLECT_LOG);
        message_put_bytes(&request, block, (size_t)count);
        if (inspection_ask(inspection, &request, &answer, err) < 0 ||
            message_finish(&answer, err) < 0)
            return -1;
    }
    return count < 0 ? error_errno(err, "cannot read the output of the tests") : 0;
}

static int name_reports(const struct observation *observation, const struct workspace *workspace,
                        struct inspection *inspection, bool *wants_log, struct error *err)
{
    auto_message struct message request = {0};
    auto_message struct message answer = {0};
    strings_add(&inspection->reads, observation->reports);
    strings_adopt(&inspection->reads, path_join(workspace->folder, "files"));
    message_put_number(&request, COLLECT_REPORTS);
    message_put_text(&request, observation->directory);
    message_put_strings(&request, observation->report_patterns);
    message_put_number(&request, observation->began.tv_sec);
    message_put_number(&request, observation->began.tv_nsec);
    strings_add_all(&inspection->reads, &observation->carried_writes);
    message_put_strings(&request, &observation->carried);
    message_put_strings(&request, &observation->carried_writes);
    workspace_describe(workspace, inspection, &request);
    if (inspection_ask(inspection, &request, &answer, err) < 0)
        return -1;
    *wants_log = message_take_flag(&answer);
    return message_finish(&answer, err);
}

static int ask_for_tests(struct inspection *inspection, struct tests *tests, struct error *err)
{
    auto_message struct message request = {0};
    auto_message struct message answer = {0};
    message_put_number(&request, COLLECT_END);
    if (inspect(inspection, &request, &answer, err) < 0)
        return -1;
    tests->stopped = message_take_flag(&answer);
    tests->abandoned = message_take_flag(&answer);
    return message_finish(&answer, err);
}

static bool has_anything_to_read(const struct observation *observation)
{
    auto_strings struct strings names = {0};
    return (observation->report_patterns && observation->report_patterns->count) ||
           directory_list(AT_FDCWD, observation->reports, 1, &names) < 0 || names.count;
}

int observation_collect(const struct observation *observation, const struct workspace *workspace,
                        int log, struct tests *tests, struct error *err)
{
    if (!observation->reports || !has_anything_to_read(observation))
        return 0;
    struct collection collection = {observation->reading->secrets, tests, 0};
    auto_inspection struct inspection inspection = {.operation = "read_tests",
                                                    .converts = true,
                                                    .take_part = take_part,
                                                    .context = &collection};
    bool wants_log = false;
    if (name_reports(observation, workspace, &inspection, &wants_log, err) < 0 ||
        (wants_log && send_log(&inspection, log, err) < 0) ||
        ask_for_tests(&inspection, tests, err) < 0) {
        tests_free(tests);
        return -1;
    }
    tests_settle(tests);
    return 0;
}
