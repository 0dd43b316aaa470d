#include "server/why/slice.h"

#include "server/why/branches.h"
#include "server/why/previews.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_VISITS = 300000, MOST_OFFERS = 4000000 };

static const float lengths[LINK_KINDS] = {
    [LINK_SAME] = 0.01F,   [LINK_ORIGIN] = 0.05F,  [LINK_INPUT] = 0.25F,  [LINK_KEY] = 0.4F,
    [LINK_CONTENT] = 0.4F, [LINK_HOLDER] = 0.7F,   [LINK_CONTROL] = 0.6F, [LINK_SKIPPED] = 0.6F,
    [LINK_CALLER] = 0.8F,  [LINK_HANDOVER] = 0.4F, [LINK_UNTAKEN] = 1.2F, [LINK_IDLE] = 0.6F,
    [LINK_CALLEE] = 1.5F,
};

// A way to an operation that has not been visited yet.
struct offer {
    struct link link;
    uint32_t parent;
    float distance;
};

struct search {
    const struct graph *graph;
    const struct subject *subject;
    struct slice_focus focus;
    ARRAY(struct offer) heap;
    float *nearest; // by operation: one more than the distance of its best offer, or 0
    slice visits;
};

// Of two equally near ways the later wins, which also keeps the order the same on every machine.
static bool is_nearer(const struct offer *a, const struct offer *b)
{
    return a->distance != b->distance ? a->distance < b->distance : a->link.to > b->link.to;
}

static void push(struct search *search, struct offer offer)
{
    float *nearest = &search->nearest[offer.link.to];
    if ((*nearest && *nearest <= offer.distance + 1) || search->heap.count == MOST_OFFERS)
        return;
    *nearest = offer.distance + 1;
    ARRAY_PUSH(&search->heap, offer);
    struct offer *heap = search->heap.items;
    size_t at = search->heap.count - 1;
    for (; at && is_nearer(&offer, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = offer;
}

static struct offer pop(struct search *search)
{
    struct offer *heap = search->heap.items;
    struct offer first = heap[0], last = heap[--search->heap.count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < search->heap.count; at = child) {
        child += child + 1 < search->heap.count && is_nearer(&heap[child + 1], &heap[child]);
        if (!is_nearer(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

static bool compares_equal_values(const struct graph *graph, uint32_t operation)
{
    uint32_t call = flow_input(graph->flow, operation, ROLE_CALL);
    struct flow_inputs inputs = flow_inputs_of(graph->flow, call ?: operation);
    return inputs.count >= 2 && inputs.items[inputs.count - 2].role == ROLE_OPERAND &&
           graph_same_value(graph, inputs.items[inputs.count - 2].operation,
                            inputs.items[inputs.count - 1].operation);
}

// A piece of the wrong string that the right one also has is unlikely to be at fault.
static float judge_text(const struct search *search, uint32_t to)
{
    const char *text = graph_text(search->graph, to);
    if (!*text || !strstr(graph_text(search->graph, search->subject->wrong), text))
        return 0;
    return strstr(graph_text(search->graph, search->subject->right), text) ? 0.5F : -0.2F;
}

static float judge_content(const struct search *search, uint32_t write)
{
    struct slice_focus focus = search->focus;
    if (!focus.value)
        return 0;
    char *value = preview_plain(search->graph, write);
    bool matches = value && strcmp(value, focus.value) == 0;
    free(value);
    if (!matches)
        return 1;
    return focus.member && strcmp(graph_name(search->graph, write), focus.member) == 0 ? -0.35F : 0;
}

static bool is_on_same_line(const struct graph *graph, uint32_t a, uint32_t b)
{
    const struct flow_operation *first = &graph->operations[a], *second = &graph->operations[b];
    return first->frame == second->frame &&
           graph->flow->sites[first->site].line == graph->flow->sites[second->site].line;
}

static float length_in_library(const struct search *search, uint32_t from, struct link link)
{
    bool is_in_assertion = from > search->subject->time;
    if (is_in_assertion && link.kind == LINK_INPUT && compares_equal_values(search->graph, from))
        return 2;
    if (link.kind == LINK_CONTENT)
        return is_in_assertion ? 1.5F : 0.6F;
    if (link.kind == LINK_CALLEE || (link.kind == LINK_HOLDER && !is_in_assertion))
        return lengths[link.kind];
    if (link.kind == LINK_CONTROL || link.kind == LINK_CALLER)
        return is_in_assertion ? 0.12F : 0.4F;
    return lengths[link.kind] / 4;
}

static float length_of(const struct search *search, uint32_t from, struct link link)
{
    const struct graph *graph = search->graph;
    float length = lengths[link.kind];
    if (!graph_is_users(graph, from))
        length = length_in_library(search, from, link);
    else if (link.kind == LINK_CONTROL && graph->operations[link.to].kind == FLOW_CATCH)
        length = 0.2F;
    else if (link.kind == LINK_CONTROL && branches_is_guard(graph, link.to))
        length += 0.3F;
    else if (link.kind == LINK_HOLDER && !graph->last_write[from])
        length = 0.15F; // The member came with its object, so it has gone the object's way.
    else if (is_on_same_line(graph, from, link.to))
        length /= 2;
    if (link.kind == LINK_INPUT || link.kind == LINK_CONTENT)
        length += judge_text(search, link.to);
    if (link.kind == LINK_CONTENT)
        length += judge_content(search, link.to);
    return length > lengths[LINK_SAME] ? length : lengths[LINK_SAME];
}

static uint32_t add_visit(struct search *search, struct offer offer, bool is_via)
{
    const struct visit *parent = &search->visits.items[offer.parent];
    struct visit visit = {.operation = is_via ? offer.link.via : offer.link.to,
                          .parent = offer.parent,
                          .site = offer.link.site,
                          .link = offer.link.kind,
                          .distance = offer.distance,
                          .is_via = is_via,
                          .is_guess = parent->is_guess || link_is_guess(offer.link.kind),
                          .is_data = parent->is_data && offer.link.kind <= LINK_KEY};

    bool is_from_library = !graph_is_users(search->graph, parent->operation) &&
                           parent->operation < search->subject->time;
    visit.is_loose = parent->is_loose || (is_from_library && offer.link.kind > LINK_ORIGIN);

    // An assertion's own branches are how it compares.
    if (offer.link.to > search->subject->time && !graph_is_users(search->graph, offer.link.to))
        visit.is_data = parent->is_data;
    ARRAY_PUSH(&search->visits, visit);
    return (uint32_t)search->visits.count - 1;
}

slice slice_make(const struct graph *graph, const struct subject *subject, struct slice_focus focus)
{
    struct search search = {.graph = graph,
                            .subject = subject,
                            .focus = focus,
                            .nearest = allocate(graph->flow->operation_count * sizeof(float))};
    ARRAY_PUSH(&search.visits, (struct visit){.operation = subject->operation, .is_data = true});
    ARRAY_EACH (seed, &subject->seeds) {
        float further = seed->link.kind == LINK_CONTENT ? judge_content(&search, seed->link.to) +
                                                              judge_text(&search, seed->link.to)
                                                        : 0;
        push(&search, (struct offer){
                          .link = seed->link,
                          .distance = seed->distance + further > 0 ? seed->distance + further : 0});
    }

    link_list links = {0};
    while (search.heap.count && search.visits.count < MOST_VISITS) {
        struct offer offer = pop(&search);
        if (search.nearest[offer.link.to] != offer.distance + 1)
            continue;
        if (offer.link.via)
            offer.parent = add_visit(&search, offer, true);
        uint32_t visit = add_visit(&search, offer, false);
        links.count = 0;
        links_add_all(graph, offer.link.to, &links);
        ARRAY_EACH (link, &links) {
            float distance = offer.distance + length_of(&search, offer.link.to, *link);
            push(&search, (struct offer){.link = *link, .parent = visit, .distance = distance});
        }
    }
    ARRAY_FREE(&links);
    ARRAY_FREE(&search.heap);
    free(search.nearest);
    return search.visits;
}
