#include "server/why/explain.h"

#include "server/why/legs.h"
#include "server/why/recursions.h"
#include "server/why/statuses.h"
#include "server/why/waits/waits.h"

#include <stdlib.h>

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
    if (is_exact && leg.message && statuses_may_have_write(request, selected->failure) &&
        !(query_go_to(request, NULL, error) && statuses_find_write(request, &leg.goal, error)))
        return false;
    if (is_exact && leg.message)
        explanation->spectrum = spectrum_start(request, leg.goal);
    const struct target *target = query_go_to(request, is_exact ? NULL : selected->at, error);
    if (!target)
        return false;
    leg.debugger = request->debugger;
    if (!is_exact)
        leg.goal = target->present->point;
    if (!legs_add(explanation, leg, error))
        return false;
    sum_up(explanation);
    return expression || recursions_explain(request, selected, explanation->chain, error);
}

// The wait's own summary stands, and the value that decided it adds its steps. If the wait has not
// been explained in full, so do the lines that led up to it.
static bool follow_lead(struct explanation *explanation, const struct selected_point *selected,
                        const struct wait_lead *lead, struct error *error)
{
    struct chain *chain = explanation->chain;
    struct chain kept = *chain;
    bool has_other_tests = selected->failure && explanation->request->tests.log.attempts.count > 1;
    bool is_doubtful = !chain->pattern || chain->is_guess || text_is(chain->pattern, "no-answer");
    bool is_open = (has_other_tests && is_doubtful) || text_is(chain->pattern, "endless-loop");
    size_t most = is_open ? CHAIN_MOST_STEPS : chain->steps.count + LEG_LEAST_STEPS;
    struct point goal = lead->point;
    if (!goal.process && is_open)
        goal = chain->steps.items[chain->steps.count - 1].point;
    if (!goal.process || !legs_have_room(chain))
        return true;
    const struct failure *failure = is_open ? selected->failure : NULL;
    if (failure && goal.process == explanation->process)
        explanation->spectrum = spectrum_start(explanation->request, goal);
    if (!query_go_to(explanation->request, NULL, error))
        return false;
    struct leg leg = {.debugger = explanation->request->debugger,
                      .goal = goal,
                      .is_wait = is_open,
                      .message = failure ? failure->message : NULL,
                      .test = find_failed_test(&explanation->request->tests.log, failure),
                      .explains = chain->steps.count,
                      .most = most < CHAIN_MOST_STEPS ? most : CHAIN_MOST_STEPS};
    bool is_followed = legs_add_further(explanation, leg, error);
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
        is_explained = follow_lead(&explanation, selected, &lead, error);
    else if (is_explained)
        is_explained = explain_value(&explanation, selected, expression, error);
    spectrum_free(explanation.spectrum);
    free(explanation.cause);
    return is_explained;
}
