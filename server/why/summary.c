#include "server/why/summary.h"

#include "server/why/members.h"
#include "server/why/phrases.h"
#include "server/why/steps.h"

#include <stdlib.h>

static void put_test(FILE *text, const struct inquiry *inquiry, uint32_t operation)
{
    fprintf(text, "the test \"%s\"", inquiry_test_of(inquiry, operation)->name);
}

static void put_description(FILE *text, struct inquiry *inquiry, uint32_t visit)
{
    char *description = steps_describe(inquiry, visit);
    fputs(description, text);
    free(description);
}

static void put_leak(FILE *text, struct inquiry *inquiry, uint32_t at)
{
    if (inquiry->flow.operations[at].kind == FLOW_WRITE) {
        phrase_member(text, inquiry, at);
        fputs(" was ", text);
        phrase_value(text, inquiry, at);
        fputs(", written at ", text);
    } else {
        bool is_callback = inquiry->flow.operations[at].kind == FLOW_MAKE;
        fputs(is_callback ? "A callback ran that was made at " : "The object had been changed at ",
              text);
    }
    phrase_place(text, inquiry, at);
    fputs(" by ", text);
    put_test(text, inquiry, at);
    fputs(", which ran earlier.", text);
}

static void put_stale_read(FILE *text, struct inquiry *inquiry, uint32_t read, uint32_t write)
{
    phrase_member(text, inquiry, read);
    fputs(" was read as ", text);
    phrase_value(text, inquiry, read);
    fputs(" at ", text);
    phrase_place(text, inquiry, read);
    fputs(". Before that value was used, another task or thread set it to ", text);
    phrase_value(text, inquiry, write);
    fputs(" at ", text);
    phrase_place(text, inquiry, write);
    fputs(".", text);
}

static void put_overtaking(FILE *text, struct inquiry *inquiry, uint32_t write, uint32_t other)
{
    fputs("Two answers came out of order at ", text);
    phrase_place(text, inquiry, write);
    fputs(": the work that gave ", text);
    phrase_value(text, inquiry, write > other ? write : other);
    fputs(" was begun first, but ended after the work that gave ", text);
    phrase_value(text, inquiry, write > other ? other : write);
    fputs(".", text);
}

static void put_swallowed(FILE *text, struct inquiry *inquiry, uint32_t thrown, uint32_t handler)
{
    fputs("An error at ", text);
    phrase_place(text, inquiry, thrown);
    fputs(" was caught, and the code went on. It was ", text);
    phrase_value(text, inquiry, handler);
    fputs(".", text);
}

static void put_unfinished(FILE *text, struct inquiry *inquiry, uint32_t call, uint32_t read)
{
    fputs("The test went on without ", text);
    phrase_callee(text, inquiry, call);
    fputs(", called at ", text);
    phrase_place(text, inquiry, call);
    if (!read) {
        fputs(", whose work had not finished.", text);
        return;
    }
    fputs(". It had not yet written ", text);
    phrase_member(text, inquiry, read);
    fputs(" when that was read.", text);
}

// Says whether the oddity has a sentence of its own.
static bool put_oddity(FILE *text, struct inquiry *inquiry, struct oddity oddity)
{
    uint32_t at = inquiry->slice.items[oddity.visit].operation;
    switch (oddity.kind) {
    case ODDITY_LEAKED_STATE:
        put_leak(text, inquiry, at);
        return true;
    case ODDITY_STALE_READ:
        put_stale_read(text, inquiry, at, oddity.other);
        return true;
    case ODDITY_OUT_OF_ORDER:
        put_overtaking(text, inquiry, at, oddity.other);
        return true;
    case ODDITY_SWALLOWED:
        put_swallowed(text, inquiry, at, oddity.other);
        return true;
    case ODDITY_UNFINISHED:
        put_unfinished(text, inquiry, at, oddity.other);
        return true;
    case ODDITY_UNCALLED:
        fputs("The function at ", text);
        phrase_place(text, inquiry, at);
        fputs(" writes ", text);
        phrase_member(text, inquiry, oddity.other);
        fputs(", but it had not been called when that was read.", text);
        return true;
    default:
        return false;
    }
}

static void put_evidence(FILE *text, const struct spectrum *spectrum, struct source_line line)
{
    struct line_counts all = spectrum_totals(spectrum),
                       counts = spectrum_counts(spectrum, line.url, line.line);
    if (!counts.failed || counts.passed == all.passed)
        return;
    if (all.failed == 1)
        fputs(" The failing test", text);
    else
        fprintf(text, " %d of %d failing tests", counts.failed, all.failed);
    fprintf(text, " ran that line, and %d of %d passing %s.", counts.passed, all.passed,
            all.passed == 1 ? "one" : "ones");
}

char *summary_of_cause(struct inquiry *inquiry, const struct suspect *cause,
                       const struct spectrum *spectrum)
{
    static const char *const leads[ODDITY_KINDS] = {
        [ODDITY_NONE] = "The likeliest cause is at ",
        [ODDITY_SKIPPED_WRITE] = "A write never came, because of ",
        [ODDITY_CHANGED_IN_PLACE] = "A function changed an object that it was only lent, at ",
        [ODDITY_CLOCK] = "The result depends on the clock, at ",
        [ODDITY_RANDOM] = "The result depends on chance, at ",
        [ODDITY_OUTSIDE] = "The result depends on outside input, at ",
    };
    struct phrase phrase;
    FILE *text = phrase_begin(&phrase);
    if (put_oddity(text, inquiry, cause->oddity))
        return phrase_end(&phrase);
    uint32_t at = inquiry->slice.items[cause->visit].operation;
    // A line that only ran nearby is not known to have a part in the result.
    bool is_linked = !inquiry->slice.items[cause->visit].is_guess;
    const char *lead = leads[is_linked ? cause->oddity.kind : ODDITY_NONE];
    if (cause->is_origin)
        put_description(text, inquiry, 0);
    fputs(cause->is_origin ? ". That came from " : lead, text);
    phrase_place(text, inquiry, at);
    fputs(", where ", text);
    put_description(text, inquiry, cause->visit);
    fputs(".", text);
    if (!cause->oddity.kind)
        put_evidence(text, spectrum, inquiry_line(inquiry, at));
    return phrase_end(&phrase);
}

// What an expression computes is one operation, whose inputs are the values that it has read.
static bool has_called_function(const struct graph *graph)
{
    uint32_t value = graph->flow->goal.value;
    struct flow_inputs inputs = flow_inputs_of(graph->flow, value);
    bool is_own = graph->operations[value].kind == FLOW_COMPUTE && !*graph_name(graph, value);
    for (size_t i = 0; is_own && i < inputs.count; i++)
        if (graph_is_function(graph, inputs.items[i].operation))
            return true;
    return false;
}

char *summary_of_loss(struct inquiry *inquiry)
{
    const struct graph *graph = &inquiry->graph;
    if (has_called_function(graph))
        return copy_text("The expression uses a function. What that did for it is no part of the "
                         "run, and was not followed.");
    uint32_t end = links_first_source(graph, inquiry->subject.actual);
    uint8_t kind = graph->operations[end].kind;
    if (!end || !graph_users_operation(graph, end))
        return NULL;
    struct member_source source =
        kind == FLOW_READ ? members_find_source(graph, end) : (struct member_source){0};
    bool is_unseen = kind == FLOW_UNSEEN ||
                     (kind == FLOW_READ &&
                      (!source.whole || graph->operations[source.whole].kind == FLOW_UNSEEN));
    if (!is_unseen && !source.is_lost)
        return NULL;
    struct phrase phrase;
    FILE *text = phrase_begin(&phrase);
    fputs("The trail of the value ends at ", text);
    phrase_place(text, inquiry, end);
    fputs(": no traced code had set it. `reprise changes` can search for a write.", text);
    return phrase_end(&phrase);
}
