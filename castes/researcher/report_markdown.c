/* The report in Markdown. */
#include "castes/researcher/report.h"

#include "castes/markdown.h"

const struct markup markdown_markup = {
    .elements =
        {
            [ELEMENT_DOCUMENT] = {"", ""},
            [ELEMENT_TITLE] = {"# ", "\n"},
            [ELEMENT_HEADING] = {"\n## ", "\n"},
            [ELEMENT_PARAGRAPH] = {"\n", "\n"},
            [ELEMENT_QUOTATION] = {"\n> ", "\n"},
            [ELEMENT_LIST] = {"\n", ""},
            [ELEMENT_ITEM] = {"- ", "\n"},
            [ELEMENT_STRONG] = {"**", "**"},
            [ELEMENT_CODE] = {"`", "`"},
        },
    .add_text = markdown_add_text,
    .add_code = buffer_add_text,
};
