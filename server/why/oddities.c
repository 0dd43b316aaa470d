#include "server/why/oddities.h"

#include "server/why/branches.h"
#include "server/why/endings.h"
#include "server/why/names.h"

// Further from the subject than this, an odd thing is more likely to be a coincidence.
#define FURTHEST 3.0F
#define CLOSE 0.5F

enum { MOST_VISITS = 20000, MOST_CHANGES = 200, LONGEST_USE = 40 };

const char *oddity_name(enum oddity_kind kind)
{
    static const char *const names[ODDITY_KINDS] = {
        [ODDITY_LEAKED_STATE] = "leaked-state",
        [ODDITY_STALE_READ] = "stale-read",
        [ODDITY_OUT_OF_ORDER] = "out-of-order",
        [ODDITY_SWALLOWED] = "swallowed-error",
        [ODDITY_UNFINISHED] = "unfinished-call",
        [ODDITY_UNCALLED] = "uncalled-function",
        [ODDITY_SKIPPED_WRITE] = "skipped-write",
        [ODDITY_CHANGED_IN_PLACE] = "changed-in-place",
        [ODDITY_CLOCK] = "clock",
        [ODDITY_RANDOM] = "random",
        [ODDITY_OUTSIDE] = "outside-input",
    };
    return names[kind];
}

static const struct visit *visit_at(const struct inquiry *inquiry, uint32_t index)
{
    return &inquiry->slice.items[index];
}

static uint64_t task_of(const struct inquiry *inquiry, uint32_t operation)
{
    return flow_stretch_of(&inquiry->flow, operation)->task;
}

static bool is_users_change(const struct graph *graph, uint32_t at)
{
    const struct flow_operation *operation = &graph->operations[at];
    return (operation->kind == FLOW_WRITE || operation->kind == FLOW_RESULT) && operation->object &&
           graph_users_operation(graph, at);
}

// A class or a module is set up by whichever test needs it first.
static bool is_in_initializer(const struct graph *graph, uint32_t at)
{
    for (uint32_t frame = graph_frame(graph, at); frame; frame = graph_caller(graph, frame)) {
        const char *function = graph->flow->texts + flow_function_of(graph->flow, frame)->name;
        if (strstr(function, "<clinit>") ||
            graph_calls_require(graph, flow_input(graph->flow, frame, ROLE_CALL)))
            return true;
    }
    return false;
}

static bool restores_first_value(const struct graph *graph, uint32_t write)
{
    uint32_t saved = links_first_source(graph, write);
    if (graph->operations[saved].kind == FLOW_READ && graph_same_member(graph, saved, write) &&
        graph->operations[saved].object == graph->operations[write].object)
        return true;
    uint32_t first = write;
    while (graph->last_write[first])
        first = graph->last_write[first];
    return first != write && graph_same_value(graph, first, write);
}

// An object that an earlier test has made is no leak in itself: the write that kept it is.
static struct oddity find_leak(const struct inquiry *inquiry, uint32_t index)
{
    const struct graph *graph = &inquiry->graph;
    uint32_t at = visit_at(inquiry, index)->operation;
    bool is_callback =
        visit_at(inquiry, index)->link == LINK_CALLER && graph->operations[at].kind == FLOW_MAKE &&
        visit_at(inquiry, visit_at(inquiry, index)->parent)->operation >= inquiry->test_first;
    if (at >= inquiry->test_first || !(is_callback || is_users_change(graph, at)))
        return (struct oddity){0};
    const struct test *writer = inquiry_test_of(inquiry, at);
    uint32_t birth = graph->births[graph->operations[at].object];
    bool is_made_by_writer = birth && graph->operations[birth].kind != FLOW_READ &&
                             inquiry_test_of(inquiry, birth) == writer &&
                             graph->operations[birth].kind != FLOW_UNSEEN;
    if (!writer || writer == inquiry->test || is_made_by_writer)
        return (struct oddity){0};
    if (restores_first_value(graph, at) || is_in_initializer(graph, at))
        return (struct oddity){0};
    return (struct oddity){.kind = ODDITY_LEAKED_STATE,
                           .weight = visit_at(inquiry, index)->is_data ? 1.6F : 1.2F};
}

static uint32_t find_write_between(const struct inquiry *inquiry, uint32_t read, uint32_t use)
{
    const struct graph *graph = &inquiry->graph;
    struct operations changes = graph_changes(graph, graph->operations[read].object, use);
    for (size_t i = changes.count; i > 0 && changes.count - i < MOST_CHANGES; i--) {
        uint32_t write = changes.items[i - 1];
        if (write < read)
            break;
        if (graph->operations[write].kind == FLOW_WRITE && graph_same_member(graph, write, read) &&
            !graph_same_value(graph, write, read) && graph_users_operation(graph, write) &&
            task_of(inquiry, write) != task_of(inquiry, read) &&
            task_of(inquiry, write) != task_of(inquiry, use) &&
            !graph_is_under(graph, write, graph->operations[use].frame))
            return write;
    }
    return 0;
}

// A test may well keep an old value to compare it later, so only a write or a call counts as a use.
static struct oddity find_stale_read(const struct inquiry *inquiry, uint32_t index)
{
    const struct graph *graph = &inquiry->graph;
    uint32_t read = visit_at(inquiry, index)->operation;
    if (graph->operations[read].kind != FLOW_READ || !graph_users_operation(graph, read))
        return (struct oddity){0};
    uint32_t at = visit_at(inquiry, index)->parent;
    for (int count = 0; at && count < LONGEST_USE; at = visit_at(inquiry, at)->parent, count++) {
        uint32_t use = visit_at(inquiry, at)->operation;
        uint8_t kind = graph->operations[use].kind;
        if ((kind != FLOW_WRITE && kind != FLOW_CALL) || use < read)
            continue;
        uint32_t write = find_write_between(inquiry, read, use);
        bool is_written_back = graph->operations[use].object == graph->operations[read].object;
        if (write)
            return (struct oddity){
                .kind = ODDITY_STALE_READ, .other = write, .weight = is_written_back ? 2.4F : 1.3F};
        if (kind == FLOW_WRITE)
            break;
    }
    return (struct oddity){0};
}

// Gives the time at which the work that an operation is part of was begun: the entry of its
// outermost frame that is the user's, or else the making of that frame's function.
static uint32_t beginning_of(const struct inquiry *inquiry, uint32_t operation)
{
    const struct graph *graph = &inquiry->graph;
    uint32_t frame = graph_frame(graph, graph_users_operation(graph, operation));
    for (;;) {
        if (task_of(inquiry, frame) != task_of(inquiry, operation))
            return frame;
        uint32_t call = graph_users_operation(graph, flow_input(graph->flow, frame, ROLE_CALL));
        if (!call)
            return graph->births[graph_object(graph, frame)];
        frame = graph_frame(graph, call);
    }
}

static struct oddity find_overtaking(const struct inquiry *inquiry, uint32_t index)
{
    const struct graph *graph = &inquiry->graph;
    uint32_t write = visit_at(inquiry, index)->operation;
    if (write < inquiry->test_first || !is_users_change(graph, write) ||
        links_updated_read(graph, write))
        return (struct oddity){0};
    // Work that fills a slot of its own does not depend on the order. Work that appends does.
    bool appends =
        graph->operations[write].kind == FLOW_RESULT || !flow_input(graph->flow, write, ROLE_KEY);
    uint32_t site = graph->operations[graph_users_operation(graph, write)].site;
    struct operations changes =
        graph_changes(graph, graph->operations[write].object, inquiry->subject.time);
    for (size_t i = changes.count; i > 0 && changes.count - i < MOST_CHANGES; i--) {
        uint32_t other = changes.items[i - 1];
        bool is_rival = graph->operations[graph_users_operation(graph, other)].site == site &&
                        (appends ? graph->operations[other].name == graph->operations[write].name
                                 : graph_same_member(graph, other, write)) &&
                        !graph_same_value(graph, other, write) &&
                        task_of(inquiry, other) != task_of(inquiry, write) &&
                        other >= inquiry->test_first;
        uint32_t began = is_rival ? beginning_of(inquiry, write) : 0;
        uint32_t other_began = is_rival ? beginning_of(inquiry, other) : 0;
        if (began && other_began && began != other_began &&
            (began < other_began) != (write < other))
            return (struct oddity){.kind = ODDITY_OUT_OF_ORDER, .other = other, .weight = 1.6F};
    }
    return (struct oddity){0};
}

// An error that no link leads to can only have mattered by a write that it skipped. So it has not,
// if the assertion's values were computed without reading any state after it.
static bool may_have_mattered(const struct inquiry *inquiry, uint32_t error)
{
    const struct graph *graph = &inquiry->graph;
    if (!inquiry->subject.actual)
        return true;
    ARRAY_EACH (argument, &inquiry->subject.arguments)
        if (graph_object(graph, *argument))
            return true;
    for (uint32_t index = 1; index < inquiry->slice.count; index++) {
        const struct visit *visit = visit_at(inquiry, index);
        uint8_t kind = graph->operations[visit->operation].kind;
        bool may_read_state =
            kind == FLOW_READ || kind == FLOW_RESULT || kind == FLOW_RESUME || kind == FLOW_UNSEEN;
        bool is_later = visit->operation > error && visit->operation < inquiry->subject.time;
        if (index == MOST_VISITS || (!visit->is_guess && may_read_state && is_later &&
                                     !graph_is_function(graph, visit->operation)))
            return true;
    }
    return false;
}

// The step is where the error came into the frame that caught it.
static struct oddity find_swallowed(const struct inquiry *inquiry,
                                    const struct frame_endings *endings, uint32_t index)
{
    const struct visit *visit = visit_at(inquiry, index);
    if (visit->link == LINK_NEARBY &&
        inquiry->flow.operations[visit->operation].kind == FLOW_THROW &&
        visit->operation < inquiry->subject.time)
        return (struct oddity){.kind = ODDITY_SWALLOWED, .other = visit->operation, .weight = 1.3F};
    uint32_t handler = visit_at(inquiry, visit->parent)->operation;
    if (visit->link != LINK_SAME || handler < inquiry->test_first ||
        handler > inquiry->subject.time || !graph_is_users(&inquiry->graph, handler) ||
        !frame_endings_swallows(endings, handler))
        return (struct oddity){0};
    if (visit->is_guess && !may_have_mattered(inquiry, handler))
        return (struct oddity){0};
    return (struct oddity){.kind = ODDITY_SWALLOWED, .other = handler, .weight = 1.7F};
}

// Gives a near read of a member that the frame would have written if it had gone on.
static uint32_t find_early_read(const struct inquiry *inquiry, uint32_t last)
{
    const struct flow *flow = &inquiry->flow;
    uint32_t end = branches_end_of_function(flow, flow->operations[last].site);
    for (uint32_t index = 1; index < inquiry->slice.count &&
                             visit_at(inquiry, index)->distance < 1.2F && index < MOST_VISITS;
         index++) {
        const struct flow_operation *read = &flow->operations[visit_at(inquiry, index)->operation];
        if (read->kind != FLOW_READ || !read->name)
            continue;
        for (uint32_t site = flow->operations[last].site; site < end; site++)
            if (flow->sites[site].kind == SITE_WRITE && flow->sites[site].target == read->name)
                return visit_at(inquiry, index)->operation;
    }
    return 0;
}

// A function that has never run has no sites, so its text must tell what it writes.
static uint32_t find_read_of_uncalled(struct inquiry *inquiry, uint32_t making)
{
    for (uint32_t index = 1; index < inquiry->slice.count && index < MOST_CHANGES &&
                             visit_at(inquiry, index)->distance < CLOSE;
         index++) {
        uint32_t read = visit_at(inquiry, index)->operation;
        if (inquiry->flow.operations[read].kind == FLOW_READ && read > making &&
            names_is_assigned_in(inquiry, making, graph_name(&inquiry->graph, read)))
            return read;
    }
    return 0;
}

static struct oddity find_missing_write(struct inquiry *inquiry, uint32_t index)
{
    const struct visit *visit = visit_at(inquiry, index);
    if (visit->link == LINK_PENDING && graph_is_function(&inquiry->graph, visit->operation) &&
        inquiry->flow.operations[visit->operation].kind == FLOW_MAKE) {
        uint32_t read = find_read_of_uncalled(inquiry, visit->operation);
        return (struct oddity){
            .kind = read ? ODDITY_UNCALLED : ODDITY_NONE, .other = read, .weight = 1.6F};
    }
    if (visit->link == LINK_PENDING && visit->is_via && index + 1 < inquiry->slice.count) {
        uint32_t read = find_early_read(inquiry, visit[1].operation);
        return (struct oddity){
            .kind = ODDITY_UNFINISHED, .other = read, .weight = read ? 2.4F : 1.1F};
    }
    const struct visit *parent = visit_at(inquiry, visit->parent);
    const struct flow_operation *read = &inquiry->flow.operations[parent->operation];
    if (visit->link == LINK_SKIPPED && parent->is_data && read->kind == FLOW_READ &&
        visit->operation >= inquiry->test_first && parent->distance < CLOSE &&
        !branches_is_guard(&inquiry->graph, visit->operation))
        return (struct oddity){
            .kind = ODDITY_SKIPPED_WRITE, .other = parent->operation, .weight = 1.15F};
    return (struct oddity){0};
}

// It is odd if the object was an argument, and the caller has looked at it again.
static struct oddity find_change_in_place(const struct inquiry *inquiry, uint32_t index)
{
    const struct graph *graph = &inquiry->graph;
    const struct visit *visit = visit_at(inquiry, index);
    const struct flow_operation *result = &graph->operations[visit->operation];
    if (result->kind != FLOW_RESULT || !result->object || !visit->is_data ||
        !graph_is_users(graph, visit->operation))
        return (struct oddity){0};
    uint32_t call = flow_input(graph->flow, visit->operation, ROLE_CALL);
    bool is_returned =
        graph_object(graph, visit->operation) == result->object || result->type == FLOW_NO_VALUE;
    bool is_read_directly = visit->link == LINK_ORIGIN || visit->is_via;
    bool is_foreign = !graph_is_under(graph, graph->births[result->object], result->frame);
    bool is_outlived =
        !graph_is_under(graph, visit_at(inquiry, visit->parent)->operation, result->frame);
    if (!call || !is_returned || !is_read_directly || !is_foreign || !is_outlived)
        return (struct oddity){0};
    return (struct oddity){.kind = ODDITY_CHANGED_IN_PLACE, .weight = 1.2F};
}

static struct oddity find_input(const struct inquiry *inquiry, uint32_t index)
{
    static const struct oddity by_source[FLOW_SOURCES] = {
        [SOURCE_CLOCK] = {.kind = ODDITY_CLOCK, .weight = 1.4F},
        [SOURCE_RANDOM] = {.kind = ODDITY_RANDOM, .weight = 1.5F},
        [SOURCE_OUTSIDE] = {.kind = ODDITY_OUTSIDE, .weight = 1.05F},
    };
    uint32_t at = visit_at(inquiry, index)->operation;
    bool counts = at < inquiry->subject.time && graph_users_operation(&inquiry->graph, at);
    struct oddity oddity = by_source[counts ? inquiry->flow.operations[at].source : SOURCE_NONE];

    // What was read before the test began is mostly a fixture, which other tests have read too.
    if (oddity.kind == ODDITY_OUTSIDE && at < inquiry->test_first)
        oddity.weight /= 2;
    return oddity;
}

oddity_list oddities_find(struct inquiry *inquiry)
{
    oddity_list oddities = {0};
    struct frame_endings endings = frame_endings_find(&inquiry->graph, inquiry->test_first);
    for (uint32_t index = 1; index < inquiry->slice.count && index < MOST_VISITS; index++) {
        if (visit_at(inquiry, index)->distance > FURTHEST)
            break;
        if (visit_at(inquiry, index)->is_loose &&
            !graph_is_users(&inquiry->graph, visit_at(inquiry, index)->operation))
            continue;
        struct oddity found[] = {
            find_leak(inquiry, index),          find_stale_read(inquiry, index),
            find_overtaking(inquiry, index),    find_swallowed(inquiry, &endings, index),
            find_missing_write(inquiry, index), find_change_in_place(inquiry, index),
            find_input(inquiry, index),
        };
        for (size_t i = 0; i < COUNT_OF(found); i++) {
            found[i].visit = index;
            if (found[i].kind)
                ARRAY_PUSH(&oddities, found[i]);
        }
    }
    frame_endings_free(&endings);
    return oddities;
}
