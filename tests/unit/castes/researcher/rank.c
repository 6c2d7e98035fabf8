#include "castes/researcher/rank.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(rank);

/* Each source is Markdown. Gives the quotes, each as "source:text|". */
static const char *ranked(const char *question, const char *const *texts)
{
    cleanup(sources_free) struct sources sources = {0};
    for (; *texts; texts++) {
        struct source *source = array_add(&sources);
        auto_error struct error err = {0};
        source->number = sources.count;
        buffer_add_text(&source->body, *texts);
        cr_assert_eq(page_read(&source->body, "text/markdown", &source->page, &err), 0);
    }
    cleanup(quotes_free) struct quotes quotes = {0};
    rank_passages(question, &sources, &quotes);
    const char *shown = "";
    array_each (quote, &quotes)
        shown = scratch_text("%s%zu:%s|", shown, quote->source->number, quote->passage->text);
    return shown;
}

#define RANKED(question, ...) ranked(question, (const char *const[]){__VA_ARGS__, NULL})

Test(rank, more_and_rarer_terms_come_first_and_equals_keep_their_order)
{
    expect_text(RANKED("Do bees dance?", "Bees fly.\n\nWasps do not.\n\nBees sting.",
                       "Cranes dance.\n\nA bee dances."),
                "2:A bee dances.|2:Cranes dance.|1:Bees fly.|1:Bees sting.|");
}

Test(rank, a_heading_speaks_for_the_passage_under_it)
{
    expect_text(RANKED("What is the timeout?", "# Timeouts\n30 s.\n\nIt is the end."), "1:30 s.|");
}

Test(rank, forms_of_a_word_meet)
{
    const char *pairs[][2] = {
        {"retry", "Retries"},
        {"retried", "retrying"},
        {"run", "running"},
        {"cache", "cached"},
        {"class", "classes"},
        {"speed", "speeds"},
        {"CAFÉ", "cafe\u0301"},
        {"Łódź", "lodz"},
        {"Москва", "в москве"},
        {"ＴＬＳ", "(tls)"},
        {"東京の人口は？", "人口が多い"},
        {"서울", "서울은"},
        {"ΟΔΟΣ", "οδος"},
    };
    for (size_t i = 0; i < LENGTH(pairs); i++)
        expect_text(RANKED(pairs[i][0], "other 大阪", pairs[i][1]),
                    scratch_text("2:%s|", pairs[i][1]));
}

Test(rank, stop_words_and_parts_of_words_match_nothing)
{
    expect_text(RANKED("What is the cat?", "What is the category?"), "");
    expect_text(RANKED("What is it?", "What it is."), "");
}

Test(rank, no_source_repeats_itself_or_crowds_out_the_others)
{
    const char *many = sh_ok("seq -f 'bee %%g\n' 9");
    expect_text(RANKED("bee", "bee\n\nbee", many, many, many),
                "1:bee|2:bee 1|2:bee 2|2:bee 3|2:bee 4|2:bee 5|"
                "3:bee 1|3:bee 2|3:bee 3|3:bee 4|3:bee 5|4:bee 1|");
}
