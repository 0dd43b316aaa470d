#include "server/why/subject.h"

#include "server/why/branches.h"
#include "server/why/endings.h"
#include "server/why/members.h"
#include "server/why/mocks.h"
#include "server/why/previews.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_CALL_CHAIN = 12,
    DEEPEST_LITERAL = 3,
    MOST_SURROUNDINGS = 20000,
    SHORTEST_QUOTE = 3
};

static void add_seed(struct subject *subject, enum link_kind kind, uint32_t to, float distance)
{
    if (to)
        ARRAY_PUSH(&subject->seeds,
                   (struct seed){.link = {.kind = kind, .to = to}, .distance = distance});
}

static void add_value(struct subject *subject, const struct graph *graph, uint32_t value,
                      float distance, float to_contents)
{
    add_seed(subject, LINK_SAME, value, distance);
    link_list contents = {0};
    links_add_contents(graph, value, subject->operation, &contents);
    ARRAY_EACH (link, &contents) {
        float further = link->kind == LINK_CONTENT ? to_contents : to_contents + 0.6F;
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

// Gives the call before this one in a chain such as `expect(a).not.toBe(b)`, or 0.
static uint32_t chained_call(const struct graph *graph, uint32_t call)
{
    uint32_t at = flow_input(graph->flow, call, ROLE_HOLDER);
    const struct flow_site *sites = graph->flow->sites;
    while (graph_is_users(graph, at)) {
        const struct flow_operation *operation = &graph->operations[at];
        bool is_temporary = operation->kind == FLOW_ASSIGN &&
                            sites[operation->site].line == sites[graph->operations[call].site].line;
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
    uint32_t before = depth < LONGEST_CALL_CHAIN ? chained_call(graph, call) : 0;
    if (before && !graph_calls_require(graph, before))
        find_arguments(subject, graph, before, depth + 1);

    // In `total.should.equal(5)` a getter is the first call, and its receiver is the value.
    uint32_t holder = flow_input(graph->flow, call, ROLE_HOLDER);
    if (!before && depth && holder && !graph_is_function(graph, holder) &&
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
        if (!graph_is_users(graph, at) || subject->seeds.count > MOST_SURROUNDINGS)
            continue;
        uint32_t exit =
            kind == FLOW_BRANCH ? branches_find_skipped(graph, at, SITE_EXIT, ANY_TARGET) : 0;
        if (exit)
            ARRAY_PUSH(&subject->seeds,
                       (struct seed){.link = {.kind = LINK_UNTAKEN, .to = at, .site = exit},
                                     .distance = 0.6F});
        else if (kind == FLOW_THROW && graph->operations[at].frame != graph->flow->goal.frame)
            add_seed(subject, LINK_INPUT, at, 0.3F);
        else if (kind == FLOW_BRANCH || kind == FLOW_RETURN)
            add_seed(subject, LINK_NEARBY, at, 1.5F);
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
        if (mocks_is_mock(graph, *argument))
            continue;

        // The way through the library leads to the very member that differed, so it is preferred.
        add_value(subject, graph, *argument,
                  is_spelled                     ? 1.5F
                  : *argument == subject->actual ? 0
                                                 : 0.3F,
                  thrown ? 1.2F : 0.3F);
    }
    subject->expected = literals[0] ?: literals[1];
    if (!subject->actual && subject->arguments.count > 1 &&
        subject->expected != subject->arguments.items[0])
        subject->actual = subject->arguments.items[0];
    if (thrown)
        add_seed(subject, LINK_INPUT, graph->control[thrown], 0);
    add_seed(subject, LINK_CONTROL, graph->control[subject->operation], subject->actual ? 1 : 0.1F);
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
        add_seed(subject, LINK_SAME, subject->operation, 0);
    if (is_statement)
        add_seed(subject, LINK_INPUT, control, 0);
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
        add_value(&subject, graph, subject.operation, 0, 0.2F);
    }
    return subject;
}

static bool is_in_message(const char *text, const char *message)
{
    return strlen(text) >= SHORTEST_QUOTE && strstr(message, text);
}

// The data has mostly gone through a socket, which leaves no link. But the message quotes it.
static void add_quoted(struct subject *subject, const struct graph *graph, const char *message)
{
    for (uint32_t at = subject->operation + 1; at < subject->time; at++) {
        if (graph->operations[at].kind != FLOW_CALL || !graph_is_users(graph, at))
            continue;
        struct flow_inputs inputs = flow_inputs_of(graph->flow, at);
        for (size_t i = 0; i < inputs.count; i++) {
            struct link link = {.kind = LINK_NEARBY, .to = inputs.items[i].operation, .via = at};
            char *text =
                inputs.items[i].role == ROLE_OPERAND ? preview_plain(graph, link.to) : NULL;
            if (text && graph->operations[link.to].type > FLOW_BOOLEAN &&
                is_in_message(text, message))
                ARRAY_PUSH(&subject->seeds, (struct seed){.link = link, .distance = 0.5F});
            free(text);
        }
    }
}

struct subject subject_find_verdict(const struct graph *graph, const char *message)
{
    const struct flow *flow = graph->flow;
    struct subject subject = {.kind = SUBJECT_VERDICT};
    for (uint32_t object = 1; object < flow->object_count && !subject.error; object++)
        if (graph->births[object] > flow->goal.first &&
            is_in_message(flow->texts + flow->objects[object].label, message))
            subject.error = graph->births[object];
    for (uint32_t at = flow->goal.first; at < subject.error && !subject.operation; at++)
        if (graph->operations[at].frame == flow->goal.frame &&
            graph->operations[at].kind == FLOW_CALL)
            subject.operation = at;
    if (!subject.operation)
        return subject;
    subject.time = flow_stretch_of(flow, subject.error)->first;
    if (subject.time < subject.operation)
        subject.time = subject.operation;
    add_seed(&subject, LINK_INPUT, graph->control[subject.error], 0);
    add_quoted(&subject, graph, message);
    return subject;
}

// An error in a callback rejects a promise, whose handler need not even look at it.
static bool is_lost_throw(const struct graph *graph, uint32_t at)
{
    return graph->operations[at].kind == FLOW_THROW &&
           graph->last_in_frame[graph->operations[at].frame] == at &&
           !graph_users_operation(graph,
                                  flow_input(graph->flow, graph->operations[at].frame, ROLE_CALL));
}

// A counter may have lost an update thousands of writes ago, which the slice would not come to.
static void add_lost_update(struct subject *subject, const struct graph *graph)
{
    uint32_t write = subject->actual;
    while (write && graph->operations[write].kind != FLOW_WRITE)
        write = links_same(graph, write);
    for (uint32_t read; (read = links_updated_read(graph, write));
         write = graph->last_write[read]) {
        if (graph->last_write[read] == graph->last_write[write])
            continue;
        struct link link = {.kind = LINK_INPUT, .to = read, .via = write};
        ARRAY_PUSH(&subject->seeds, (struct seed){.link = link, .distance = 0.5F});
        return;
    }
}

void subject_add_surroundings(struct subject *subject, const struct graph *graph, uint32_t first)
{
    add_lost_update(subject, graph);
    size_t most = subject->seeds.count + MOST_SURROUNDINGS;
    uint8_t *counts = allocate(graph->flow->site_count);
    struct frame_endings endings = frame_endings_find(graph, first);
    for (uint32_t at = subject->time; at >= first && at && subject->seeds.count < most; at--) {
        const struct flow_operation *operation = &graph->operations[at];
        if (!graph_is_users(graph, at))
            continue;
        uint32_t call = frame_endings_unfinished_call(&endings, at);
        if (call) {
            struct link link = {.kind = LINK_PENDING, .to = graph->last_in_frame[at], .via = call};
            ARRAY_PUSH(&subject->seeds, (struct seed){.link = link, .distance = 1.5F});
        } else if (frame_endings_is_uncalled(&endings, at) && !counts[operation->site]) {
            add_seed(subject, LINK_PENDING, at, 2);
        } else if (frame_endings_swallows(&endings, at) || is_lost_throw(graph, at)) {
            add_seed(subject, LINK_NEARBY, at, 1.8F);
        } else if (!counts[operation->site] && !graph_is_function(graph, at)) {
            add_seed(subject, LINK_NEARBY, at, operation->kind == FLOW_BRANCH ? 3.0F : 4.5F);
        }
        counts[operation->site] = 1;
    }
    frame_endings_free(&endings);
    free(counts);
}

void subject_free(struct subject *subject)
{
    ARRAY_FREE(&subject->arguments);
    ARRAY_FREE(&subject->seeds);
}
