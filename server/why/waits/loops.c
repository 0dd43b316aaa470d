// Explains a loop that did not end: one that computed, or one that waited a little at each turn.
#include "server/why/waits/trail.h"

#include <ctype.h>
#include <stdlib.h>

#define LOOPS " while for do "

enum { LONGEST_VALUE = 60, LEAST_TURNS = 3 };

struct loop {
    struct place place; // of its condition
    struct text_statement statement;
    size_t frame; // among the link's callers
};

// A `for` mostly ends, so a `while` further out is the likelier one.
static struct loop find_loop(struct trail *trail, const struct wait_link *link,
                             const char *keywords)
{
    for (size_t i = 0; i < (link->callers.count ?: 1); i++) {
        struct place place =
            trail_place(trail, link->callers.count ? link->callers.items[i] : link->location);
        if (!place.text)
            continue;
        struct text_statement statement =
            syntax_statement_around(place.text, text_skip(place.text, place.offset), keywords);
        if (statement.keyword.end)
            return (struct loop){.place = {.text = place.text, .offset = statement.condition.start},
                                 .statement = statement,
                                 .frame = i};
    }
    return (struct loop){0};
}

static void add_value(struct trail *trail, struct chain_step *step, const char *expression)
{
    struct value value;
    struct error ignored;
    struct evaluation evaluation = {.expression = expression, .forbids_effects = true};
    if (strstr(step->text, trail_format(trail, "; `%s` was ", expression)) ||
        !debugger_evaluate(trail->debugger, evaluation, &value, &ignored))
        return;
    if (strlen(value.text) <= LONGEST_VALUE)
        trail_extend_last(trail, trail_format(trail, "`%s` was %s", expression, value.text));
    value_free(&value);
}

// Shows the variables and the members that the condition reads, as they were at the step.
static void add_values(struct trail *trail, struct chain_step *step, struct loop loop)
{
    const struct source_text *text = loop.place.text;
    char at[POINT_SIZE];
    struct error ignored;
    point_format(step->point, at);
    if (!query_go_to(trail->request, at, &ignored))
        return;
    for (size_t start = loop.statement.condition.start; start < loop.statement.condition.end;
         start++) {
        struct text_range path = text_word_after(text, start), member = path;
        if (path.start != start || !path.end)
            continue;
        while (text->code[member.end] == '.' && text_word_after(text, member.end + 1).end) {
            member = text_word_after(text, member.end + 1);
            path.end = text_char_after(text, member.end) == '(' ? path.end : member.end;
        }
        if (!isdigit((unsigned char)text->code[start]) && text_char_before(text, start) != '.' &&
            text_char_after(text, path.end) != '(' &&
            !text_is_among(text, path, " true false null undefined "))
            add_value(trail, step, trail_quote(trail, text, path));
        start = member.end;
    }
}

static const char *describe(struct trail *trail, struct loop loop)
{
    const char *condition = trail_quote(trail, loop.place.text, loop.statement.condition);
    if (!*condition || text_is(condition, "true"))
        return "nothing broke out of it";
    if (text_is_among(loop.place.text, loop.statement.keyword, " for ") &&
        loop.place.text->code[loop.statement.condition.end] != ';')
        return trail_format(trail, "`%s` still had items", condition);
    return trail_format(trail, "`%s` stayed true", condition);
}

bool loops_explain_busy(struct trail *trail, const struct wait_link *link)
{
    struct loop loop = find_loop(trail, link, " while do ");
    struct loop innermost = find_loop(trail, link, LOOPS);
    loop = loop.place.text || link->kind != LINK_BUSY ? loop : innermost;
    if (!loop.place.text)
        return false;
    const char *text = trail_format(trail, "the loop at %s had not ended: %s",
                                    trail_where(trail, loop.place), describe(trail, loop));
    trail_add_sentence(trail, trail_format(trail, "T%s.", text + 1));

    // Searching a thread's hot loop for a line would take far longer than the loop did.
    struct chain_step *step = link->thread ? NULL : trail_add_line(trail, link, loop.place, text);
    bool is_in_frame = step || (!loop.frame && !link->call);
    step = step ?: trail_extend_last(trail, text);
    if (step && is_in_frame)
        add_values(trail, step, loop);
    trail_blame_last(trail, "endless-loop");
    trail->chain->is_guess |=
        loop.place.offset != innermost.place.offset || link->kind != LINK_BUSY;
    return true;
}

bool loops_explain_polling(struct trail *trail, const struct wait_link *link)
{
    struct loop loop = find_loop(trail, link, LOOPS);
    if (!loop.place.text || !trail_load_flow(trail))
        return false;

    // A loop without a condition is left by an `if` in its body.
    struct text_range tests = loop.statement.condition;
    const char *condition = trail_quote(trail, loop.place.text, tests);
    if (!*condition || text_is(condition, "true"))
        tests = loop.statement.body;
    tests.start = text_line(loop.place.text, text_line_of(loop.place.text, tests.start)).start;
    uint32_t last = 0, turns = 0;
    for (uint32_t number = 1; number < trail->end; number++) {
        struct place place = trail_place_of(trail, number);
        const struct flow_operation *operation = &trail->flow.operations[number];
        if (operation->kind != FLOW_BRANCH || place.text != loop.place.text ||
            place.offset < tests.start || place.offset > tests.end ||
            (link->thread && trail_task_of(trail, number) != link->task))
            continue;
        turns = operation->frame == trail->flow.operations[last].frame ? turns + 1 : 1;
        last = number;
    }
    if (turns < LEAST_TURNS)
        return false;
    struct finding finding = {.merit = FOUND_SKIP, .pattern = "endless-loop", .lead = last};
    finding.reason = trail_format(trail, "the loop at %s went round and round: %s",
                                  trail_where(trail, loop.place), describe(trail, loop));
    finding_note(&finding, last,
                 trail_format(trail, "the loop went on: %s", describe(trail, loop)));
    finding_tell(trail, finding, "ended it");
    return true;
}
