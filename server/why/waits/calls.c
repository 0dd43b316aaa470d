// Pairs the calls in the text of the user's sources with the sites and the operations of a flow.
#include "server/why/waits/trail.h"

#include <stdlib.h>

enum { MOST_TRIES = 200 };

static void place_sites(struct trail *trail)
{
    const struct flow *flow = &trail->flow;
    trail->sites = allocate(flow->site_count * sizeof *trail->sites);
    for (uint32_t number = 1; number < flow->site_count; number++) {
        const struct flow_site *site = &flow->sites[number];
        const struct flow_function *function = &flow->functions[site->function];
        struct location location = {.script = function->script,
                                    .spot = {.line = site->line, .column = site->column}};
        if (function->is_users && site->line >= 0)
            trail->sites[number] = trail_place(trail, location);
    }
}

static uint32_t find_end(const struct trail *trail)
{
    for (uint32_t i = 1; i < trail->flow.stretch_count; i++)
        if (trail->flow.stretches[i].event > trail->waiting.last_event)
            return trail->flow.stretches[i].first;
    return trail->flow.operation_count;
}

bool trail_load_flow(struct trail *trail)
{
    if (trail->sites || trail->has_failed)
        return !trail->has_failed;
    struct flow_options options = {.goal = trail->waiting.until, .test_start = trail->test_start};
    struct error error = {.text = "none of the user's code ran near the end"};
    if (!trail->ops->flow || !options.goal.process ||
        !trail->ops->flow(trail->target, &options, &trail->flow, &error)) {
        trail->has_failed = error.code == ERROR_INTERRUPTED || error.code == ERROR_KILLED;
        *trail->error = error;
        trail_lose(trail,
                   trail_format(trail, "what should have ended the wait could not be traced: %s",
                                error.text));
        return false;
    }
    debugger_catch_up(trail->debugger);
    graph_build(&trail->graph, &trail->flow);
    place_sites(trail);
    trail->end = find_end(trail);
    trail->tries_left = MOST_TRIES;
    return true;
}

struct place trail_place_of(const struct trail *trail, uint32_t operation)
{
    return trail->sites[trail->flow.operations[operation].site];
}

uint64_t trail_task_of(const struct trail *trail, uint32_t operation)
{
    return flow_stretch_of(&trail->flow, operation)->task;
}

const char *trail_method_of(const struct trail *trail, uint32_t call)
{
    const char *name = graph_name(&trail->graph, call);
    const char *before = strrchr(name, '.') ?: strrchr(name, ' ');
    return before ? before + 1 : name;
}

uint32_t trail_holder_of(const struct trail *trail, uint32_t call)
{
    return graph_object(&trail->graph, flow_input(&trail->flow, call, ROLE_HOLDER));
}

uint32_t trail_operand_of(const struct trail *trail, uint32_t call, size_t number)
{
    struct flow_inputs inputs = flow_inputs_of(&trail->flow, call);
    for (size_t i = 0; i < inputs.count; i++)
        if (inputs.items[i].role == ROLE_OPERAND && !number--)
            return inputs.items[i].operation;
    return 0;
}

call_places trail_calls_named(struct trail *trail, const char *names)
{
    call_places calls = {0};
    ARRAY_EACH (each, &trail->texts) {
        const struct source_text *text = *each;
        struct text_range all = {.end = text->size};
        TEXT_EACH (word, text, all, names) {
            struct text_call call = syntax_call_of(text, word);
            if (call.name.end)
                ARRAY_PUSH(&calls, (struct call_place){.text = text, .call = call});
        }
    }
    return calls;
}

// A runtime with columns places a call at its name or its bracket. One without has only the line.
static bool is_site_of(const struct trail *trail, uint32_t site, struct call_place call)
{
    struct place place = trail->sites[site];
    if (place.text != call.text || trail->flow.sites[site].kind != SITE_CALL)
        return false;
    if (place.offset > call.call.arguments.start)
        return false;
    size_t first = call.call.name.start;
    if (!trail->flow.sites[site].column && place.offset <= first)
        return !memchr(call.text->text + place.offset, '\n', first - place.offset);
    if (text_is_among(call.text, text_word_before(call.text, first), " new "))
        first = text_word_before(call.text, first).start;
    return place.offset >= first;
}

// Where only the line is known, a function that starts outside the call's own is not that one.
static bool is_in_same_function(const struct trail *trail, uint32_t site, struct call_place call)
{
    const struct flow_function *function = &trail->flow.functions[trail->flow.sites[site].function];
    struct text_function own = syntax_function_around(call.text, call.call.name.start);
    if (trail->flow.sites[site].column || !own.body.end)
        return true;
    int first_line = text_line_of(call.text, own.start),
        last_line = text_line_of(call.text, own.body.end - 1);
    for (uint32_t i = 0; i < function->site_count; i++) {
        struct place each = trail->sites[function->first_site + i];
        int line = each.text == call.text ? text_line_of(call.text, each.offset) : first_line;
        if (line < first_line || line > last_line)
            return false;
    }
    return true;
}

// Of a line's several calls the last is the outermost. A `finally` has a copy for throws later.
uint32_t trail_site_of(const struct trail *trail, struct call_place call)
{
    const struct flow_site *sites = trail->flow.sites;
    uint32_t found = 0;
    bool has_left_line = false;
    for (uint32_t site = 1; site < trail->flow.site_count; site++) {
        bool is_in_found = found && sites[found].function == sites[site].function;
        has_left_line = is_in_found && (has_left_line || sites[site].line != sites[found].line);
        if (!has_left_line && is_site_of(trail, site, call) &&
            is_in_same_function(trail, site, call))
            found = site;
    }
    return found;
}

bool trail_is_run_of(const struct trail *trail, uint32_t operation, struct call_place call)
{
    uint32_t site = trail->flow.operations[operation].site;
    if (trail->flow.operations[operation].kind != FLOW_CALL || !is_site_of(trail, site, call))
        return false;
    const char *name = trail_method_of(trail, operation);
    size_t size = call.call.name.end - call.call.name.start;
    bool has_name =
        strlen(name) == size && !memcmp(name, call.text->text + call.call.name.start, size);
    return trail->flow.sites[site].column || has_name || !*name;
}

static void add_runs(const struct trail *trail, struct call_place call, operation_list *runs)
{
    for (uint32_t number = 1; number < trail->end; number++)
        if (trail_is_run_of(trail, number, call))
            ARRAY_PUSH(runs, number);
}

static int compare_operations(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

operation_list trail_runs_named(struct trail *trail, const char *names)
{
    operation_list runs = {0};
    call_places calls = trail_calls_named(trail, names);
    ARRAY_EACH (call, &calls)
        add_runs(trail, *call, &runs);
    ARRAY_FREE(&calls);
    if (runs.count)
        qsort(runs.items, runs.count, sizeof *runs.items, compare_operations);
    return runs;
}

uint32_t trail_run_of(const struct trail *trail, struct call_place call)
{
    operation_list runs = {0};
    add_runs(trail, call, &runs);
    uint32_t found = 0;
    ARRAY_EACH (run, &runs)
        if (!trail->since || found < trail->since)
            found = *run;
    ARRAY_FREE(&runs);
    return found;
}
