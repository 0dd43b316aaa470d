#include "server/why/subject.h"

#include "server/why/branches.h"
#include "server/why/members.h"

enum { DEEPEST_LITERAL = 3, MOST_CALLBACK_SEEDS = 20000 };

// These are distances, as in slice.h. The program's own value is at 0.
#define TO_SPELLED_ARGUMENT 1.5F
#define TO_OTHER_ARGUMENT 0.3F
#define TO_CONTENTS_OF_ARGUMENT 0.3F
#define TO_CONTENTS_OF_VALUE 0.2F
#define TO_OMISSION 0.6F // beyond the contents
#define TO_SKIPPED_EXIT 0.6F
#define TO_CALLBACKS_THROW 0.3F
#define TO_CALLBACKS_REST 1.5F
#define TO_CONDITION 1.0F
#define TO_ONLY_CONDITION 0.1F // of an assertion that has no value to judge, such as `fail`

// The way through a library leads to the very member that differed, so it is preferred to this.
#define TO_CONTENTS_PAST_LIBRARY 1.2F

void subject_add_seed(struct subject *subject, enum link_kind kind, uint32_t to, float distance)
{
    if (to)
        ARRAY_PUSH(&subject->seeds,
                   (struct seed){.link = {.kind = kind, .to = to}, .distance = distance});
}

static void add_value(struct subject *subject, const struct graph *graph, uint32_t value,
                      float distance, float to_contents)
{
    subject_add_seed(subject, LINK_SAME, value, distance);
    link_list contents = {0};
    links_add_contents(graph, value, subject->operation, &contents);
    ARRAY_EACH (link, &contents) {
        float further = link->kind == LINK_CONTENT ? to_contents : to_contents + TO_OMISSION;
        ARRAY_PUSH(&subject->seeds, (struct seed){.link = *link, .distance = distance + further});
    }
    ARRAY_FREE(&contents);
}

// Says whether the test has spelled the value out, or taken it from a table that it has.
static bool is_literal(const struct graph *graph, uint32_t at, int32_t script, int depth)
{
    for (;;) {
        const struct flow_operation *operation = &graph->operations[at];
        if (graph_is_users(graph, at) && flow_function_of(graph->flow, at)->script != script)
            return false;
        if (operation->kind == FLOW_RETURN && graph_is_users(graph, at))
            return false;
        uint32_t source = links_same(graph, at);
        if (!source && operation->kind == FLOW_READ)
            source = members_find_source(graph, at).whole;
        if (!source)
            break;
        depth = operation->kind == FLOW_WRITE ? DEEPEST_LITERAL : depth;
        at = source;
    }
    uint8_t kind = graph->operations[at].kind;
    if (kind == FLOW_CONSTANT || kind == FLOW_MAKE)
        return graph_is_users(graph, at);
    if ((kind != FLOW_RESULT && kind != FLOW_COMPUTE) || depth == DEEPEST_LITERAL)
        return false;
    struct flow_inputs inputs =
        flow_inputs_of(graph->flow, flow_input(graph->flow, at, ROLE_CALL) ?: at);
    size_t literals = 0;
    for (size_t i = 0; i < inputs.count; i++) {
        if (inputs.items[i].role != ROLE_OPERAND)
            continue;
        if (!is_literal(graph, inputs.items[i].operation, script, depth + 1))
            return false;
        literals++;
    }
    return literals > 0;
}

uint32_t subject_chained_call(const struct graph *graph, uint32_t call)
{
    uint32_t at = flow_input(graph->flow, call, ROLE_HOLDER);
    const struct flow_site *sites = graph->flow->sites;

    // In a chain of several lines the temporaries are on the first, as the callee's is.
    uint32_t callee = flow_input(graph->flow, call, ROLE_CALLEE);
    uint32_t first = graph->operations[callee].kind == FLOW_ASSIGN ? callee : call;
    while (graph_is_users(graph, at)) {
        const struct flow_operation *operation = &graph->operations[at];
        int32_t line = sites[operation->site].line;
        bool is_temporary =
            operation->kind == FLOW_ASSIGN && (line == sites[graph->operations[call].site].line ||
                                               line == sites[graph->operations[first].site].line);
        if (operation->kind != FLOW_READ && !is_temporary)
            break;
        at = flow_input(graph->flow, at, is_temporary ? ROLE_SAME : ROLE_HOLDER);
    }
    if (graph->operations[at].kind == FLOW_RESULT && graph_is_users(graph, at))
        return flow_input(graph->flow, at, ROLE_CALL);
    if (graph_is_users(graph, at))
        return 0;
    at = graph_users_operation(graph, at);
    return graph->operations[at].frame == graph->operations[call].frame ? at : 0;
}

// The runtime has added it on the way, so it is not in the source.
static bool is_bound_argument(const struct graph *graph, uint32_t argument, uint32_t call)
{
    return graph->operations[argument].kind == FLOW_UNSEEN &&
           graph->operations[argument].site == graph->operations[call].site &&
           graph_is_function(graph, argument);
}

static void find_arguments(struct subject *subject, const struct graph *graph, uint32_t call,
                           int depth)
{
    uint32_t before = depth < LONGEST_CALL_CHAIN ? subject_chained_call(graph, call) : 0;
    if (before && !graph_calls_require(graph, before))
        find_arguments(subject, graph, before, depth + 1);

    // In `total.should.equal(5)` a getter is the first call, and its receiver is the value. That
    // is not so for a method of the runtime's, as in `socket.getOutputStream().write(data)`.
    uint32_t holder = flow_input(graph->flow, call, ROLE_HOLDER);
    if (!before && depth && holder && !*graph_name(graph, call) &&
        !graph_is_function(graph, holder) &&
        graph_is_users(graph, links_first_source(graph, holder)) &&
        !flow_input(graph->flow, call, ROLE_OPERAND))
        ARRAY_PUSH(&subject->arguments, holder);
    struct flow_inputs inputs = flow_inputs_of(graph->flow, call);
    for (size_t i = 0; i < inputs.count; i++)
        if (inputs.items[i].role == ROLE_OPERAND &&
            !is_bound_argument(graph, inputs.items[i].operation, call))
            ARRAY_PUSH(&subject->arguments, inputs.items[i].operation);
}

static bool take_difference(struct subject *subject, const struct graph *graph, uint32_t wrong,
                            uint32_t right)
{
    uint8_t type = graph->operations[right].type;
    if (!wrong || type == FLOW_NO_VALUE || type == FLOW_OBJECT ||
        graph_same_value(graph, wrong, right))
        return false;
    subject->wrong = wrong;
    subject->right = right;
    return true;
}

// Gives the library's read of a member from which an operand has its value, or 0.
static uint32_t find_member_read(const struct graph *graph, uint32_t at)
{
    while (at && graph->operations[at].kind != FLOW_READ)
        at = flow_input(graph->flow, at, ROLE_SAME);
    return at;
}

// An assertion also reads objects of its own, as it puts its message together.
static bool reads_argument(const struct subject *subject, const struct graph *graph, uint32_t read)
{
    if (read < subject->operation || !graph->operations[read].object)
        return false;
    struct member_source source = members_find_source(graph, read);
    uint32_t origin = source.write ?: source.whole;
    return origin && origin < subject->operation && graph_is_users(graph, origin);
}

// A deep comparison stops at the first members that differ.
static void find_difference(struct subject *subject, const struct graph *graph, int32_t script)
{
    if (take_difference(subject, graph, subject->actual, subject->expected))
        return;
    for (uint32_t at = subject->operation + 1; at < graph->flow->operation_count; at++) {
        struct flow_inputs inputs = flow_inputs_of(graph->flow, at);
        if (inputs.count < 2 || inputs.items[inputs.count - 2].role != ROLE_OPERAND)
            continue;
        uint32_t pair[] = {find_member_read(graph, inputs.items[inputs.count - 2].operation),
                           find_member_read(graph, inputs.items[inputs.count - 1].operation)};
        if (!reads_argument(subject, graph, pair[0]) || !reads_argument(subject, graph, pair[1]) ||
            !graph_same_member(graph, pair[0], pair[1]))
            continue;
        bool is_second_right = is_literal(graph, pair[1], script, 0);
        if (take_difference(subject, graph, pair[!is_second_right], pair[is_second_right]))
            return;
    }
}

// An assertion such as `throws` runs the user's code itself, and judges how that ends.
static void add_callbacks(struct subject *subject, const struct graph *graph)
{
    for (uint32_t at = subject->operation + 1; at < graph->flow->operation_count; at++) {
        uint8_t kind = graph->operations[at].kind;
        if (!graph_is_users(graph, at) || subject->seeds.count > MOST_CALLBACK_SEEDS)
            continue;
        uint32_t exit =
            kind == FLOW_BRANCH ? branches_find_skipped(graph, at, SITE_EXIT, ANY_TARGET) : 0;
        if (exit)
            ARRAY_PUSH(&subject->seeds,
                       (struct seed){.link = {.kind = LINK_UNTAKEN, .to = at, .site = exit},
                                     .distance = TO_SKIPPED_EXIT});
        else if (kind == FLOW_THROW && graph->operations[at].frame != graph->flow->goal.frame)
            subject_add_seed(subject, LINK_INPUT, at, TO_CALLBACKS_THROW);
        else if (kind == FLOW_BRANCH || kind == FLOW_RETURN)
            subject_add_seed(subject, LINK_NEARBY, at, TO_CALLBACKS_REST);
    }
}

// Gives the library's own throw that ended the call, or 0.
static uint32_t find_library_throw(const struct graph *graph, uint32_t call)
{
    // Libraries throw an error again as it passes through them, and catch those of their own.
    uint32_t last = graph->flow->operation_count - 1;
    while (last > call && graph->operations[last].kind != FLOW_THROW)
        last--;
    for (uint32_t at = call + 1; at <= last; at++)
        if (graph->operations[at].kind == FLOW_THROW && !graph_is_users(graph, at) &&
            graph_same_value(graph, at, last))
            return at;
    return 0;
}

static void take_call(struct subject *subject, const struct graph *graph)
{
    int32_t script = flow_function_of(graph->flow, subject->operation)->script;
    uint32_t thrown = find_library_throw(graph, subject->operation);
    subject->kind = SUBJECT_CALL;
    subject->error = thrown;
    find_arguments(subject, graph, subject->operation, 0);
    uint32_t mock = graph_verified_mock(graph, subject->operation);
    uint32_t literals[2] = {0};
    ARRAY_EACH (argument, &subject->arguments) {
        bool is_changed =
            graph_changes(graph, graph_object(graph, *argument), subject->operation).count &&
            graph->operations[*argument].kind != FLOW_MAKE &&
            graph->operations[*argument].kind != FLOW_RESULT;
        bool is_spelled = is_literal(graph, *argument, script, 0) && !is_changed;
        if (is_spelled && (!literals[0] || !subject->actual))
            literals[0] = *argument;
        else if (!is_spelled && !subject->actual && !graph_is_function(graph, *argument))
            subject->actual = *argument;
        else if (!literals[1])
            literals[1] = *argument;

        // A mock only keeps count, so what it is and where it was made explain nothing.
        if (mock && graph_object(graph, *argument) == mock)
            continue;
        float distance = *argument == subject->actual ? 0 : TO_OTHER_ARGUMENT;
        add_value(subject, graph, *argument, is_spelled ? TO_SPELLED_ARGUMENT : distance,
                  thrown ? TO_CONTENTS_PAST_LIBRARY : TO_CONTENTS_OF_ARGUMENT);
    }
    subject->expected = literals[0] ?: literals[1];
    if (!subject->actual && subject->arguments.count > 1 &&
        subject->expected != subject->arguments.items[0])
        subject->actual = subject->arguments.items[0];
    if (thrown)
        subject_add_seed(subject, LINK_INPUT, graph->control[thrown], 0);
    subject_add_seed(subject, LINK_CONTROL, graph->control[subject->operation],
                     subject->actual ? TO_CONDITION : TO_ONLY_CONDITION);
    add_callbacks(subject, graph);
    find_difference(subject, graph, script);
}

// A handler that throws in any case only wraps what it has caught, so its own message is no lead.
static void take_throw(struct subject *subject, const struct graph *graph)
{
    uint32_t control = graph->control[subject->operation];
    bool is_statement = flow_input(graph->flow, subject->operation, ROLE_SAME);
    subject->kind = SUBJECT_THROW;
    if (!is_statement || graph->operations[control].kind != FLOW_CATCH)
        subject_add_seed(subject, LINK_SAME, subject->operation, 0);
    if (is_statement)
        subject_add_seed(subject, LINK_INPUT, control, 0);
}

// Gives the last thing that the goal's statement did, other than take a call's result.
static uint32_t last_of_statement(const struct graph *graph)
{
    struct flow_goal goal = graph->flow->goal;
    uint32_t last = graph->last_in_frame[goal.frame];
    for (uint32_t at = last; at >= goal.first && at > goal.frame; at--) {
        uint8_t kind = graph->operations[at].kind;
        bool is_effect =
            kind == FLOW_CALL || kind == FLOW_THROW || kind == FLOW_WRITE || kind == FLOW_BRANCH;
        if (graph->operations[at].frame == goal.frame && is_effect)
            return flow_input(graph->flow, at, ROLE_CALL) ?: at;
    }
    return last;
}

struct subject subject_find(const struct graph *graph)
{
    uint32_t last = last_of_statement(graph);
    struct subject subject = {.operation =
                                  graph->flow->goal.value ?: graph_users_operation(graph, last)};
    uint8_t kind = graph->operations[subject.operation].kind;
    subject.time = subject.operation;
    if (!subject.operation)
        return subject;
    if (kind == FLOW_CALL) {
        take_call(&subject, graph);
    } else if (kind == FLOW_THROW) {
        take_throw(&subject, graph);
    } else {
        subject.actual = subject.operation;
        add_value(&subject, graph, subject.operation, 0, TO_CONTENTS_OF_VALUE);
    }
    return subject;
}

void subject_free(struct subject *subject)
{
    ARRAY_FREE(&subject->arguments);
    ARRAY_FREE(&subject->seeds);
}
