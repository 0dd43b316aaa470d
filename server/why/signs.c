#include "server/why/signs.h"

#include "base/text.h"
#include "server/why/branches.h"

#include <ctype.h>
#include <math.h>

// These were fitted to planted bugs, as docs/architecture.md says under "Why".
static const float weights[SIGNS] = {
    [SIGN_ARITHMETIC] = 1.3F,     [SIGN_JOINS_TEXT] = 0.8F,     [SIGN_COMPARES] = 1.2F,
    [SIGN_BRANCHES] = 0.65F,      [SIGN_BUILT_IN] = 0.8F,       [SIGN_NUMBER] = 1.05F,
    [SIGN_LITERAL] = 0.75F,       [SIGN_MAKES] = 0.5F,          [SIGN_ARGUMENT] = 0.65F,
    [SIGN_CALLS] = 0.65F,         [SIGN_WRITES] = 0.55F,        [SIGN_READS] = 0.65F,
    [SIGN_COPIES] = 0.65F,        [SIGN_IN_LIBRARY] = 0.8F,     [SIGN_TRIVIAL] = 0.1F,
    [SIGN_LOOP] = 0.9F,           [SIGN_GUARD] = 0.85F,         [SIGN_PRESENCE] = 0.65F,
    [SIGN_UNREACHED_ARM] = 1.35F, [SIGN_THROWING_ARM] = 0.4F,   [SIGN_GUESS] = 0.95F,
    [SIGN_LOOSE] = 0.2F,          [SIGN_CHANGES_OBJECT] = 1.4F, [SIGN_FIRST_NAN] = 3.0F,
    [SIGN_PASSES_NAN] = 0.4F,     [SIGN_ERROR_CLASS] = 0.3F,    [SIGN_REPEATED] = 0.75F,
    [SIGN_COMMON] = 0.6F,         [SIGN_TEST_FILE] = 0.2F,      [SIGN_TEST_BODY] = 0.6F,
};

float signs_weigh(sign_set signs)
{
    float weight = 1;
    for (int sign = 0; sign < SIGNS; sign++)
        weight *= signs >> sign & 1 ? weights[sign] : 1;
    return weight;
}

static bool passes_on_nan(const struct graph *graph, uint32_t at)
{
    struct flow_inputs inputs = flow_inputs_of(graph->flow, at);
    for (size_t i = 0; i < inputs.count; i++) {
        const struct flow_operation *input = &graph->operations[inputs.items[i].operation];
        if (input->type == FLOW_UNDEFINED ? graph->operations[at].type != FLOW_BOOLEAN
                                          : input->type == FLOW_FLOAT && isnan(input->value.real))
            return true;
    }
    return false;
}

// An error's constructor only words what has gone wrong elsewhere.
static bool is_in_error_class(const struct graph *graph, uint32_t at)
{
    const char *name = graph->flow->texts + flow_function_of(graph->flow, at)->name;
    return isupper((unsigned char)*name) && (strstr(name, "Error") || strstr(name, "Exception"));
}

static bool is_trivial(const struct graph *graph, uint32_t at)
{
    const struct flow_operation *operation = &graph->operations[at];
    uint32_t call = operation->kind == FLOW_RESULT ? flow_input(graph->flow, at, ROLE_CALL) : at;
    if (graph_calls_require(graph, graph_users_operation(graph, call)))
        return true;
    bool is_new_this = operation->kind == FLOW_MAKE && at == operation->frame + 1 &&
                       operation->site == graph->operations[operation->frame].site;
    return graph_is_users(graph, at) &&
           (is_new_this || (graph_is_function(graph, at) && operation->kind != FLOW_CALL));
}

static sign_set sign_of_kind(const struct graph *graph, const struct visit *visit)
{
    static const sign_set by_kind[FLOW_KINDS] = {
        [FLOW_BRANCH] = SIGN(BRANCHES), [FLOW_RESULT] = SIGN(BUILT_IN), [FLOW_MAKE] = SIGN(MAKES),
        [FLOW_WRITE] = SIGN(WRITES),    [FLOW_READ] = SIGN(READS),      [FLOW_THROW] = SIGN(COPIES),
        [FLOW_ASSIGN] = SIGN(COPIES),   [FLOW_RETURN] = SIGN(COPIES),   [FLOW_CATCH] = SIGN(COPIES),
        [FLOW_RESUME] = SIGN(COPIES),
    };
    const struct flow_operation *operation = &graph->operations[visit->operation];
    bool is_number = operation->type == FLOW_INTEGER || operation->type == FLOW_FLOAT;
    if (is_trivial(graph, visit->operation))
        return SIGN(TRIVIAL);
    if (!graph_is_users(graph, visit->operation))
        return SIGN(IN_LIBRARY);
    switch (operation->kind) {
    case FLOW_COMPUTE:
        return is_number                         ? SIGN(ARITHMETIC)
               : operation->type == FLOW_BOOLEAN ? SIGN(COMPARES)
                                                 : SIGN(JOINS_TEXT);
    case FLOW_CONSTANT: // The compiler adds `undefined`, as for a function that returns nothing.
        return is_number ? SIGN(NUMBER) : operation->type == FLOW_UNDEFINED ? 0 : SIGN(LITERAL);
    case FLOW_CALL:
        return visit->link == LINK_HANDOVER ? SIGN(BUILT_IN)
               : visit->is_via              ? SIGN(ARGUMENT)
                                            : SIGN(CALLS);
    case FLOW_RETURN:
        return operation->type == FLOW_NO_VALUE ||
                       (operation->type == FLOW_UNDEFINED && visit->link == LINK_NEARBY)
                   ? 0
                   : SIGN(COPIES);
    default:
        return by_kind[operation->kind];
    }
}

sign_set signs_of_visit(const struct graph *graph, const struct visit *visit)
{
    uint32_t at = visit->operation;
    const struct flow_operation *operation = &graph->operations[at];
    sign_set signs = sign_of_kind(graph, visit);
    if (!signs)
        return 0;
    bool computes = operation->kind == FLOW_COMPUTE || operation->kind == FLOW_RESULT;
    uint32_t use = flow_input(graph->flow, at, ROLE_CALL) ?: at;
    bool is_nan = operation->type == FLOW_FLOAT && isnan(operation->value.real);
    if (computes && (is_nan || operation->kind == FLOW_COMPUTE) && passes_on_nan(graph, use))
        signs |= SIGN(PASSES_NAN);
    else if (computes && is_nan)
        signs |= SIGN(FIRST_NAN);
    signs |= operation->kind == FLOW_RESULT && operation->object ? SIGN(CHANGES_OBJECT) : 0;
    signs |= visit->is_guess ? SIGN(GUESS) : 0;

    signs |= visit->is_loose && !graph_is_users(graph, at) ? SIGN(LOOSE) : 0;
    return signs | (is_in_error_class(graph, at) ? SIGN(ERROR_CLASS) : 0);
}

static bool asks_for_presence(const struct graph *graph, uint32_t branch)
{
    uint32_t tested = flow_input(graph->flow, branch, ROLE_OPERAND);
    if (graph->operations[tested].kind != FLOW_COMPUTE)
        return graph->operations[tested].type != FLOW_BOOLEAN;
    struct flow_inputs inputs = flow_inputs_of(graph->flow, tested);
    for (size_t i = 0; i < inputs.count; i++) {
        const struct flow_operation *input = &graph->operations[inputs.items[i].operation];
        if (input->type == FLOW_UNDEFINED || input->type == FLOW_NULL ||
            (inputs.count == 1 && input->type != FLOW_BOOLEAN))
            return true;
    }
    return false;
}

sign_set signs_of_condition(const struct graph *graph, uint32_t branch)
{
    if (branches_is_loop(graph, branch))
        return SIGN(LOOP);
    sign_set signs = branches_is_guard(graph, branch) ? SIGN(GUARD) : 0;
    return signs | (asks_for_presence(graph, branch) ? SIGN(PRESENCE) : 0);
}
