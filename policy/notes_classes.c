/* The rules that give a note its class. The first that matches decides. */
#include <ctype.h>
#include <string.h>

#include "common/buffer.h"
#include "common/text.h"
#include "policy/notes.h"

#define PHRASES(...) ((const char *const[]){__VA_ARGS__, NULL})

const char *const memory_classes[] = {
    "not_to_do", "durable_preference", "policy_hint", "project_fact",
    "todo",      "reminder",           "observation", NULL};

enum place {
    OPENS, /* a sentence or a clause */
    ANYWHERE,
    IN_TASK, /* anywhere in an item of the kind "task" */
};

/* Phrases are whole words, spelled as note_key spells them. */
static const struct rule {
    const char *memory_class;
    enum place place;
    const char *meaning;
    const char *const *phrases; /* NULL matches every task */
} rules[] = {
    {"todo", OPENS, "marks work to do", PHRASES("todo", "fixme", "action item")},
    {"reminder", OPENS, "asks for a reminder", PHRASES("reminder", "remind", "remember to")},
    {"reminder", ANYWHERE, "asks for a reminder",
     PHRASES("remind me", "remind us", "dont forget", "do not forget", "never forget")},
    {"observation", OPENS, "reports what was seen",
     PHRASES("observation", "noticed", "observed", "saw", "dont know", "do not know", "never seen",
             "never saw")},
    {"not_to_do", OPENS, "forbids something",
     PHRASES("never", "dont", "do not", "avoid", "stop", "no more", "refrain from")},
    {"not_to_do", ANYWHERE, "forbids something",
     PHRASES("must not", "mustnt", "must never", "should not", "shouldnt", "should never",
             "not allowed", "forbidden", "prohibited", "off limits", "under no circumstances")},
    {"reminder", IN_TASK, "gives the task a time",
     PHRASES("tomorrow", "tonight", "next week", "next month", "deadline", "monday", "tuesday",
             "wednesday", "thursday", "friday", "saturday", "sunday")},
    {"todo", IN_TASK, "it was filed as a task", NULL},
    {"durable_preference", ANYWHERE, "states a preference",
     PHRASES("prefer", "prefers", "preferred", "preference", "preferably", "i like", "we like",
             "id rather", "would rather", "favour", "favor")},
    {"policy_hint", ANYWHERE, "speaks of a rule or a permission",
     PHRASES("policy", "approval", "approvals", "approve", "approved by", "sign off", "signed off",
             "must", "mandatory", "is required", "are required", "allowed", "allowlist",
             "allow list", "permission", "permitted", "be reviewed", "needs review",
             "requires review", "needs a review")},
    {"policy_hint", OPENS, "speaks of a rule or a permission",
     PHRASES("allow", "deny", "grant", "require", "only", "ask before")},
    {"durable_preference", OPENS, "says how things are to be done",
     PHRASES("always", "use", "keep", "stick to", "from now on", "going forward")},
    {"reminder", ANYWHERE, "looks ahead to a time",
     PHRASES("tomorrow", "tonight", "next week", "next month", "next quarter", "deadline", "is due",
             "expires", "follow up", "by monday", "by tuesday", "by wednesday", "by thursday",
             "by friday")},
    {"todo", OPENS, "names work to do",
     PHRASES("to do", "need to", "have to", "should", "add", "fix", "write", "remove", "delete",
             "update", "upgrade", "migrate", "refactor", "rename", "replace", "implement",
             "investigate", "clean up")},
    {"todo", ANYWHERE, "names work to do",
     PHRASES("needs to be", "need to be", "still need", "still needs", "needs fixing")},
    {"durable_preference", ANYWHERE, "says how things are to be done",
     PHRASES("should", "rather than", "instead of")},
    {"observation", ANYWHERE, "reports a passing or uncertain state",
     PHRASES("seems", "seem", "seemed", "appears", "looks like", "noticed", "maybe", "might",
             "probably", "i think", "sometimes", "occasionally", "flaky", "slow", "slower", "today",
             "yesterday", "lately", "recently", "last week", "last night", "this morning", "was",
             "were", "failed", "failing")},
    {"project_fact", ANYWHERE, "states how the project is",
     PHRASES("fact", "is", "are", "has", "have", "use", "uses", "runs", "run", "lives", "live",
             "needs", "need", "requires", "depends on", "contains", "holds", "listens", "supports",
             "targets", "builds", "deploys", "owns", "stores", "written in", "comes from")},
};

/* What may come before the words that open a clause. */
static const char *const lead_ins[] = {"please", "so", "and", "but", "also", "just",
                                       "i",      "we", "you", "*",   "#",    NULL};

static bool opens_with(const char *words, const char *phrase)
{
    return text_starts(words, phrase) && strchr(" ", words[strlen(phrase)]);
}

static const char *next_word(const char *words)
{
    words += strcspn(words, " ");
    return words + (*words == ' ');
}

static bool clause_has(const char *clause, const char *phrase, enum place place)
{
    /* "We use make" tells how things are, where "use make" asks for it. */
    if (place == OPENS && opens_with(clause, "we use"))
        return false;
    for (const char *at = clause; *at; at = next_word(at)) {
        if (opens_with(at, phrase))
            return true;
        bool leads_in = false;
        for (size_t i = 0; place == OPENS && lead_ins[i]; i++)
            leads_in |= opens_with(at, lead_ins[i]);
        if (place == OPENS && !leads_in)
            break;
    }
    return false;
}

static void split_clauses(const char *note, struct strings *clauses)
{
    const char *start = note;
    for (const char *at = note; *at; at++) {
        if (at[1] && *at != '\n' && !(strchr(".,;:!?", *at) && isspace((unsigned char)at[1])))
            continue;
        auto_free char *clause = copy_span(start, (size_t)(at + 1 - start));
        strings_adopt(clauses, note_key(clause));
        start = at + 1;
    }
}

static char *explain_match(const struct rule *rule, const struct strings *clauses)
{
    if (!rule->phrases)
        return copy_text(rule->meaning);
    for (const char *const *phrase = rule->phrases; *phrase; phrase++) {
        strings_each (clause, clauses) {
            if (clause_has(clause, *phrase, rule->place))
                return format("\"%s\" %s", *phrase, rule->meaning);
        }
    }
    return NULL;
}

const char *note_classify(const char *note, bool is_task, char **rationale)
{
    auto_strings struct strings clauses = {0};
    split_clauses(note, &clauses);
    for (const struct rule *rule = rules; rule < rules + LENGTH(rules); rule++) {
        if ((is_task || rule->place != IN_TASK) && (*rationale = explain_match(rule, &clauses)))
            return rule->memory_class;
    }
    *rationale = copy_text("no rule matches its wording");
    return "observation";
}
