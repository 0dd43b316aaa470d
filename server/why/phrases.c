#include "server/why/phrases.h"

#include "base/log.h"
#include "server/why/names.h"
#include "server/why/previews.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_ARGUMENTS = 4 };

FILE *phrase_begin(struct phrase *phrase)
{
    phrase->text = open_memstream(&phrase->data, &phrase->size);
    ASSERT(phrase->text);
    return phrase->text;
}

char *phrase_end(struct phrase *phrase)
{
    fclose(phrase->text);
    return phrase->data;
}

// It frees `name`.
static void put_code(FILE *text, char *name, const char *otherwise)
{
    if (name)
        fprintf(text, "`%s`", name);
    else
        fputs(otherwise, text);
    free(name);
}

void phrase_value(FILE *text, const struct inquiry *inquiry, uint32_t operation)
{
    char *value = preview_value(&inquiry->graph, operation);
    fputs(value ?: "a value", text);
    free(value);
}

void phrase_place(FILE *text, struct inquiry *inquiry, uint32_t operation)
{
    char *place = inquiry_place(inquiry, operation);
    fputs(place, text);
    free(place);
}

void phrase_callee(FILE *text, struct inquiry *inquiry, uint32_t call)
{
    put_code(text, names_of_callee(inquiry, call), "the call");
}

void phrase_input(FILE *text, struct inquiry *inquiry, uint32_t value, uint32_t use)
{
    char *name = names_of_input(inquiry, value, use);
    if (name)
        fprintf(text, "`%s` (", name);
    phrase_value(text, inquiry, value);
    fputs(name ? ")" : "", text);
    free(name);
}

static bool is_keyed(const struct flow *flow, uint32_t object)
{
    const char *class = flow->texts + flow->objects[object].class;
    return !strchr(class, '[') &&
           (strstr(class, "Map") || strstr(class, "Set") || strstr(class, "Hashtable"));
}

void phrase_member(FILE *text, const struct inquiry *inquiry, uint32_t at)
{
    const struct flow_operation *operation = &inquiry->flow.operations[at];
    uint32_t key = flow_input(&inquiry->flow, at, ROLE_KEY);
    if (*graph_name(&inquiry->graph, at)) {
        fprintf(text, "`%s`", graph_name(&inquiry->graph, at));
    } else if (inquiry->flow.objects[operation->object].kind == OBJECT_SCOPE) {
        fputs("a variable", text);
    } else if (key && (inquiry->flow.operations[key].type != FLOW_INTEGER ||
                       is_keyed(&inquiry->flow, operation->object))) {
        fputs("the entry for ", text);
        phrase_value(text, inquiry, key);
    } else {
        fprintf(text, "element %" PRId64, (int64_t)operation->key);
    }
}

// Adds the operands with a word between each two, and gives their number.
static size_t put_operands(FILE *text, struct inquiry *inquiry, uint32_t at, const char *between)
{
    struct flow_inputs inputs = flow_inputs_of(&inquiry->flow, at);
    size_t count = 0;
    for (size_t i = 0; i < inputs.count; i++) {
        if (inputs.items[i].role != ROLE_OPERAND)
            continue;
        if (count == MOST_ARGUMENTS) {
            fprintf(text, "%smore", between);
            break;
        }
        fputs(count++ ? between : "", text);
        phrase_input(text, inquiry, inputs.items[i].operation, at);
    }
    return count;
}

static size_t count_operands(const struct flow *flow, uint32_t at)
{
    struct flow_inputs inputs = flow_inputs_of(flow, at);
    size_t count = 0;
    for (size_t i = 0; i < inputs.count; i++)
        count += inputs.items[i].role == ROLE_OPERAND;
    return count;
}

// Java keeps the literal parts of a concatenation apart from its operands.
static bool has_hidden_parts(const struct graph *graph, uint32_t at)
{
    const char *rest = graph_text(graph, at);
    if (!*rest || !text_is(graph_name(graph, at), "+"))
        return false;
    struct flow_inputs inputs = flow_inputs_of(graph->flow, at);
    for (size_t i = 0; rest && i < inputs.count; i++) {
        char *part = preview_plain(graph, inputs.items[i].operation);
        rest = part && starts_with(rest, part) ? rest + strlen(part) : NULL;
        free(part);
    }
    return !rest || *rest;
}

void phrase_computation(FILE *text, struct inquiry *inquiry, uint32_t at)
{
    const char *name = graph_name(&inquiry->graph, at);
    size_t count = count_operands(&inquiry->flow, at);
    if (count && has_hidden_parts(&inquiry->graph, at)) {
        fputs("a concatenation with ", text);
        put_operands(text, inquiry, at, " and ");
        return;
    }
    if (count == 1 && strchr(name, ' ')) {
        // The name has its other operand in it, as "== null" does.
        put_operands(text, inquiry, at, "");
        fprintf(text, " %s", name);
        return;
    }
    if (count > 1 && *name) {
        char *between = format_text(" %s ", name);
        put_operands(text, inquiry, at, between);
        free(between);
        return;
    }
    if (*name)
        fprintf(text, count ? "`%s` of " : "`%s`", name);
    put_operands(text, inquiry, at, " and ");
}

// Gives the user's call that has the operation's value as its result, or 0.
static uint32_t find_giving_call(const struct graph *graph, uint32_t at)
{
    const struct flow_operation *operation = &graph->operations[at];
    if (operation->kind != FLOW_RETURN && operation->kind != FLOW_RESULT)
        return 0;
    uint32_t called = operation->kind == FLOW_RETURN ? operation->frame : at;
    return graph_users_operation(graph, flow_input(graph->flow, called, ROLE_CALL));
}

// For a string or an enum, javac switches on a number of its own, which means nothing to a reader.
static bool is_switch(struct inquiry *inquiry, uint32_t branch)
{
    char *line = inquiry_line_text(inquiry, branch);
    bool is_found = line && strstr(line, "switch");
    free(line);
    return is_found;
}

// A `for…of` tests values of its own: whether its iterator is done, and whether it must be closed.
static const char *describe_iteration(struct inquiry *inquiry, uint32_t branch, uint32_t tested)
{
    const struct flow_operation *operation = &inquiry->flow.operations[tested];
    if (operation->type != FLOW_BOOLEAN || !names_is_iteration(inquiry, branch))
        return NULL;
    if (operation->kind == FLOW_READ && text_is(graph_name(&inquiry->graph, tested), "done"))
        return operation->value.integer ? "the loop had no more elements"
                                        : "the loop had another element";
    uint32_t source = flow_input(&inquiry->flow, tested, ROLE_SAME);
    bool is_flag = operation->kind == FLOW_ASSIGN &&
                   inquiry->flow.operations[source].kind == FLOW_CONSTANT &&
                   inquiry_line_number(inquiry, tested) == inquiry_line_number(inquiry, branch);
    return !is_flag                   ? NULL
           : operation->value.integer ? "the loop had ended"
                                      : "the loop was left early";
}

static void put_branch(FILE *text, struct inquiry *inquiry, uint32_t at)
{
    const struct flow *flow = &inquiry->flow;
    uint32_t tested = flow_input(flow, at, ROLE_OPERAND);
    if (count_operands(flow, at) != 1) {
        fputs(tested ? "the condition compared " : "the condition decided what ran", text);
        put_operands(text, inquiry, at, " with ");
        return;
    }
    if (flow->operations[tested].kind == FLOW_COMPUTE &&
        text_is(graph_name(&inquiry->graph, tested), "typeof")) {
        fputs("the condition tested the type of ", text);
        put_operands(text, inquiry, tested, "");
        return;
    }
    char *name = names_of_tested(inquiry, at);
    const char *iteration = name ? NULL : describe_iteration(inquiry, at, tested);
    if (iteration) {
        fputs(iteration, text);
        return;
    }
    if (!name && flow->operations[tested].type == FLOW_INTEGER && is_switch(inquiry, at)) {
        fputs("the switch chose a case", text);
        return;
    }
    uint32_t call = find_giving_call(&inquiry->graph, tested);
    if (flow->operations[tested].kind == FLOW_COMPUTE) {
        phrase_computation(text, inquiry, tested);
    } else if (!name && call) {
        fputs("the result of ", text);
        phrase_callee(text, inquiry, call);
    } else {
        put_code(text, name, "the tested value");
        name = NULL;
    }
    free(name);
    fputs(" was ", text);
    phrase_value(text, inquiry, tested);
}

static void put_result(FILE *text, struct inquiry *inquiry, uint32_t at)
{
    static const char *const sources[FLOW_SOURCES] = {[SOURCE_NONE] = " gave ",
                                                      [SOURCE_CLOCK] = " read the clock, and gave ",
                                                      [SOURCE_RANDOM] = " gave the random value ",
                                                      [SOURCE_OUTSIDE] =
                                                          " read outside input, and gave "};
    const struct flow_operation *operation = &inquiry->flow.operations[at];
    uint32_t call = flow_input(&inquiry->flow, at, ROLE_CALL);
    phrase_callee(text, inquiry, call);
    if (operation->object) {
        uint32_t holder = flow_input(&inquiry->flow, call, ROLE_HOLDER);
        if (graph_object(&inquiry->graph, holder) != operation->object)
            holder = flow_input(&inquiry->flow, call, ROLE_OPERAND);
        bool is_known = graph_object(&inquiry->graph, holder) == operation->object;
        fputs(" changed ", text);
        put_code(text, is_known ? names_of_input(inquiry, holder, call) : NULL, "the object");
        fputs(" in place", text);
        return;
    }
    fputs(sources[operation->source], text);
    phrase_value(text, inquiry, at);
    if (count_operands(&inquiry->flow, call)) {
        fputs(" for ", text);
        put_operands(text, inquiry, call, " and ");
    }
}

static void put_call(FILE *text, struct inquiry *inquiry, uint32_t call)
{
    const struct flow_site *site = &inquiry->flow.sites[inquiry->flow.operations[call].site];
    if (site->kind == SITE_WRITE && site->target) {
        fprintf(text, "the setter of `%s` was given ", inquiry->flow.texts + site->target);
        put_operands(text, inquiry, call, " and ");
        return;
    }
    char *name = names_of_callee(inquiry, call);
    put_code(text, name, "a function");
    fputs(count_operands(&inquiry->flow, call) ? " was called with " : " was called", text);
    put_operands(text, inquiry, call, " and ");
}

// Adds what stands before the operation's value.
static void put_lead(FILE *text, struct inquiry *inquiry, uint32_t at)
{
    const struct flow_operation *operation = &inquiry->flow.operations[at];
    const char *function = inquiry->flow.texts + flow_function_of(&inquiry->flow, at)->name;
    static const char *const leads[FLOW_KINDS] = {
        [FLOW_MAKE] = "it made ", [FLOW_THROW] = "it threw ", [FLOW_CATCH] = "it caught "};
    switch (operation->kind) {
    case FLOW_COMPUTE:
        phrase_computation(text, inquiry, at);
        fputs(" gave ", text);
        break;
    case FLOW_CONSTANT:
        fputs(names_is_spelled(inquiry, at) ? "it has the literal " : "it used ", text);
        break;
    case FLOW_ASSIGN:
        put_code(text, names_of_assigned(inquiry, at), "a variable");
        fputs(" was set to ", text);
        break;
    case FLOW_WRITE:
    case FLOW_READ:
        phrase_member(text, inquiry, at);
        fputs(operation->kind == FLOW_READ ? " was " : " was set to ", text);
        break;
    case FLOW_RETURN:
        put_code(text, *function ? copy_text(function) : NULL, "the function");
        fputs(" returned ", text);
        break;
    case FLOW_RESUME:
        fputs(operation->is_rejection ? "what it awaited failed with " : "what it awaited gave ",
              text);
        break;
    default:
        fputs(leads[operation->kind] ?: "it had ", text);
    }
}

bool phrase_is_loops_element(struct inquiry *inquiry, uint32_t at)
{
    const struct graph *graph = &inquiry->graph;
    uint32_t holder = flow_input(graph->flow, at, ROLE_HOLDER);
    return graph->operations[at].kind == FLOW_READ && text_is(graph_name(graph, at), "value") &&
           graph->operations[holder].kind == FLOW_RESULT &&
           text_is(graph_name(graph, holder), "next") && names_is_iteration(inquiry, at);
}

void phrase_operation(FILE *text, struct inquiry *inquiry, uint32_t at)
{
    const struct flow_operation *operation = &inquiry->flow.operations[at];
    if (operation->kind == FLOW_BRANCH) {
        put_branch(text, inquiry, at);
    } else if (operation->kind == FLOW_RESULT) {
        put_result(text, inquiry, at);
    } else if (phrase_is_loops_element(inquiry, at)) {
        fputs("the loop's element was ", text);
        phrase_value(text, inquiry, at);
    } else if (operation->kind == FLOW_CALL) {
        put_call(text, inquiry, at);
    } else if (operation->kind == FLOW_RETURN && operation->type == FLOW_NO_VALUE) {
        fputs("the method returned", text);
    } else if (operation->kind == FLOW_WRITE && operation->type == FLOW_NO_VALUE) {
        phrase_member(text, inquiry, at);
        fputs(" was deleted", text);
    } else {
        put_lead(text, inquiry, at);
        phrase_value(text, inquiry, at);
    }
}
