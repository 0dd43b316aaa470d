// Knows the usual calls that are given a function to call later, or that give a promise: those of
// emitters, timers and clients of HTTP.
#include "server/why/previews.h"
#include "server/why/waits/trail.h"

#include <stdlib.h>

#define LISTENERS " on once addListener prependListener prependOnceListener addEventListener "
#define REMOVERS " off removeListener removeAllListeners removeEventListener "
#define ONLOOKERS " assert ok debug log isFunction " // They only look at a callback.
#define TIMERS " setTimeout setInterval setImmediate "
#define CLEARERS " clearTimeout clearInterval clearImmediate "
#define REQUESTS " fetch get request post put json text "
#define CHANNELS " ClientRequest IncomingMessage Socket TLSSocket ChildProcess Worker Interface "
#define ANSWERS " end send json sendStatus redirect sendResponseHeaders "

// These are the names that Jest, Vitest, Sinon, Jasmine and node:test have.
#define FAKERS " useFakeTimers install enable "
#define UNFAKERS " useRealTimers uninstall restore reset "
#define ADVANCERS                                                                                  \
    " tick tickAsync advanceTimersByTime advanceTimersByTimeAsync advanceTimersToNextTimer "       \
    "runAll runAllAsync runAllTimers runAllTimersAsync runOnlyPendingTimers "

static const char *plain_of(struct trail *trail, uint32_t operation)
{
    char *plain = operation ? preview_plain(&trail->graph, operation) : NULL;
    const char *kept = plain ? trail_format(trail, "%s", plain) : NULL;
    free(plain);
    return kept;
}

static const char *class_of(const struct trail *trail, uint32_t object)
{
    return trail->flow.texts + trail->flow.objects[object].class;
}

static bool has_word(const char *words, const char *word, struct trail *trail)
{
    return strstr(words, trail_format(trail, " %s ", word));
}

// Gives the last call with one of those names before an operation, or 0.
static uint32_t last_run_before(struct trail *trail, const char *names, uint32_t before)
{
    operation_list runs = trail_runs_named(trail, names);
    uint32_t found = 0;
    ARRAY_EACH (run, &runs)
        found = *run < before ? *run : found;
    ARRAY_FREE(&runs);
    return found;
}

// Requests

static bool is_answered(struct trail *trail, uint32_t response, const operation_list *answers)
{
    ARRAY_EACH (answer, answers)
        if (trail_holder_of(trail, *answer) == response)
            return true;
    return false;
}

// Gives the parameter of the first handler from that event on that did not answer. With no event,
// it gives that of the last.
static uint32_t find_taking(struct trail *trail, uint64_t from)
{
    operation_list answers = trail_runs_named(trail, ANSWERS);
    uint32_t taking = 0;
    for (uint32_t number = 1; number < trail->end && !(from && taking); number++) {
        uint32_t object = graph_object(&trail->graph, number);
        const char *class = class_of(trail, object);
        bool is_response = strstr(class, "ServerResponse") || strstr(class, "HttpExchange");
        if (trail->flow.operations[number].kind == FLOW_PARAMETER && is_response &&
            trail_place_of(trail, number).text && object != graph_object(&trail->graph, taking) &&
            flow_stretch_of(&trail->flow, number)->event >= from &&
            !is_answered(trail, object, &answers))
            taking = number;
    }
    ARRAY_FREE(&answers);
    return taking;
}

static struct finding explain_taking(struct trail *trail, uint32_t taking)
{
    if (!taking || trail->is_in_handler)
        return (struct finding){0};
    uint32_t since = trail->since, subject = trail->subject;
    trail->since = taking;
    trail->subject = graph_object(&trail->graph, taking);
    trail->is_in_handler = true;
    struct finding finding = misses_explain_named(trail, ANSWERS);
    trail->is_in_handler = false;
    trail->since = since;
    trail->subject = subject;
    const char *opening = trail_format(trail, "the handler at %s took a request and never answered",
                                       trail_where_ran(trail, taking));
    if (finding.merit < FOUND_DELAY || finding.merit == FOUND_EARLY_SKIP)
        finding = (struct finding){.merit = FOUND_DELAY, .reason = opening};
    else
        finding.reason = trail_format(trail, "%s: %s", opening, finding.reason);
    finding.ender = (struct place){0};
    finding.pattern = "no-answer";
    finding.is_guess = true; // Nothing here shows that it is the same request.
    finding_note_first(&finding, taking, "this handler took a request, and never answered it");
    return finding;
}

struct finding handoffs_find_unanswered(struct trail *trail)
{
    return explain_taking(trail, find_taking(trail, 0));
}

bool handoffs_explain_unanswered(struct trail *trail, struct point wait)
{
    if (!trail_load_flow(trail))
        return false;
    uint32_t taking = find_taking(trail, trail->options.start ?: wait.event);
    if (taking)
        finding_tell(trail, explain_taking(trail, taking), "answered");
    return taking;
}

// Events

struct listening {
    uint32_t run, emitter;
    const char *event;
};

static struct finding find_mistimed(struct trail *trail, struct listening listening)
{
    struct finding finding = {0};
    operation_list emits = trail_runs_named(trail, " emit "),
                   removals = trail_runs_named(trail, REMOVERS);
    ARRAY_EACH (emit, &emits) {
        if (*emit > listening.run || trail_holder_of(trail, *emit) != listening.emitter ||
            !text_is(plain_of(trail, trail_operand_of(trail, *emit, 0)), listening.event))
            continue;
        finding = (struct finding){.merit = FOUND_MISTAKE, .pattern = "missed-signal"};
        finding.reason = trail_format(
            trail, "'%s' had been emitted at %s before the listener was added at %s",
            listening.event, trail_where_ran(trail, *emit), trail_where_ran(trail, listening.run));
        finding_note(&finding, *emit,
                     trail_format(trail, "'%s' was emitted here, before that listener was added",
                                  listening.event));
    }
    ARRAY_EACH (removal, &removals) {
        const char *event = plain_of(trail, trail_operand_of(trail, *removal, 0));
        if (*removal < listening.run || trail_holder_of(trail, *removal) != listening.emitter ||
            (event && !text_is(event, listening.event)))
            continue;
        finding = (struct finding){.merit = FOUND_MISTAKE,
                                   .pattern = "missed-signal",
                                   .is_guess = trail_operand_of(trail, *removal, 1)};
        finding.reason = trail_format(trail, "a listener for '%s' was removed at %s",
                                      listening.event, trail_where_ran(trail, *removal));
        finding_note(&finding, *removal, "the listener was removed here");
    }
    ARRAY_FREE(&emits);
    ARRAY_FREE(&removals);
    return finding;
}

static struct finding find_skipped_emit(struct trail *trail, struct listening listening)
{
    struct finding best = {0};
    call_places emits = trail_calls_named(trail, " emit ");
    ARRAY_EACH (emit, &emits) {
        struct text_range first = text_item(emit->text, emit->call.arguments, 0);
        struct text_range inside = {.start = first.start + 1, .end = first.end ? first.end - 1 : 0};
        if (text_is(trail_quote(trail, emit->text, inside), listening.event))
            finding_prefer(&best, misses_explain(trail, *emit));
    }
    ARRAY_FREE(&emits);
    if (best.merit)
        best.reason = trail_format(trail, "'%s' was never emitted at %s: %s", listening.event,
                                   trail_where(trail, best.ender), best.reason);
    best.ender = (struct place){0};
    return best;
}

// The emitter's last event may be the one that was meant, or an error that came in its place.
static struct finding tell_silence(struct trail *trail, struct listening listening)
{
    struct finding finding = {.merit = FOUND_SILENCE, .pattern = "no-answer"};
    finding.awaits_peer = has_word(CHANNELS, class_of(trail, listening.emitter), trail);
    finding.reason = trail_format(
        trail, "no '%s' came from the %s that %s listens to", listening.event,
        *class_of(trail, listening.emitter) ? class_of(trail, listening.emitter) : "emitter",
        trail_where_ran(trail, listening.run));
    operation_list emits = trail_runs_named(trail, " emit ");
    uint32_t last = 0;
    ARRAY_EACH (emit, &emits)
        last = trail_holder_of(trail, *emit) == listening.emitter ? *emit : last;
    ARRAY_FREE(&emits);
    const char *other = last ? plain_of(trail, trail_operand_of(trail, last, 0)) : NULL;
    if (!other || text_is(other, listening.event))
        return finding;
    finding.is_guess = true;
    finding.reason = trail_format(trail, "%s. Its last event was '%s', at %s", finding.reason,
                                  other, trail_where_ran(trail, last));
    finding_note(&finding, last, trail_format(trail, "it emitted '%s' here", other));
    return finding;
}

// Node's `once(emitter, event)` has its emitter among its arguments.
static struct finding explain_event(struct trail *trail, uint32_t run)
{
    struct listening listening = {.run = run, .emitter = trail_holder_of(trail, run)};
    uint32_t first = trail_operand_of(trail, run, 0);
    bool has_emitter_first =
        graph_object(&trail->graph, first) && plain_of(trail, trail_operand_of(trail, run, 1));
    if (has_emitter_first)
        listening.emitter = graph_object(&trail->graph, first);
    listening.event = plain_of(trail, trail_operand_of(trail, run, has_emitter_first));
    if (!listening.event || !listening.emitter)
        return (struct finding){0};

    // A listener for errors is not meant to run.
    if (text_is(listening.event, "error"))
        return (struct finding){0};
    struct finding finding = find_mistimed(trail, listening);
    if (!finding.merit)
        finding = find_skipped_emit(trail, listening);
    if (!finding.merit &&
        has_word(" ClientRequest IncomingMessage ", class_of(trail, listening.emitter), trail))
        finding = handoffs_find_unanswered(trail);
    if (!finding.merit)
        finding = tell_silence(trail, listening);
    finding_note_first(&finding, run,
                       trail_format(trail, "a listener for '%s' was added here", listening.event));
    return finding;
}

// Timers

// A call that is traced has a return in place of a result.
static uint32_t result_of(const struct trail *trail, uint32_t call)
{
    struct operations callees = graph_callees(&trail->graph, call);
    for (uint32_t number = call + 1; number < trail->end; number++) {
        const struct flow_operation *operation = &trail->flow.operations[number];
        if ((operation->kind == FLOW_RESULT &&
             flow_input(&trail->flow, number, ROLE_CALL) == call) ||
            (operation->kind == FLOW_RETURN && callees.count &&
             operation->frame == callees.items[0]))
            return number;
    }
    return 0;
}

// The delay is the first number among the arguments, whether or not a callback comes before it.
static uint32_t delay_of(const struct trail *trail, uint32_t call)
{
    for (size_t number = 0;; number++) {
        uint32_t operand = trail_operand_of(trail, call, number);
        uint8_t type = trail->flow.operations[operand].type;
        if (!operand || type == FLOW_INTEGER || type == FLOW_FLOAT)
            return operand;
    }
}

static bool has_operand(const struct trail *trail, uint32_t call, uint32_t value)
{
    for (size_t number = 0; trail_operand_of(trail, call, number); number++)
        if (graph_same_value(&trail->graph, value, trail_operand_of(trail, call, number)))
            return true;
    return false;
}

static uint32_t find_clearing(struct trail *trail, uint32_t run)
{
    uint32_t timer = result_of(trail, run), found = 0;
    operation_list clearings = trail_runs_named(trail, CLEARERS);
    ARRAY_EACH (clearing, &clearings)
        if (timer && !found && *clearing > run && has_operand(trail, *clearing, timer))
            found = *clearing;
    ARRAY_FREE(&clearings);
    return found;
}

// Names such as `enable` are too common to go by alone.
static uint32_t find_faking(struct trail *trail, uint32_t run)
{
    uint32_t faking = last_run_before(trail, FAKERS, run);
    struct place place = trail_place_of(trail, faking);
    if (!faking || !place.text || last_run_before(trail, UNFAKERS, run) > faking)
        return 0;
    struct text_range line = text_line(place.text, text_line_of(place.text, place.offset));
    return text_find(place.text, line, " useFakeTimers timers clock FakeTimers ").end ? faking : 0;
}

static struct finding explain_timer(struct trail *trail, uint32_t run)
{
    uint32_t delay = delay_of(trail, run);
    const char *length =
        plain_of(trail, delay) ? trail_format(trail, " of %s ms", plain_of(trail, delay)) : "";
    const char *timer =
        trail_format(trail, "the timer%s that was set at %s", length, trail_where_ran(trail, run));
    struct finding finding = {.merit = FOUND_MISTAKE, .pattern = "timer"};
    finding_note(&finding, run, trail_format(trail, "a timer%s was set here", length));
    uint32_t clearing = find_clearing(trail, run), faking = find_faking(trail, run);
    uint32_t advance = last_run_before(trail, ADVANCERS, trail->end);
    if (clearing) {
        finding.reason =
            trail_format(trail, "%s was cleared at %s", timer, trail_where_ran(trail, clearing));
        finding_note(&finding, clearing, "it was cleared here");
    } else if (faking) {
        finding.reason =
            trail_format(trail, "%s is a fake one since %s, and the clock was %s", timer,
                         trail_where_ran(trail, faking),
                         advance > run ? "not advanced far enough" : "not advanced after that");
        if (advance > faking)
            finding_note(&finding, advance,
                         advance > run
                             ? "the fake clock was last advanced here"
                             : "the fake clock was last advanced here, before that timer was set");
        finding_note(&finding, faking, "fake timers were turned on here");
    } else {
        finding.merit = FOUND_DELAY;
        finding.reason = trail_format(trail, "%s had not fired yet", timer);
        finding.lead = delay ? run : 0;
    }
    return finding;
}

// The promise was rejected, or else is still pending.
static struct finding explain_then(struct trail *trail, uint32_t run)
{
    struct finding finding = {.merit = FOUND_SILENCE, .awaits_promise = true};
    finding.reason = trail_format(trail, "the promise before `then` at %s was not fulfilled",
                                  trail_where_ran(trail, run));
    finding_note(&finding, run, "the promise before this `then` was not fulfilled");
    uint32_t last = 0;
    for (uint32_t number = trail->since + 1; number < trail->end; number++) {
        const char *class = class_of(trail, graph_object(&trail->graph, number));
        bool is_new_error =
            strstr(class, "Error") &&
            trail->flow.objects[graph_object(&trail->graph, number)].kind == OBJECT_PLAIN &&
            trail->graph.births[graph_object(&trail->graph, number)] == number;
        if (is_new_error &&
            trail_place_of(trail, graph_users_operation(&trail->graph, number)).text)
            last = number;
    }
    if (!last)
        return finding;
    char *error = preview_value(&trail->graph, last);
    uint32_t own = graph_users_operation(&trail->graph, last);
    finding.is_guess = true;
    finding.pattern = "swallowed-error";
    finding.reason = trail_format(trail, "%s, perhaps because of an error at %s (%s)",
                                  finding.reason, trail_where_ran(trail, own), error);
    finding_note(&finding, own, trail_format(trail, "%s came from here", error));
    free(error);
    return finding;
}

struct finding handoffs_explain(struct trail *trail, struct call_place call, uint32_t run)
{
    const char *name = trail_quote(trail, call.text, call.call.name);
    const char *callee =
        class_of(trail, graph_object(&trail->graph, flow_input(&trail->flow, run, ROLE_CALLEE)));
    if (has_word(LISTENERS, name, trail))
        return explain_event(trail, run);
    if (has_word(TIMERS, name, trail) || has_word(TIMERS, callee, trail))
        return explain_timer(trail, run);
    if (text_is(name, "then"))
        return explain_then(trail, run);
    if (text_is(name, "catch") || has_word(ONLOOKERS, name, trail))
        return (struct finding){0};
    struct finding finding =
        has_word(REQUESTS, name, trail) ? handoffs_find_unanswered(trail) : (struct finding){0};
    if (!finding.merit)
        finding = (struct finding){.merit = FOUND_SILENCE,
                                   .pattern = "no-answer",
                                   .awaits_peer = has_word(REQUESTS, name, trail),
                                   .reason = trail_format(trail, "`%s` at %s never answered", name,
                                                          trail_where_ran(trail, run))};
    finding_note_first(&finding, run,
                       trail_format(trail, "`%s` was called here, and never answered", name));
    return finding;
}
