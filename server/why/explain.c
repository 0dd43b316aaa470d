#include "server/why/explain.h"

#include "server/why/arrivals.h"
#include "server/why/crossing.h"
#include "server/why/steps.h"
#include "server/why/summary.h"
#include "server/why/waits/waits.h"

#include <stdlib.h>

// A crossing is followed only if this many steps are left for its other side.
enum { LEAST_STEPS = 4, STEPS_BEFORE_CROSSING = 6 };

// Input is blamed only if no line that has worked on it ranks higher than this.
#define OUTSIDE_SCORE 0.7F

// A part of the chain, which lies in one flow.
struct leg {
    struct debugger *debugger;
    struct point goal;
    const struct test *test;
    const char *expression, *message;
    struct slice_focus focus;
    size_t explains; // the step that its first one explains, or 0
    bool is_guess;   // that it does
    size_t most;     // steps that the chain may have with it
};

struct explanation {
    struct query_request *request;
    struct chain *chain;
    struct spectrum *spectrum; // of the first leg's process, or NULL
    int process;
    char *cause; // a sentence on the likeliest cause so far, or NULL
    float score; // of that cause
};

static bool follow(struct explanation *explanation, struct leg leg, struct error *error);

static size_t step_of(struct inquiry *inquiry, const pick_list *picks, uint32_t visit)
{
    const struct visit *visits = inquiry->slice.items;
    uint32_t line = inquiry_line_number(inquiry, visits[visit].operation);
    size_t index = picks->count - 1;
    while (index &&
           inquiry_line_number(inquiry, visits[picks->items[index].visit].operation) != line)
        index--;
    return picks->items[index].number;
}

static void blame(struct explanation *explanation, char *sentence, float score, size_t step,
                  const char *pattern)
{
    if (score < explanation->score) {
        free(sentence);
        return;
    }
    free(explanation->cause);
    explanation->cause = sentence;
    explanation->score = score;
    explanation->chain->cause = step;
    explanation->chain->pattern = pattern;
}

// The steps so far are still right if a further replay fails.
static bool keep_going(struct chain *chain, bool has_worked, const struct error *error)
{
    if (has_worked || error->code == ERROR_INTERRUPTED)
        return has_worked;
    free(chain->lost);
    chain->lost = format_text("The trail could not be followed further: %.*s",
                              (int)strcspn(error->text, "\n"), error->text);
    return true;
}

static bool follow_further(struct explanation *explanation, struct leg leg, struct error *error)
{
    const struct query_scope *scope = &explanation->request->scope;
    const struct target *target = debugger_target(leg.debugger);
    const struct process *process = selection_find_process(scope->reader, leg.goal.process, error);
    if (!process)
        return false;
    if (process == target->process && leg.goal.thread == target->thread)
        return follow(explanation, leg, error);
    leg.debugger = query_debugger_open(scope, process, leg.goal.thread, error);
    bool is_followed = leg.debugger && follow(explanation, leg, error);
    debugger_free(leg.debugger);
    return is_followed;
}

// What is odd on this side outranks whatever the sender did.
static bool find_crossing(struct inquiry *inquiry, const suspect_list *suspects,
                          struct arrival *arrival, struct crossing *crossing, struct error *error)
{
    enum oddity_kind odd = suspects->count ? suspects->items[0].oddity.kind : ODDITY_NONE;
    if (odd && odd != ODDITY_OUTSIDE)
        return true;
    *arrival = arrivals_find(inquiry);
    if (!arrival->text && !arrival->value)
        return true;
    struct target *target = debugger_target(inquiry->debugger);
    struct crossing_search search = {
        .text = arrival->text, .member = arrival->member, .value = arrival->value};
    if (!target->runtime->queries->flow_point(target, &inquiry->flow, arrival->operation,
                                              &search.before, error))
        return false;

    // The call that has read the data may only have begun at that point.
    if (arrival->operation + 1 < inquiry->flow.operation_count)
        search.before.event = flow_stretch_of(&inquiry->flow, arrival->operation + 1)->event;
    return crossing_find(inquiry->request, search, crossing, error);
}

static bool cross(struct explanation *explanation, struct leg leg, const struct arrival *arrival,
                  const struct crossing *crossing, struct error *error)
{
    struct chain *chain = explanation->chain;
    struct chain_step *step = &chain->steps.items[leg.explains - 1];
    char *text = format_text("%s; the data came from %s", step->text, crossing->channel);
    free(step->text);
    step->text = text;
    if (crossing->kind == CROSSING_OUTSIDE) {
        blame(explanation,
              format_text("The value came from outside the run, from %s.", crossing->channel),
              chain->pattern == oddity_name(ODDITY_OUTSIDE) ? explanation->score : OUTSIDE_SCORE,
              leg.explains, oddity_name(ODDITY_OUTSIDE));
        return true;
    }
    if (crossing->kind == CROSSING_BY_LIBRARY) {
        chain->lost = chain->lost
                          ?: format_text("The trail ends at step %zu: a library of the run had "
                                         "made that data, and sent it.",
                                         leg.explains);
        return true;
    }
    if (chain->steps.count + 2 > CHAIN_MOST_STEPS) {
        chain->lost =
            chain->lost
                ?: format_text("The chain is cut at step %zu, whose data the run itself had sent.",
                               leg.explains);
        return true;
    }
    leg.goal = crossing->sender;
    leg.focus = (struct slice_focus){.member = arrival->member, .value = arrival->value};
    leg.is_guess = crossing->is_guess;
    // Of two equal suspects the nearer is blamed. What seemed to be outside input is none.
    explanation->score *= chain->pattern == oddity_name(ODDITY_OUTSIDE) ? 0 : 1.1F;
    return keep_going(chain, follow_further(explanation, leg, error), error);
}

static bool works_on_value(const struct inquiry *inquiry, uint32_t visit)
{
    const struct visit *found = &inquiry->slice.items[visit];
    uint8_t kind = inquiry->flow.operations[found->operation].kind;
    return graph_is_users(&inquiry->graph, found->operation) && !found->is_loose &&
           (kind == FLOW_COMPUTE || kind == FLOW_BRANCH) && found->is_data;
}

static bool add_leg(struct explanation *explanation, struct leg leg, struct inquiry *inquiry,
                    const suspect_list *suspects, struct error *error)
{
    struct chain *chain = explanation->chain;
    size_t first = chain->steps.count, room = leg.most - first;
    struct arrival arrival = {0};
    struct crossing crossing = {0};
    bool is_added =
        room <= LEAST_STEPS ||
        keep_going(chain, find_crossing(inquiry, suspects, &arrival, &crossing, error), error);
    struct choice choice = {.cause = suspects->count ? suspects->items[0].visit : 0, .most = room};
    if (crossing.kind == CROSSING_SENT)
        choice = (struct choice){.cause = arrival.visit,
                                 .most = room - LEAST_STEPS < STEPS_BEFORE_CROSSING
                                             ? room - LEAST_STEPS + 1
                                             : STEPS_BEFORE_CROSSING};
    pick_list picks = choice_make(inquiry, suspects, choice);
    is_added = is_added && steps_add(inquiry, &picks, leg.explains, chain, error);
    if (is_added && picks.items[0].number > first)
        chain->steps.items[first].is_guess = leg.is_guess;
    const struct suspect *cause = suspects->items;
    if (is_added && cause)
        blame(explanation,
              summary_of_cause(inquiry, cause,
                               leg.goal.process == explanation->process ? explanation->spectrum
                                                                        : NULL),
              cause->score, step_of(inquiry, &picks, cause->visit),
              cause->is_origin ? ORIGIN_PATTERN : oddity_name(cause->oddity.kind));
    // Code that has only received the data, or passed it on, is not to blame for it.
    if (cause && crossing.kind == CROSSING_SENT && !works_on_value(inquiry, cause->visit))
        explanation->score = 0;
    if (is_added && crossing.kind) {
        struct leg next = {.debugger = leg.debugger,
                           .explains = step_of(inquiry, &picks, arrival.visit),
                           .most = leg.most};
        is_added = cross(explanation, next, &arrival, &crossing, error);
    } else if (is_added && !chain->lost) {
        chain->lost = summary_of_loss(inquiry);
    }
    ARRAY_FREE(&picks);
    arrival_free(&arrival);
    free(crossing.channel);
    return is_added;
}

static bool follow(struct explanation *explanation, struct leg leg, struct error *error)
{
    struct inquiry inquiry = {.request = explanation->request,
                              .debugger = leg.debugger,
                              .goal = leg.goal,
                              .test = leg.test,
                              .expression = leg.expression,
                              .message = leg.message};
    bool is_followed = inquiry_trace(&inquiry, leg.focus, error);
    if (is_followed && !inquiry_line_number(&inquiry, inquiry.subject.operation)) {
        explanation->chain->lost = copy_text(
            "None of the user's own code was running there, so there is no value to follow.");
    } else if (is_followed) {
        spectrum_wait(explanation->spectrum);
        suspect_list suspects = suspects_rank(
            &inquiry, leg.goal.process == explanation->process ? explanation->spectrum : NULL);
        is_followed = add_leg(explanation, leg, &inquiry, &suspects, error);
        ARRAY_FREE(&suspects);
    }
    inquiry_free(&inquiry);
    return is_followed;
}

static const struct test *find_failed_test(const struct test_log *log,
                                           const struct failure *failure)
{
    ARRAY_EACH (test, &log->tests)
        if (failure && test->has_failed && text_is(test->name, failure->test) &&
            test_last_attempt(log, test)->start->process == failure->process)
            return test;
    return NULL;
}

static void sum_up(struct explanation *explanation)
{
    struct chain *chain = explanation->chain;
    chain->is_guess = explanation->cause && !text_is(chain->pattern, ORIGIN_PATTERN);
    if (explanation->cause)
        chain->summary = copy_text(explanation->cause);
    else if (chain->steps.count)
        chain->summary = format_text("No other line was found that led to this: %s.",
                                     chain->steps.items[0].text);
    else
        chain->summary = copy_text("No cause was found.");
}

static bool explain_value(struct explanation *explanation, const struct selected_point *selected,
                          const char *expression, struct error *error)
{
    struct query_request *request = explanation->request;
    struct leg leg = {.goal = point_of(selected->at),
                      .expression = expression,
                      .test = find_failed_test(&request->tests.log, selected->failure),
                      .most = CHAIN_MOST_STEPS};
    bool is_exact = leg.goal.process && !point_is_test(leg.goal);
    if (selected->failure && !expression)
        leg.message = selected->failure->message;
    if (is_exact && leg.message)
        explanation->spectrum = spectrum_start(request, leg.goal);
    const struct target *target = query_go_to(request, is_exact ? NULL : selected->at, error);
    if (!target)
        return false;
    leg.debugger = request->debugger;
    if (!is_exact)
        leg.goal = target->present->point;
    if (!follow(explanation, leg, error))
        return false;
    sum_up(explanation);
    return true;
}

// The wait's own summary stands, and the value that decided it adds its steps.
static bool follow_lead(struct explanation *explanation, const struct wait_lead *lead,
                        struct error *error)
{
    struct chain *chain = explanation->chain;
    struct chain kept = *chain;
    size_t most = chain->steps.count + LEAST_STEPS;
    if (!lead->point.process || chain->steps.count + 2 > CHAIN_MOST_STEPS)
        return true;
    if (!query_go_to(explanation->request, NULL, error))
        return false;
    struct leg leg = {.debugger = explanation->request->debugger,
                      .goal = lead->point,
                      .expression = lead->expression,
                      .explains = chain->steps.count,
                      .most = most < CHAIN_MOST_STEPS ? most : CHAIN_MOST_STEPS};
    bool is_followed = keep_going(chain, follow_further(explanation, leg, error), error);
    chain->cause = kept.cause;
    chain->pattern = kept.pattern;
    return is_followed;
}

bool explain(struct query_request *request, const struct selected_point *selected,
             const char *expression, struct chain *chain, struct error *error)
{
    struct explanation explanation = {
        .request = request, .chain = chain, .process = selected->process->id};
    struct wait_lead lead = {0};
    bool is_explained = expression || waits_explain(request, selected, chain, &lead, error);
    if (is_explained && chain->steps.count)
        is_explained = follow_lead(&explanation, &lead, error);
    else if (is_explained)
        is_explained = explain_value(&explanation, selected, expression, error);
    spectrum_free(explanation.spectrum);
    free(explanation.cause);
    free(lead.expression);
    return is_explained;
}
