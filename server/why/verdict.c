#include "server/why/verdict.h"

#include "server/why/previews.h"

#include <stdlib.h>
#include <string.h>

enum { SHORTEST_QUOTE = 3 };

#define TO_QUOTED 0.5F // a distance, as in slice.h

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
                ARRAY_PUSH(&subject->seeds, (struct seed){.link = link, .distance = TO_QUOTED});
            free(text);
        }
    }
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
    if (!subject.operation)
        return subject;
    subject.time = flow_stretch_of(flow, subject.error)->first;
    if (subject.time < subject.operation)
        subject.time = subject.operation;
    subject_add_seed(&subject, LINK_INPUT, graph->control[subject.error], 0);
    add_quoted(&subject, graph, message);
    return subject;
}
