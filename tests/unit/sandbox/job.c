#include "sandbox/job.h"

#include "tests/support/shell.h"

SCRATCH_SUITE(job);

static void send_and_receive(const struct job *sent, struct job *received)
{
    auto_error struct error err = {0};
    auto_json cJSON *json = job_to_json(sent);
    auto_free char *packed = json_pack(json);
    auto_json cJSON *unpacked = json_unpack(packed, &err);
    cr_assert_not_null(unpacked, "%s", err.cause);
    job_from_json(unpacked, received);
}

static const char *joined(const struct strings *list)
{
    auto_free char *text = strings_join(list, "|");
    return scratch_text("%s", text);
}

Test(job, every_member_survives_the_trip_to_the_sandbox)
{
    cleanup(job_free) struct job sent = {.directory = copy_text("/here"),
                                         .state_directory = copy_text("/state"),
                                         .grants.strict = true,
                                         .timeout_ms = 5000000000};
    strings_add(&sent.argv, "");
    strings_add(&sent.argv, "not UTF-8: \377\n\"\\");
    strings_add(&sent.grants.ro, "/ro");
    strings_add(&sent.grants.hide, "/hide");
    strings_add(&sent.grants.env_allow, "NAME");
    strings_add(&sent.rw, "/rw");
    strings_add(&sent.cow, "/cow");
    strings_add(&sent.environment, "A=b=c");
    job_attach(&sent, "/objects", "/skep/objects")->borrowed = true;
    struct attachment *overlay = job_attach(&sent, "/lower", "/skep/workspace");
    overlay->upper = copy_text("/upper");
    overlay->work = copy_text("/work");
    overlay->writable = true;

    cleanup(job_free) struct job job = {0};
    send_and_receive(&sent, &job);
    expect_text(joined(&job.argv), "|not UTF-8: \377\n\"\\");
    expect_text(job.directory, "/here");
    expect_text(job.state_directory, "/state");
    expect_text(joined(&job.grants.ro), "/ro");
    expect_text(joined(&job.grants.hide), "/hide");
    expect_text(joined(&job.grants.env_allow), "NAME");
    expect_text(joined(&job.rw), "/rw");
    expect_text(joined(&job.cow), "/cow");
    expect_text(joined(&job.environment), "A=b=c");
    cr_assert(job.grants.strict);
    cr_assert_eq(job.timeout_ms, 5000000000);
    cr_assert_eq(job.attachments.count, 2);
    const struct attachment *first = job.attachments.items, *second = first + 1;
    cr_assert(first->borrowed && !first->writable && !first->upper && !first->work);
    cr_assert(second->writable && !second->borrowed);
    expect_text(second->source, "/lower");
    expect_text(second->target, "/skep/workspace");
    expect_text(second->upper, "/upper");
    expect_text(second->work, "/work");
}

Test(job, what_is_unset_stays_unset)
{
    cleanup(job_free) struct job job = {0};
    send_and_receive(&(struct job){0}, &job);
    cr_assert(!job.directory && !job.state_directory && !job.grants.strict && !job.timeout_ms);
}

Test(job, merged_grants_keep_each_entry_once_and_stay_strict)
{
    cleanup(grants_free) struct grants grants = {.strict = true};
    cleanup(grants_free) struct grants more = {0};
    strings_split(&grants.ro, "/a /b", ' ');
    strings_split(&more.ro, "/b /c", ' ');
    strings_add(&more.hide, "/d");
    strings_add(&more.env_allow, "NAME");
    grants_merge(&grants, &more);
    expect_text(joined(&grants.ro), "/a|/b|/c");
    expect_text(joined(&grants.hide), "/d");
    expect_text(joined(&grants.env_allow), "NAME");
    cr_assert(grants.strict);
}

Test(job, a_granted_path_means_what_it_does_to_the_kernel)
{
    sh_ok("mkdir -p real/deep real/beside beside && ln -s real/deep link");
    cleanup(grants_free) struct grants grants = {0};
    auto_error struct error err = {0};
    strings_split(&grants.ro, "./beside/ link/../beside", ' ');
    cr_assert_eq(grants_check(&grants, &err), 0, "%s", err.cause);
    expect_text(joined(&grants.ro), sh_ok("echo \"$SCRATCH/beside|$SCRATCH/real/beside\""));
}

Test(job, a_link_cannot_grant_the_hosts_proc)
{
    sh_ok("ln -s /proc link");
    cleanup(grants_free) struct grants grants = {0};
    auto_error struct error err = {0};
    strings_add(&grants.ro, "link");
    cr_assert_eq(grants_check(&grants, &err), -1);
    cr_assert(err.usage);
}
