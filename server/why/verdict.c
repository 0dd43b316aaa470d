#include "server/why/verdict.h"

#include "server/why/previews.h"

#include <stdlib.h>
#include <string.h>

enum { SHORTEST_QUOTE = 3 };

#define TO_QUOTED 0.5F // a distance, as in slice.h

// A short text may be there by chance, unless it stands between quotes.
static bool is_in_message(const char *text, const char *message)
{
    size_t length = strlen(text);
    for (const char *at = message; length && (at = strstr(at, text)); at++)
        if (length >= SHORTEST_QUOTE ||
            (at > message && strchr("\"'", at[-1]) && at[length] == at[-1]))
            return true;
    return false;
}

static bool is_quoted(const struct graph *graph, struct flow_input input, const char *message)
{
    char *text = input.role == ROLE_OPERAND ? preview_plain(graph, input.operation) : NULL;
    bool is_there = text && graph->operations[input.operation].type > FLOW_BOOLEAN &&
                    is_in_message(text, message);
    free(text);
    return is_there;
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
            if (is_quoted(graph, inputs.items[i], message))
                ARRAY_PUSH(&subject->seeds, (struct seed){.link = link, .distance = TO_QUOTED});
        }
    }
}

// Gives the last call of a chain that has an argument which the message quotes, or 0.
static uint32_t find_quoted_call(const struct graph *graph, uint32_t call, const char *message)
{
    for (int depth = 0; call && depth < LONGEST_CALL_CHAIN; depth++) {
        struct flow_inputs inputs = flow_inputs_of(graph->flow, call);
        for (size_t i = 0; i < inputs.count; i++)
            if (is_quoted(graph, inputs.items[i], message))
                return call;
        call = subject_chained_call(graph, call);
    }
    return 0;
}

// A test may return its checks to the runner, and the goal is then past them.
static uint32_t find_returned_check(const struct graph *graph, uint32_t error, const char *message)
{
    uint32_t at_goal = 0;
    for (uint32_t at = error; at; at--) {
        uint32_t value = flow_input(graph->flow, at, ROLE_SAME);
        if (graph->operations[at].kind != FLOW_RETURN || !graph_is_users(graph, at) ||
            !graph_object(graph, at) || graph_is_users(graph, value))
            continue;
        uint32_t call = graph_users_operation(graph, value);
        uint32_t quoted = find_quoted_call(graph, call, message);
        if (quoted)
            return quoted;
        if (graph->operations[at].frame == graph->flow->goal.frame)
            at_goal = call;
    }
    return at_goal;
}

struct subject verdict_find(const struct graph *graph, const char *message)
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
    if (subject.error && !subject.operation)
        subject.operation = find_returned_check(graph, subject.error, message);
    if (!subject.operation)
        return subject;
    subject.time = flow_stretch_of(flow, subject.error)->first;
    if (subject.time < subject.operation)
        subject.time = subject.operation;
    subject_add_seed(&subject, LINK_INPUT, graph->control[subject.error], 0);
    add_quoted(&subject, graph, message);
    return subject;
}
