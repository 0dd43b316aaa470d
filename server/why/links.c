#include "server/why/links.h"

#include "server/why/branches.h"
#include "server/why/members.h"

#include <string.h>

enum { LONGEST_FRAME = 2000 }; // the operations that are searched for an object

// These bound the links of one operation.
enum { MOST_CONTENTS = 300, DEEPEST_CONTENT = 4, MOST_BRANCHES = 40, MOST_CALLBACKS = 100 };

static void add(link_list *links, enum link_kind kind, uint32_t to)
{
    if (to)
        ARRAY_PUSH(links, (struct link){.kind = kind, .to = to});
}

static bool is_one_of(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

// Adds the frame's branches between two times that skipped a call or a write.
static void add_untaken(const struct graph *graph, uint32_t operation, uint32_t time,
                        link_list *links)
{
    uint32_t frame = graph_frame(graph, graph_users_operation(graph, operation));
    uint32_t branch = graph->last_branch[graph->last_in_frame[frame]];
    for (int count = 0; branch && count < MOST_BRANCHES; count++) {
        uint32_t site = branches_find_skipped(graph, branch, SITE_WRITE, ANY_TARGET)
                            ?: branches_find_skipped(graph, branch, SITE_CALL, ANY_TARGET);
        if (site && branch < time)
            ARRAY_PUSH(links, (struct link){.kind = LINK_UNTAKEN, .to = branch, .site = site});
        branch = graph->last_branch[branch];
    }
}

// A call that gives nothing back is made for its effect, and one that deletes gives false if it had
// none. Either may have been meant to change what was then read.
static void add_idle_calls(const struct graph *graph, uint32_t object, uint32_t since,
                           uint32_t time, link_list *links)
{
    struct operations calls = graph_calls_on(graph, object, time);
    for (size_t i = calls.count;
         i > 0 && calls.count - i < MOST_BRANCHES && calls.items[i - 1] > since; i--) {
        uint32_t at = calls.items[i - 1];
        const struct flow_operation *result = &graph->operations[at];
        const char *name = graph_name(graph, flow_input(graph->flow, at, ROLE_CALL));
        bool is_removal = strstr(name, "delete") || strstr(name, "remove");
        if (graph_is_users(graph, at) &&
            (is_removal || (result->type == FLOW_NO_VALUE && !result->object)))
            add(links, LINK_IDLE, at);
    }
}

// The code that made an object, or last changed it, is the likeliest to have left something out.
static void add_omissions(const struct graph *graph, uint32_t object, uint32_t time,
                          link_list *links)
{
    struct operations changes = graph_changes(graph, object, time);
    add_idle_calls(graph, object, 0, time, links);
    add_untaken(graph, graph->births[object], time, links);
    if (changes.count)
        add_untaken(graph, changes.items[changes.count - 1], time, links);
}

static void add_contents(const struct graph *graph, uint32_t object, uint32_t time, int depth,
                         size_t most, link_list *links)
{
    if (!object || graph->flow->objects[object].kind != OBJECT_PLAIN)
        return;
    struct operations changes = graph_changes(graph, object, time);
    size_t first = links->count;
    for (size_t i = changes.count; i > 0 && links->count < most; i--)
        add(links, LINK_CONTENT, changes.items[i - 1]);
    for (size_t i = first, end = links->count; i < end && depth < DEEPEST_CONTENT; i++) {
        uint32_t member = graph_object(graph, links->items[i].to);
        if (member != object && links->count < most)
            add_contents(graph, member, time, depth + 1, most, links);
    }
}

void links_add_contents(const struct graph *graph, uint32_t operation, uint32_t time,
                        link_list *links)
{
    uint32_t object = graph_object(graph, operation);
    add_contents(graph, object, time, 0, links->count + MOST_CONTENTS, links);
    if (object && graph->flow->objects[object].kind == OBJECT_PLAIN)
        add_omissions(graph, object, time, links);
}

// A skipped write is known only by its member's name. It can have been meant for the object if its
// frame has had that in hand. A shared variable is in reach of its own script.
static bool may_reach(const struct graph *graph, uint32_t branch, uint32_t read)
{
    uint32_t object = graph->operations[read].object;
    uint32_t frame = graph->operations[branch].frame;
    if (graph->flow->objects[object].kind == OBJECT_SCOPE &&
        flow_function_of(graph->flow, read)->script ==
            flow_function_of(graph->flow, branch)->script)
        return graph_is_users(graph, read);
    for (uint32_t at = branch; at > frame && branch - at < LONGEST_FRAME; at--)
        if (graph->operations[at].frame == frame && graph_object(graph, at) == object)
            return true;
    return false;
}

static void add_member(const struct graph *graph, uint32_t read, link_list *links)
{
    static const char *const counts[] = {"length", "size"};
    const struct flow_operation *operation = &graph->operations[read];
    struct member_source source = members_find_source(graph, read);
    if (source.write)
        ARRAY_PUSH(links,
                   (struct link){.kind = LINK_SAME, .to = source.write, .via = source.whole});
    else
        add(links, LINK_ORIGIN, source.whole);

    uint32_t skipper = graph->skipper[read];
    if (skipper > source.write && skipper > graph->births[operation->object] &&
        may_reach(graph, skipper, read)) {
        uint32_t site = branches_find_skipped(graph, skipper, SITE_WRITE, operation->name);
        ARRAY_PUSH(links, (struct link){.kind = LINK_SKIPPED, .to = skipper, .site = site});
    }
    if (source.write)
        add_idle_calls(graph, operation->object, source.write, read, links);
    if (source.write || !operation->object)
        return;
    bool is_count = is_one_of(graph_name(graph, read), counts, COUNT_OF(counts));
    if (is_count)
        add_contents(graph, operation->object, read, DEEPEST_CONTENT, links->count + MOST_BRANCHES,
                     links);
    if (is_count || operation->type == FLOW_UNDEFINED || operation->type == FLOW_NULL)
        add_omissions(graph, operation->object, read, links);
}

// Some built-in functions ask only what an object is, and not what is in it.
static bool reads_contents(const char *name)
{
    static const char *const blind[] = {"is",     "isArray", "getPrototypeOf", "isView", "toString",
                                        "freeze", "bind",    "then",           "push",   "set",
                                        "add",    "resolve"};
    return !is_one_of(name, blind, COUNT_OF(blind));
}

// What untraced code gives or throws depends on all that it was given, and on its callbacks.
static void add_call_inputs(const struct graph *graph, uint32_t operation, link_list *links)
{
    uint32_t call = flow_input(graph->flow, operation, ROLE_CALL);
    if (graph_calls_require(graph, call))
        return; // The name of a module says nothing about the values in it.
    struct flow_inputs inputs = flow_inputs_of(graph->flow, call);
    for (size_t i = 0; i < inputs.count; i++) {
        uint32_t input = inputs.items[i].operation;
        if (inputs.items[i].role != ROLE_OPERAND &&
            (inputs.items[i].role == ROLE_CALLEE || graph_is_function(graph, input)))
            continue;
        ARRAY_PUSH(
            links,
            (struct link){.kind = LINK_INPUT,
                          .to = input,
                          .via = graph->operations[operation].kind == FLOW_PARAMETER ? call : 0});
        if (reads_contents(graph_name(graph, call)))
            links_add_contents(graph, input, call, links);
    }
    if (graph->operations[operation].kind == FLOW_PARAMETER)
        return;
    struct operations frames = graph_callees(graph, call);
    for (size_t i = 0; i < frames.count && i < MOST_CALLBACKS; i++)
        add(links, LINK_INPUT, graph->last_in_frame[frames.items[i]]);
}

// A local variable would have had another value if a branch had not skipped its assignment.
static void add_skipped_assignments(const struct graph *graph, uint32_t use, uint32_t input,
                                    link_list *links)
{
    const struct flow_operation *variable = &graph->operations[input];
    if ((variable->kind != FLOW_ASSIGN && variable->kind != FLOW_PARAMETER) ||
        variable->frame != graph->operations[use].frame)
        return;
    uint32_t branch = graph->last_branch[use];
    for (int count = 0; branch > input && count < MOST_BRANCHES; count++) {
        uint32_t site = branches_find_skipped(graph, branch, SITE_ASSIGN, (uint32_t)variable->key);
        if (site && !branches_is_guard(graph, branch))
            ARRAY_PUSH(links, (struct link){.kind = LINK_SKIPPED, .to = branch, .site = site});
        branch = graph->last_branch[branch];
    }
}

static bool calls_users_code(const struct graph *graph, uint32_t call)
{
    struct operations frames = graph_callees(graph, call);
    return frames.count && graph_is_users(graph, frames.items[0]);
}

static void add_inputs(const struct graph *graph, uint32_t operation, link_list *links)
{
    static const enum link_kind kinds[FLOW_ROLES] = {[ROLE_SAME] = LINK_SAME,
                                                     [ROLE_OPERAND] = LINK_INPUT,
                                                     [ROLE_HOLDER] = LINK_HOLDER,
                                                     [ROLE_KEY] = LINK_KEY,
                                                     [ROLE_CALLEE] = LINK_CALLEE};
    const struct flow_operation *found = &graph->operations[operation];
    struct flow_inputs inputs = flow_inputs_of(graph->flow, operation);
    for (size_t i = 0; i < inputs.count; i++) {
        struct flow_input input = inputs.items[i];
        if (input.role == ROLE_CALL) {
            add_call_inputs(graph, operation, links);
            continue;
        }
        // A call is reached only as what let its callee run, and that does not depend on arguments.
        if (found->kind == FLOW_CALL &&
            (input.role != ROLE_CALLEE || !calls_users_code(graph, operation)))
            continue;
        uint32_t use = operation;
        struct link link = {.kind = kinds[input.role], .to = input.operation};
        if (found->kind == FLOW_PARAMETER)
            use = link.via = flow_input(graph->flow, found->frame, ROLE_CALL);
        ARRAY_PUSH(links, link);
        add_skipped_assignments(graph, use, input.operation, links);
        if (graph_is_users(graph, use))
            add(links, LINK_INPUT, branches_find_chooser(graph, use, input.operation));
    }
}

// A library calls the user's code for reasons of its own, so the link leads past it.
static void add_caller(const struct graph *graph, uint32_t frame, link_list *links)
{
    uint32_t call = flow_input(graph->flow, frame, ROLE_CALL);
    if (graph_is_users(graph, frame))
        call = graph_users_operation(graph, call);
    add(links, LINK_CALLER, call);

    // A callback ran because somebody had made it and handed it over. So did the test itself, but
    // that explains nothing.
    uint32_t birth = graph->births[graph_object(graph, frame)];
    bool is_callback = graph_is_users(graph, frame) &&
                       !graph_is_users(graph, flow_input(graph->flow, frame, ROLE_CALL));
    if (!is_callback || birth >= frame || graph_is_under(graph, graph->flow->goal.frame, frame))
        return;
    add(links, LINK_CALLER, birth);
    struct operations handovers = graph_handovers(graph, graph_object(graph, frame), frame);
    if (handovers.count)
        add(links, LINK_HANDOVER, handovers.items[handovers.count - 1]);
}

// A variable has no holder. What stands for one is its first write, which made it shared.
static void add_declaration(const struct graph *graph, uint32_t write, link_list *links)
{
    if (flow_input(graph->flow, write, ROLE_HOLDER))
        return;
    struct operations changes = graph_changes(graph, graph->operations[write].object, write);
    for (size_t i = 0; i < changes.count && i < MOST_CONTENTS; i++) {
        if (graph_same_member(graph, changes.items[i], write)) {
            add(links, LINK_HOLDER, changes.items[i]);
            return;
        }
    }
}

void links_add_all(const struct graph *graph, uint32_t operation, link_list *links)
{
    uint8_t kind = graph->operations[operation].kind;
    if (kind == FLOW_ENTER) {
        add_caller(graph, operation, links);
        return;
    }
    add_inputs(graph, operation, links);
    if (kind == FLOW_READ)
        add_member(graph, operation, links);
    if (kind == FLOW_WRITE)
        add_declaration(graph, operation, links);
    uint32_t control = graph->control[operation];
    if (graph->operations[control].kind == FLOW_ENTER)
        add_caller(graph, control, links);
    else
        add(links, LINK_CONTROL, control);
}

uint32_t links_same(const struct graph *graph, uint32_t operation)
{
    if (graph->operations[operation].kind == FLOW_READ)
        return members_find_source(graph, operation).write;
    return flow_input(graph->flow, operation, ROLE_SAME);
}

uint32_t links_first_source(const struct graph *graph, uint32_t operation)
{
    for (uint32_t source; (source = links_same(graph, operation));)
        operation = source;
    return operation;
}

uint32_t links_origin(const struct graph *graph, uint32_t at)
{
    for (;;) {
        at = links_first_source(graph, at);
        uint32_t whole =
            graph->operations[at].kind == FLOW_READ ? members_find_source(graph, at).whole : 0;
        if (!whole)
            return at;
        at = whole;
    }
}

static uint32_t before_assignments(const struct graph *graph, uint32_t at)
{
    while (graph->operations[at].kind == FLOW_ASSIGN)
        at = flow_input(graph->flow, at, ROLE_SAME);
    return at;
}

uint32_t links_updated_read(const struct graph *graph, uint32_t write)
{
    uint32_t value = before_assignments(graph, flow_input(graph->flow, write, ROLE_SAME));
    struct flow_inputs inputs = flow_inputs_of(graph->flow, value);
    for (size_t i = 0; i < inputs.count && graph->operations[value].kind == FLOW_COMPUTE; i++) {
        uint32_t read = before_assignments(graph, inputs.items[i].operation);
        if (graph->operations[read].kind == FLOW_READ && graph_same_member(graph, read, write) &&
            graph->operations[read].object == graph->operations[write].object)
            return read;
    }
    return 0;
}
