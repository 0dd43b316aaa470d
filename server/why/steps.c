#include "server/why/steps.h"

#include "server/why/branches.h"
#include "server/why/names.h"
#include "server/why/phrases.h"
#include "server/why/previews.h"

#include <stdlib.h>

enum { DEEPEST_COMPUTATION = 200, MOST_OTHERS = 4 };

// A statement has an *effect*, such as a write, and perhaps a *source* of that effect's value.
struct statement {
    uint32_t effect, source;
    const struct visit *visit; // of the effect
};

static uint8_t kind_of(const struct inquiry *inquiry, uint32_t operation)
{
    return inquiry->flow.operations[operation].kind;
}

static bool is_worth_telling(struct inquiry *inquiry, uint32_t operation)
{
    uint8_t kind = kind_of(inquiry, operation);
    if (!graph_is_users(&inquiry->graph, operation))
        return false;
    if (kind != FLOW_ASSIGN)
        return kind != FLOW_PARAMETER && kind != FLOW_ENTER && kind != FLOW_UNSEEN;
    char *name = names_of_assigned(inquiry, operation);
    free(name);
    return name;
}

// Follows a value back within its line, to what computed it or read it.
static uint32_t find_source(struct inquiry *inquiry, uint32_t effect)
{
    uint32_t line = inquiry_line_number(inquiry, effect), at = effect;
    do
        at = flow_input(&inquiry->flow, at, ROLE_SAME);
    while (kind_of(inquiry, at) == FLOW_ASSIGN && inquiry_line_number(inquiry, at) == line);
    uint8_t kind = kind_of(inquiry, at);
    bool is_source = kind == FLOW_COMPUTE || kind == FLOW_RESULT || kind == FLOW_READ;
    return is_source && graph_is_users(&inquiry->graph, at) &&
                   inquiry_line_number(inquiry, at) == line
               ? at
               : 0;
}

// The effect is the operation on the line that is nearest to the subject.
static struct statement find_statement(struct inquiry *inquiry, uint32_t visit)
{
    const struct visit *visits = inquiry->slice.items;
    uint32_t first = choice_first_on_line(inquiry, visit);
    struct statement statement = {.effect = visits[visit].operation, .visit = &visits[visit]};
    if (!first)
        first = visit;
    for (uint32_t at = visit;; at = visits[at].parent) {
        bool is_handler = kind_of(inquiry, visits[at].operation) == FLOW_CATCH && at != visit;
        if ((is_worth_telling(inquiry, visits[at].operation) && !is_handler) ||
            !graph_is_users(&inquiry->graph, statement.effect))
            statement = (struct statement){.effect = visits[at].operation, .visit = &visits[at]};
        if (at == first)
            break;
    }
    if (graph_is_users(&inquiry->graph, statement.effect))
        statement.source = find_source(inquiry, statement.effect);

    // The reason that the line was chosen must not go untold.
    uint32_t chosen = visits[visit].operation;
    uint8_t kind = kind_of(inquiry, chosen);
    if (chosen != statement.effect && graph_is_users(&inquiry->graph, chosen) &&
        (kind == FLOW_RESULT || kind == FLOW_BRANCH ||
         (kind == FLOW_COMPUTE && !statement.source)) &&
        kind_of(inquiry, statement.effect) != FLOW_BRANCH)
        statement.source = chosen;
    return statement;
}

static void put_library_operation(FILE *text, struct inquiry *inquiry, uint32_t at)
{
    const struct flow_operation *operation = &inquiry->flow.operations[at];
    phrase_callee(text, inquiry, graph_users_operation(&inquiry->graph, at));
    if (operation->kind == FLOW_WRITE) {
        fputs(" set ", text);
        phrase_member(text, inquiry, at);
        fputs(" to ", text);
    } else if (operation->kind == FLOW_RETURN || operation->kind == FLOW_THROW) {
        fputs(operation->kind == FLOW_RETURN ? " gave " : " threw ", text);
    } else if (operation->kind == FLOW_RESULT && operation->object) {
        fputs(" changed the object in place", text);
        return;
    } else {
        fputs(" worked with ", text);
    }
    phrase_value(text, inquiry, at);
}

static bool is_plain_result(const struct inquiry *inquiry, struct statement statement)
{
    const struct flow_operation *source = &inquiry->flow.operations[statement.source];
    return source->kind == FLOW_RESULT && (!source->object || source->type == FLOW_STRING) &&
           !source->source && graph_same_value(&inquiry->graph, statement.source, statement.effect);
}

static void put_source(FILE *text, struct inquiry *inquiry, struct statement statement)
{
    uint8_t kind = kind_of(inquiry, statement.source);
    char *name =
        kind == FLOW_READ ? names_of_input(inquiry, statement.source, statement.source) : NULL;
    if (name) {
        fprintf(text, ", from `%s`", name);
    } else if (kind == FLOW_COMPUTE &&
               graph_same_value(&inquiry->graph, statement.source, statement.effect)) {
        fputs(", from ", text);
        phrase_computation(text, inquiry, statement.source);
    } else if (is_plain_result(inquiry, statement)) {
        name = names_of_callee(inquiry, flow_input(&inquiry->flow, statement.source, ROLE_CALL));
        if (name)
            fprintf(text, ", from `%s`", name);
    } else if (statement.source && kind != FLOW_READ) {
        fputs(", after ", text);
        phrase_operation(text, inquiry, statement.source);
    }
    free(name);
}

// A line that a branch passes by may still be reached: the next part of `a && b` may lead there, or
// a switch may fall through to it. A loop may also have run it in another round.
static void put_skipped(FILE *text, struct inquiry *inquiry, struct statement statement)
{
    uint32_t number = source_lines_find(&inquiry->lines, statement.visit->site);
    if (!number || number == inquiry_line_number(inquiry, statement.effect))
        return;
    const struct flow_operation *operations = inquiry->flow.operations;
    const struct flow_operation *branch = &operations[statement.effect];
    struct site_range arm = branches_skipped(&inquiry->graph, statement.effect);
    bool is_this_round = false, has_run = false;
    for (uint32_t at = branch->frame + 1; at <= inquiry->graph.last_in_frame[branch->frame]; at++) {
        if (operations[at].frame != branch->frame)
            continue;
        if (operations[at].site == branch->site)
            is_this_round = at == statement.effect;
        uint32_t site = operations[at].site;
        if (site < arm.first || site >= arm.end ||
            source_lines_find(&inquiry->lines, site) != number)
            continue;
        if (is_this_round)
            return;
        has_run = true;
    }
    fprintf(text, ", so line %d did not run%s", inquiry->lines.lines.items[number].line,
            has_run ? " that time" : "");
}

// A literal's members have no operations of their own, so the step names the one that was read.
static void put_literal_member(FILE *text, struct inquiry *inquiry, const struct visit *visit)
{
    uint32_t read = inquiry->slice.items[visit->parent].operation;
    if (visit->link != LINK_ORIGIN || kind_of(inquiry, read) != FLOW_READ)
        return;
    if (kind_of(inquiry, visit->operation) == FLOW_RESULT &&
        inquiry->flow.operations[visit->operation].object) {
        fputs(", after which ", text);
        phrase_operation(text, inquiry, read);
        return;
    }
    bool is_missing = inquiry->flow.operations[read].type == FLOW_UNDEFINED;
    fputs(is_missing ? ", without " : ", in which ", text);
    phrase_member(text, inquiry, read);
    if (is_missing)
        return;
    fputs(" was ", text);
    phrase_value(text, inquiry, read);
    int line = kind_of(inquiry, visit->operation) == FLOW_MAKE
                   ? names_line_of_member(inquiry, visit->operation, read)
                   : 0;
    if (line)
        fprintf(text, " (line %d)", line);
}

static void put_subject(FILE *text, struct inquiry *inquiry)
{
    const struct subject *subject = &inquiry->subject;
    if (inquiry->expression) {
        fprintf(text, "`%s` was ", inquiry->expression);
        phrase_value(text, inquiry, subject->operation);
        return;
    }
    if (subject->kind == SUBJECT_VERDICT) {
        phrase_callee(text, inquiry, subject->operation);
        fputs(" set up a check, which failed later with ", text);
        phrase_value(text, inquiry, subject->error);
        return;
    }
    bool is_setter =
        inquiry->flow.sites[inquiry->flow.operations[subject->operation].site].kind == SITE_WRITE;
    if (subject->kind != SUBJECT_CALL || !subject->arguments.count || is_setter) {
        phrase_operation(text, inquiry, subject->operation);
        return;
    }
    phrase_callee(text, inquiry, subject->operation);
    fputs(" was given ", text);
    for (size_t i = 0; i < subject->arguments.count && i < MOST_OTHERS; i++) {
        fputs(i ? " and " : "", text);
        phrase_input(text, inquiry, subject->arguments.items[i], subject->operation);
    }
    if (subject->wrong < subject->operation)
        return;
    fputs(", in which ", text);
    phrase_operation(text, inquiry, subject->wrong);
    fputs(" against ", text);
    phrase_value(text, inquiry, subject->right);
}

char *steps_describe(struct inquiry *inquiry, uint32_t visit)
{
    struct phrase phrase;
    FILE *text = phrase_begin(&phrase);
    if (!visit) {
        put_subject(text, inquiry);
        return phrase_end(&phrase);
    }
    struct statement statement = find_statement(inquiry, visit);
    if (!graph_is_users(&inquiry->graph, statement.effect)) {
        put_library_operation(text, inquiry, statement.effect);
        return phrase_end(&phrase);
    }
    phrase_operation(text, inquiry, statement.effect);
    if (phrase_is_loops_element(inquiry, statement.effect))
        return phrase_end(&phrase);
    put_source(text, inquiry, statement);
    put_skipped(text, inquiry, statement);
    put_literal_member(text, inquiry, statement.visit);
    if (statement.visit->link == LINK_PENDING && kind_of(inquiry, statement.effect) == FLOW_MAKE)
        fputs(", which had not been called", text);
    else if (statement.visit->link == LINK_PENDING)
        fputs(statement.visit->is_via ? ", and had not finished" : ", and then it waited", text);
    return phrase_end(&phrase);
}

static bool is_spelled_out(struct inquiry *inquiry, uint32_t value, uint32_t line)
{
    while (kind_of(inquiry, value) == FLOW_ASSIGN && inquiry_line_number(inquiry, value) == line)
        value = flow_input(&inquiry->flow, value, ROLE_SAME);
    return inquiry_line_number(inquiry, value) == line &&
           (kind_of(inquiry, value) == FLOW_CONSTANT || kind_of(inquiry, value) == FLOW_MAKE);
}

// Lists the inputs of a computation, and of those within it, that lead to no step.
static void add_others(struct inquiry *inquiry, const uint8_t *is_followed, uint32_t at, int depth,
                       struct chain_step *step)
{
    uint32_t line = inquiry_line_number(inquiry, at);
    if (kind_of(inquiry, at) == FLOW_RESULT)
        at = flow_input(&inquiry->flow, at, ROLE_CALL);
    struct flow_inputs inputs = flow_inputs_of(&inquiry->flow, at);
    for (size_t i = 0; i < inputs.count && depth < DEEPEST_COMPUTATION; i++) {
        uint32_t input = inputs.items[i].operation;
        if (inputs.items[i].role != ROLE_OPERAND || is_spelled_out(inquiry, input, line))
            continue;
        char *name = names_of_input(inquiry, input, at);
        uint32_t inner = kind_of(inquiry, input) == FLOW_ASSIGN
                             ? flow_input(&inquiry->flow, input, ROLE_SAME)
                             : input;
        if (name && !is_followed[input] && step->others.count < MOST_OTHERS) {
            ARRAY_PUSH(&step->others,
                       (struct chain_other){.expression = name,
                                            .value = preview_value(&inquiry->graph, input)});
            continue;
        }
        if (!name && kind_of(inquiry, inner) == FLOW_COMPUTE &&
            inquiry_line_number(inquiry, inner) == line)
            add_others(inquiry, is_followed, inner, depth + 1, step);
        free(name);
    }
}

// An operation counts as followed if a step on another line lies behind it.
static uint8_t *find_followed(struct inquiry *inquiry, const pick_list *picks)
{
    uint8_t *is_followed = allocate(inquiry->flow.operation_count);
    ARRAY_EACH (pick, picks) {
        for (uint32_t at = choice_first_on_line(inquiry, pick->visit); at;
             at = inquiry->slice.items[at].parent)
            is_followed[inquiry->slice.items[at].operation] = true;
    }
    return is_followed;
}

static bool add_step(struct inquiry *inquiry, const uint8_t *is_followed, struct pick pick,
                     struct chain *chain, struct error *error)
{
    struct target *target = debugger_target(inquiry->debugger);
    struct statement statement = {.effect = inquiry->subject.operation};
    if (pick.visit)
        statement = find_statement(inquiry, pick.visit);
    uint32_t shown = graph_users_operation(&inquiry->graph, statement.effect);
    struct point point = inquiry->goal;
    if ((pick.visit || inquiry->subject.kind == SUBJECT_VERDICT) &&
        !target->runtime->queries->flow_point(target, &inquiry->flow, shown, &point, error))
        return false;

    struct source_line line = inquiry_line(inquiry, shown);
    uint32_t valued = pick.visit ? statement.effect : inquiry->subject.actual ?: statement.effect;
    struct chain_step step = {.point = point,
                              .attempt = flow_stretch_of(&inquiry->flow, shown)->attempt,
                              .url = copy_text(line.url),
                              .line = line.line,
                              .source = inquiry_line_text(inquiry, shown),
                              .text = steps_describe(inquiry, pick.visit),
                              .value = preview_value(&inquiry->graph, valued),
                              .is_aside = pick.is_aside,
                              .is_guess = pick.is_guess};
    if (pick.visit && shown == statement.effect && kind_of(inquiry, shown) != FLOW_CALL)
        add_others(inquiry, is_followed, statement.source ?: shown, 0, &step);
    ARRAY_PUSH(&chain->steps, step);
    return true;
}

static bool is_on_line_of(struct inquiry *inquiry, const struct chain_step *step)
{
    struct source_line line = inquiry_line(inquiry, inquiry->subject.operation);
    return step->point.process == inquiry->goal.process && step->line == line.line &&
           text_is(step->url, line.url);
}

bool steps_add(struct inquiry *inquiry, pick_list *picks, size_t explains, struct chain *chain,
               struct error *error)
{
    uint8_t *is_followed = find_followed(inquiry, picks);
    bool is_added = true;
    ARRAY_EACH (pick, picks) {
        pick->number = explains;
        if (pick == picks->items && explains &&
            is_on_line_of(inquiry, &chain->steps.items[explains - 1]))
            continue;
        is_added = add_step(inquiry, is_followed, *pick, chain, error);
        if (!is_added)
            break;
        pick->number = chain->steps.count;
        chain->steps.items[pick->number - 1].explains =
            pick == picks->items ? explains : picks->items[pick->explains].number;
    }
    free(is_followed);
    return is_added;
}
