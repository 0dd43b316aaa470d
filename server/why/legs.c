#include "server/why/legs.h"

#include "server/why/arrivals.h"
#include "server/why/crossing.h"
#include "server/why/steps.h"
#include "server/why/summary.h"

#include <stdlib.h>

enum { STEPS_BEFORE_CROSSING = 6 };

// Input is blamed only if no line that has worked on it ranks higher than this.
#define OUTSIDE_SCORE 0.7F

// A sender's line is blamed only if it ranks this many times as high as the receiver's.
#define NEARER_ADVANTAGE 1.1F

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

static const struct spectrum *spectrum_of(const struct explanation *explanation, struct leg leg)
{
    return leg.goal.process == explanation->process ? explanation->spectrum : NULL;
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

static bool add_in_its_thread(struct explanation *explanation, struct leg leg, struct error *error)
{
    const struct query_scope *scope = &explanation->request->scope;
    const struct target *target = debugger_target(leg.debugger);
    const struct process *process = selection_find_process(scope->reader, leg.goal.process, error);
    if (!process)
        return false;
    if (process == target->process && leg.goal.thread == target->thread)
        return legs_add(explanation, leg, error);
    leg.debugger = query_debugger_open(scope, process, leg.goal.thread, error);
    bool is_followed = leg.debugger && legs_add(explanation, leg, error);
    debugger_free(leg.debugger);
    return is_followed;
}

bool legs_add_further(struct explanation *explanation, struct leg leg, struct error *error)
{
    return keep_going(explanation->chain, add_in_its_thread(explanation, leg, error), error);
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
    if (!legs_have_room(chain)) {
        chain->lost =
            chain->lost
                ?: format_text("The chain is cut at step %zu, whose data the run itself had sent.",
                               leg.explains);
        return true;
    }
    leg.goal = crossing->sender;
    leg.focus = (struct slice_focus){.member = arrival->member, .value = arrival->value};
    leg.is_guess = crossing->is_guess;
    // What seemed to be outside input is none.
    explanation->score *= chain->pattern == oddity_name(ODDITY_OUTSIDE) ? 0 : NEARER_ADVANTAGE;
    return legs_add_further(explanation, leg, error);
}

static bool works_on_value(const struct inquiry *inquiry, uint32_t visit)
{
    const struct visit *found = &inquiry->slice.items[visit];
    uint8_t kind = inquiry->flow.operations[found->operation].kind;
    return graph_is_users(&inquiry->graph, found->operation) && !found->is_loose &&
           (kind == FLOW_COMPUTE || kind == FLOW_BRANCH) && found->is_data;
}

static bool add_steps(struct explanation *explanation, struct leg leg, struct inquiry *inquiry,
                      const suspect_list *suspects, struct error *error)
{
    struct chain *chain = explanation->chain;
    size_t first = chain->steps.count, room = leg.most - first;
    struct arrival arrival = {0};
    struct crossing crossing = {0};
    bool is_added =
        room <= LEG_LEAST_STEPS ||
        keep_going(chain, find_crossing(inquiry, suspects, &arrival, &crossing, error), error);
    struct choice choice = {.cause = suspects->count ? suspects->items[0].visit : 0, .most = room};
    if (crossing.kind == CROSSING_SENT)
        choice = (struct choice){.cause = arrival.visit,
                                 .most = room - LEG_LEAST_STEPS < STEPS_BEFORE_CROSSING
                                             ? room - LEG_LEAST_STEPS + 1
                                             : STEPS_BEFORE_CROSSING};
    pick_list picks = choice_make(inquiry, suspects, choice);
    is_added = is_added && steps_add(inquiry, &picks, leg.explains, chain, error);
    if (is_added && picks.items[0].number > first)
        chain->steps.items[first].is_guess = leg.is_guess;
    const struct suspect *cause = suspects->items;
    if (is_added && cause)
        blame(explanation, summary_of_cause(inquiry, cause, spectrum_of(explanation, leg)),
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

bool legs_add(struct explanation *explanation, struct leg leg, struct error *error)
{
    struct inquiry inquiry = {.request = explanation->request,
                              .debugger = leg.debugger,
                              .goal = leg.goal,
                              .test = leg.test,
                              .expression = leg.expression,
                              .is_wait = leg.is_wait,
                              .message = leg.message};
    bool is_followed = inquiry_trace(&inquiry, leg.focus, error);
    if (is_followed && !inquiry_line_number(&inquiry, inquiry.subject.operation)) {
        explanation->chain->lost = copy_text(
            "None of the user's own code was running there, so there is no value to follow.");
    } else if (is_followed) {
        if (!spectrum_wait(explanation->spectrum))
            query_scope_note(&explanation->request->scope,
                             "counting which tests ran each line took too long, so the guess rests "
                             "on fewer tests");
        suspect_list suspects = suspects_rank(&inquiry, spectrum_of(explanation, leg));
        is_followed = add_steps(explanation, leg, &inquiry, &suspects, error);
        ARRAY_FREE(&suspects);
    }
    inquiry_free(&inquiry);
    return is_followed;
}
