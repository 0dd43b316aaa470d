// Explains the waits of an event loop: for a promise, for a test's callback, or for a handle.
#include "server/why/waits/trail.h"

#define HOOKS " before after beforeEach afterEach beforeAll afterAll "

static const char *subject_of(const struct trail *trail)
{
    return trail->is_in_test ? "The test" : "The program";
}

// The statement may begin before the call that has made the promise.
static struct text_call call_at(struct place place)
{
    const struct source_text *text = place.text;
    size_t end = text_end_of(text, place.offset);
    for (size_t at = place.offset; at < end; at++) {
        struct text_range word = text_word_after(text, at);
        struct text_call call =
            word.start == at ? syntax_call_of(text, word) : (struct text_call){0};
        if (call.name.end)
            return call;
        at = word.start == at && word.end ? word.end : at;
    }
    return syntax_call_of(text, text_word_before(text, place.offset));
}

// Of the times that the call was made, this is the last that is not after the link.
static uint32_t run_at(struct trail *trail, struct call_place call, const struct wait_link *link)
{
    uint32_t end = trail->end;
    while (trail->end > 1 && trail->flow.operations[trail->end - 1].time >= link->time)
        trail->end--;
    uint32_t run = trail_run_of(trail, call);
    trail->end = end;
    return run;
}

static struct finding find_resolver(struct trail *trail, const struct wait_link *link)
{
    struct place place = trail_place(trail, link->location);
    if (!place.text)
        return (struct finding){0};
    struct call_place call = {.text = place.text, .call = call_at(place)};
    uint32_t run = call.call.name.end ? run_at(trail, call, link) : 0;
    trail->since = run;
    if (text_is_among(place.text, call.call.name, " withResolvers "))
        return callbacks_follow_members(trail, "resolve");
    if (!text_is_among(place.text, call.call.name, " Promise "))
        return run ? handoffs_explain(trail, call, run) : (struct finding){0};
    struct text_function executor = syntax_function_in(place.text, call.call.arguments);
    if (executor.body.end && !syntax_parameter(place.text, executor, 0).end)
        return (struct finding){.merit = FOUND_UNUSED,
                                .reason = "the function that makes it takes no `resolve`"};
    return callbacks_follow_parameter(trail, place.text, executor, 0);
}

static const char *describe_link(struct trail *trail, const struct wait_link *link, bool is_last)
{
    const char *text = link->kind == LINK_AWAIT ? "it was waiting here"
                       : is_last                ? "the promise that was made here was still pending"
                                                : "the promise of this call was still pending";
    if (link->others)
        return trail_format(trail, "%s, among %zu that were awaited together", text,
                            link->others + 1);
    return text;
}

// A line that awaits the promise which it makes gets one step.
static void add_links(struct trail *trail)
{
    const struct wait_link *links = trail->waiting.links.items;
    size_t count = trail->waiting.links.count;
    for (size_t i = 0; i < count; i++) {
        struct wait_link link = links[i];
        while (i + 1 < count && place_is_on_line_of(trail_place(trail, link.location),
                                                    trail_place(trail, links[i + 1].location))) {
            struct wait_link next = links[++i];
            next.is_guess |= link.is_guess;
            next.others += link.others;
            link = next;
        }
        trail_add_link(trail, &link, describe_link(trail, &link, i + 1 == count));
    }
}

static bool explain_polling(struct trail *trail)
{
    for (size_t i = trail->waiting.links.count; i--;)
        if (trail->waiting.links.items[i].kind == LINK_AWAIT &&
            loops_explain_polling(trail, &trail->waiting.links.items[i]))
            return true;
    return false;
}

static void explain_awaits(struct trail *trail)
{
    const struct wait_link *first = trail->waiting.links.items,
                           *last = first + trail->waiting.links.count - 1;
    struct place start = trail_place(trail, first->location),
                 end = trail_place(trail, last->location);
    add_links(trail);
    const char *made = place_is_on_line_of(start, end)
                           ? "that line's promise"
                           : trail_format(trail, "a promise made at %s", trail_where(trail, end));
    trail_add_sentence(
        trail, trail_format(trail, "%s waited at %s for %s, which did not settle.",
                            subject_of(trail), trail_where(trail, start),
                            last->kind == LINK_AWAIT && first == last ? "a promise" : made));
    if (last->kind == LINK_AWAIT) {
        if (!handoffs_explain_unanswered(trail, last->point))
            trail_lose(trail, "the promise that it awaited was not made by the user's code");
        return;
    }
    if (!trail_load_flow(trail))
        return;
    struct finding finding = find_resolver(trail, last);
    if (finding.merit > FOUND_DELAY || !explain_polling(trail))
        finding_tell(trail, finding, "resolved it");
}

static void explain_handles(struct trail *trail)
{
    const struct wait_link *first = trail->waiting.links.items;
    ARRAY_EACH (link, &trail->waiting.links) {
        const char *text = trail_format(trail, "%s was started here, and kept the event loop alive",
                                        link->subject);
        struct chain_step *step = trail_add_link(trail, link, text);
        if (step)
            step->explains = 0;
    }
    const char *more = first->others ? trail_format(trail, ", and by %zu more", first->others) : "";
    trail_add_sentence(trail,
                       trail_format(trail, "The process was kept alive by %s, started at %s%s.",
                                    first->subject,
                                    trail_where(trail, trail_place(trail, first->location)), more));
    trail->chain->cause = trail->chain->steps.count > 0;
    trail->chain->pattern = "open-handle";
    if (first->others || !trail_load_flow(trail))
        return;
    struct place place = trail_place(trail, first->location);
    if (place.text)
        trail->since =
            run_at(trail, (struct call_place){.text = place.text, .call = call_at(place)}, first);
    const char *closers = strstr(first->subject, "Server") ? " close "
                          : strstr(first->subject, " ms")  ? " clearInterval clearTimeout "
                                                           : " close end destroy kill terminate ";
    struct finding finding = misses_explain_named(trail, closers);
    finding.is_guess = true;
    finding.pattern = "open-handle";
    if (finding.merit)
        finding_tell(trail, finding, "closed it");
}

// The function of a test or a hook, and which of its parameters it must call.
struct callback {
    const struct source_text *text; // or NULL if there is none
    struct text_function function;
    size_t number;
};

// Runners differ in whether a context comes first, so only the usual names count.
static struct callback callback_of(const struct source_text *text, struct text_function function)
{
    for (size_t number = 0; text && number < 2; number++)
        if (text_is_among(text, syntax_parameter(text, function, number), " done callback cb "))
            return (struct callback){.text = text, .function = function, .number = number};
    return (struct callback){0};
}

// A hook has no line of its own, so it is looked for around the last statement that ran.
static struct callback find_callback(struct trail *trail)
{
    const struct failure *failure = trail->failure;
    bool is_hook = !trail->options.start;
    const struct source_text *text =
        trail_text_of_file(trail, is_hook ? failure->file : failure->test_file);
    if (!text)
        return (struct callback){0};
    struct text_range line = text_line(text, (is_hook ? failure->line : failure->test_line) - 1);
    if (!is_hook) {
        line.end = text_end_of(text, line.start);
        return callback_of(text, syntax_function_in(text, line));
    }
    struct text_function function = syntax_function_around(text, text_skip(text, line.start));
    while (function.body.end &&
           !text_is_among(text, syntax_call_around(text, function.start).name, HOOKS))
        function = syntax_function_around(text, function.start);
    return callback_of(text, function);
}

// The function's start stands for the wait, since the runner does the waiting.
static uint32_t find_start(const struct trail *trail, struct place place)
{
    uint32_t found = 0;
    for (uint32_t number = 1; number < trail->end; number++) {
        bool is_in_test = flow_stretch_of(&trail->flow, number)->event >= trail->options.start;
        if (trail->flow.operations[number].kind == FLOW_ENTER && is_in_test &&
            place_is_on_line_of(trail_place_of(trail, number), place) &&
            (!found || trail->flow.operations[found].site == trail->flow.operations[number].site))
            found = number;
    }
    return found;
}

static bool explain_callback(struct trail *trail)
{
    struct callback callback = trail->is_in_test ? find_callback(trail) : (struct callback){0};
    if (!callback.text || !trail_load_flow(trail))
        return false;
    struct place place = {.text = callback.text, .offset = callback.function.start};
    trail->since = find_start(trail, place);
    struct finding finding =
        callbacks_follow_parameter(trail, place.text, callback.function, callback.number);
    if (finding.awaits_promise && trail->waiting.links.count)
        return false;
    const char *name = trail_quote(
        trail, place.text, syntax_parameter(place.text, callback.function, callback.number));
    trail_add_sentence(trail,
                       trail_format(trail, "The runner waited for the function at %s to call `%s`.",
                                    trail_where(trail, place), name));

    if (trail->since)
        finding_note_first(
            &finding, trail->since,
            trail_format(trail, "this function began, and `%s` was not called in time", name));
    finding.merit = finding.merit ?: FOUND_UNUSED;
    finding.reason = finding.reason ?: "none of its calls was reached";
    finding_tell(trail, finding, "called it");
    return true;
}

void promises_explain(struct trail *trail)
{
    if (explain_callback(trail) || !trail->waiting.links.count)
        return;
    if (trail->waiting.links.items->kind == LINK_HANDLE)
        explain_handles(trail);
    else
        explain_awaits(trail);
}
