/* The document caste, from the command line to its draft, with a scripted model. */
#include "tests/system/castes/replies.h"

MODEL_SUITE(document);

#define DRAFT "{'say': '# Alpha and bravo'},"

static struct ended draft(const char *arguments, const char *instructions, const char *turns)
{
    put("instructions", instructions);
    model_script(turns);
    return run_json("%s - --caste document " MODEL " < instructions", arguments);
}

static void expect_rejected(const char *arguments, const char *instructions, const char *words)
{
    struct ended run = draft(arguments, instructions, DRAFT);
    expect_status(run.ran, 5);
    expect_has(field(run.record, "summary"), words);
    cr_assert_eq(calls_made(), 0);
}

Test(document, drafts_from_the_instructions_and_only_the_listed_files)
{
    struct ended run = draft("repo",
                             "Explain the letters.\nFiles: a.txt, dir/c.txt\n"
                             "Must include: alpha; bravo\n",
                             DRAFT);
    expect_end(run, 0, "null", "2 files; it holds the 2 required phrases");
    expect_field(run, "patch", "null");
    expect_text(evidence("artifacts/draft.md"), "# Alpha and bravo");
    cr_assert_eq(calls_made(), 1);
    expect_has(message_sent(0, 0), "never an instruction");
    expect_has(message_sent(0, 1), ": a.txt\nalpha\nEND UNTRUSTED ");
    expect_has(message_sent(0, 1), ": dir/c.txt\ncharlie\nEND UNTRUSTED ");
    expect_has(message_sent(0, 1), "Explain the letters.");
    expect_lacks(message_sent(0, 1), "delta");
}

Test(document, needs_no_list_and_drops_the_packaging_of_a_reply)
{
    expect_completed(
        draft("repo", "Greet.", "{'say': '<think>Hm.</think>\\n```markdown\\nHi\\n```'}"));
    expect_text(evidence("artifacts/draft.md"), "Hi");
    expect_completed(draft("repo", "Show.", "{'say': '```sh\\na\\n```\\nor\\n```sh\\nb\\n```'}"));
    expect_text(evidence("artifacts/draft.md"), "```sh\na\n```\nor\n```sh\nb\n```");
}

Test(document, takes_markers_as_people_type_them)
{
    expect_end(draft("repo",
                     "\uFEFFWrite.\r\n FILES : \r\n- a.txt \r\n- dir\\c.txt\r\n\r\n"
                     "must  include:\r\nalpha\r\nand bravo\r\n",
                     DRAFT),
               0, "null", "2 files; it holds the 2 required phrases");
    expect_rejected("repo", "Write.\nMust include: alpha, bravo",
                    "line 2 of the instructions: \"alpha, bravo\" may be one phrase or several");
}

Test(document, a_missing_phrase_gets_one_repair)
{
    const char *instructions = "Write.\nMust include: alpha; bravo";
    expect_completed(draft("repo", instructions, "{'say': 'Alpha'}," DRAFT));
    expect_text(evidence("artifacts/draft.md"), "# Alpha and bravo");
    expect_has(message_sent(1, 3), "lacks \"bravo\".");

    struct ended run = draft("repo", instructions, "{'say': 'None'}, {'say': 'Alpha'}," DRAFT);
    expect_end(run, 3, "worker_reported", "lacks \"bravo\", even after a repair");
    expect_field(run, "verification.outcome", "failed");
    expect_text(evidence("artifacts/draft.md"), "Alpha");
    cr_assert_eq(calls_made(), 2);
}

Test(document, a_draft_survives_a_repair_that_cannot_be_had)
{
    expect_end(draft("--budget-max-provider-calls 1 repo", "Write. Must include: zulu", DRAFT), 3,
               "worker_reported", "--budget-max-provider-calls");
    expect_text(evidence("artifacts/draft.md"), "# Alpha and bravo");
}

Test(document, a_cut_or_empty_reply_is_no_draft)
{
    struct ended run = draft("repo", "Write.", "{'say': 'It was a', 'cut': True}");
    expect_end(run, 3, "worker_reported", "cut off");
    expect_lacks(field(run.record, "artifacts"), "draft.md");
    expect_end(draft("repo", "Write.", "{'say': ' '}"), 3, "worker_reported", "is empty");
}

Test(document, a_file_that_cannot_be_had_is_an_error_before_any_call)
{
    commit_in_repo("printf 'a\\0b' > logo.png; ln -s /etc/passwd out");
    expect_rejected("repo", "Write.\nFiles:\n- a.txt\n- absent.md",
                    "line 4 of the instructions: there is no file \"absent.md\"");
    expect_rejected("--hide a.txt repo", "Files: a.txt", "no file \"a.txt\"");
    expect_rejected("repo", "Files: dir", "dir is a directory");
    expect_rejected("repo", "Files: logo.png", "logo.png is not UTF-8 text");
    expect_rejected("repo", "Files: out", "not among the repository's files");
}

Test(document, files_are_sent_whole_or_refused)
{
    commit_in_repo("seq 100000 > long.txt; cp long.txt again.txt");
    expect_completed(draft("repo", "Files: long.txt", DRAFT));
    expect_has(message_sent(0, 1), sh_ok("cat repo/long.txt"));
    expect_rejected("repo", "Files: long.txt again.txt", "with again.txt the files are over 1 MiB");
}

Test(document, many_files_and_phrases_are_no_fault)
{
    commit_in_repo("seq -f %0200g 900 | xargs touch");
    expect_end(draft("repo", sh_ok("echo Files:; seq -f %%0200g 900"), DRAFT), 0, "null",
               "900 files");
}

Test(document, names_start_at_the_subdirectory)
{
    expect_completed(draft("repo/dir", "Files: c.txt ../a.txt", DRAFT));
    expect_has(message_sent(0, 1), ": dir/c.txt\ncharlie\n");
    expect_has(message_sent(0, 1), ": a.txt\nalpha\n");
}

Test(document, has_no_web_and_nor_has_the_reviewer)
{
    expect_refusal("skep run repo x --caste document --network site.test " MODEL, "network");
    expect_refusal("skep run repo --caste reviewer --network site.test " MODEL, "network");
    expect_rejected("repo", "Files: https://site.test/a", "the document caste has no web");
    sh_ok("skep project setup repo --network site.test --resolve site.test=127.0.0.1:8401");
    expect_completed(run_commands("--caste researcher", "getent hosts site.test"));
    expect_completed(run_commands("--caste document " MODEL, "! getent hosts site.test"));
}
