// Tells whether a failure is a wait, finds out when that began and ended, and asks the runtime what
// was waited for.
#include "server/why/waits_trail.h"

#include <stdlib.h>

// Node exits with this if its main module is still awaiting something when the event loop drains.
#define UNSETTLED_AWAIT "exited with status 13"

// These are the runners' own words, and the JDK's.
static const char *const timeouts[] = {
    "test timed out",
    "hook timed out",
    "timeout of ",
    "timeout - async function",
    "timeout exceeded",
    "timed out while running tests",
    "execution timed out after",
    "execution exceeded timeout",
    "TimedOutException",
    "TimeoutException",
    "promise resolution is still pending",
    "returned by test never resolved",
    "function timed out",
    "test unfinished",
    "timeout!",
};

// An assertion may quote any words.
static bool says_time_ran_out(const char *message)
{
    char *line = format_text("%.*s", (int)strcspn(message, "\n"), message);
    bool is_assertion = strcasestr(line, "expect") || strstr(line, "AssertionError");
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(timeouts); i++)
        found |= !is_assertion && strcasestr(line, timeouts[i]);
    free(line);
    return found;
}

static bool ends_process(const struct failure *failure)
{
    return failure->kind == FAILURE_TIMEOUT || starts_with(failure->message, UNSETTLED_AWAIT) ||
           (failure->kind == FAILURE_SIGNAL &&
            (strstr(failure->message, "SIGTERM") || strstr(failure->message, "SIGINT") ||
             strstr(failure->message, "SIGKILL")));
}

static bool is_error_of(const struct mark *mark, const struct failure *failure)
{
    return mark->process == failure->process && mark->event >= point_of(failure->point).event &&
           says_time_ran_out(mark->message);
}

// A hook's error belongs to no attempt, or to one that has not begun.
static void find_span(struct trail *trail, const struct test_log *log)
{
    const struct failure *failure = trail->failure;
    struct waiting_options *options = &trail->options;
    ARRAY_EACH (attempt, &log->attempts) {
        const struct test *test = &log->tests.items[attempt->test];
        struct test_identity identity = {
            .name = test->name, .file = test->file, .line = test->line};
        if (attempt->start->process != failure->process ||
            !test_name_has_failure(identity, failure) ||
            attempt->start->event > options->failure.event)
            continue;
        options->start = attempt->start->event;
        options->attempt = (uint64_t)attempt->start->attempt;
    }
    ARRAY_EACH (mark, &log->marks) {
        bool is_own = !options->attempt || (uint64_t)mark->attempt == options->attempt;
        if (!ends_process(failure) && is_own && is_error_of(mark, failure) &&
            mark->event < options->until)
            options->until = mark->event;
    }
}

// The process was stopped while it ran the user's code, so the failure has the stack.
static bool explain_running(struct trail *trail, const struct selected_point *selected)
{
    stack_list stacks = {0};
    if (!query_go_to(trail->request, selected->at, trail->error) ||
        !debugger_stacks(trail->request->debugger, &stacks, trail->error))
        return false;
    struct wait_link link = {.kind = LINK_BUSY, .point = trail->options.failure};
    for (size_t i = 0; stacks.count && i < stacks.items->frames.count; i++)
        if (stacks.items->frames.items[i].kind == FRAME_LIVE)
            ARRAY_PUSH(&link.callers, stacks.items->frames.items[i].location);
    stack_list_free(&stacks);
    link.location = link.callers.count ? link.callers.items[0] : link.location;
    trail->waiting.until = link.point;
    if (trail_add_link(trail, &link, "it was still running here")) {
        const char *where = trail_where(trail, trail_place(trail, link.location));
        trail_add_sentence(trail,
                           trail_format(trail, "The program was still running at %s.", where));
        if (!loops_explain_busy(trail, &link))
            trail_lose(trail, "no loop of the user's is around the code that was running");
    }
    wait_link_free(&link);
    return true;
}

static bool explain(struct trail *trail, const struct selected_point *selected)
{
    struct query_request *request = trail->request;
    struct test_filter tests;
    bool fine = test_filter_open(&tests, &request->scope, NULL, TESTS_IF_RECORDED, trail->error);
    if (fine)
        find_span(trail, &tests.log);
    test_filter_close(&tests);
    trail->target = fine ? query_go_to(request, NULL, trail->error) : NULL;
    if (!trail->target)
        return false;
    if (!trail->ops->has_one_timeline && starts_with(trail->failure->message, "still computing"))
        return explain_running(trail, selected);
    if (!trail->ops->waiting(&request->scope, trail->target, &trail->options, &trail->waiting,
                             trail->error))
        return false;
    debugger_catch_up(request->debugger);
    if (trail->waiting.links.count && trail->waiting.links.items->thread)
        threads_explain(trail);
    else
        promises_explain(trail);
    return true;
}

bool waits_explain(struct query_request *request, const struct selected_point *selected,
                   struct chain *chain, struct wait_lead *lead, struct error *error)
{
    const struct failure *failure = selected->failure;
    const struct query_ops *ops = query_runtime(&request->scope)->queries;
    *lead = (struct wait_lead){0};
    if (!failure || !ops->waiting ||
        !(ends_process(failure) || says_time_ran_out(failure->message)))
        return true;
    struct trail trail = {.request = request,
                          .ops = ops,
                          .failure = failure,
                          .is_in_test = *failure->test,
                          .options = {.failure = point_of(selected->at), .until = END_OF_TIME},
                          .chain = chain,
                          .lead = lead,
                          .error = error};
    bool fine = explain(&trail, selected) && !trail.has_failed;
    trail_close(&trail);
    if (!chain->steps.count)
        chain_free(chain);
    return fine;
}
