// Tells whether a failure is a wait, finds out when that began and ended, and asks the runtime what
// was waited for.
#include "server/why/waits/trail.h"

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

// The message says so if the thread was stopped in its event loop.
static bool was_running(const struct failure *failure)
{
    return (failure->kind == FAILURE_TIMEOUT || failure->kind == FAILURE_SIGNAL) &&
           !strstr(failure->message, "This is the last statement");
}

static bool is_error_of(const struct mark *mark, const struct failure *failure)
{
    return mark->process == failure->process && mark->event >= point_of(failure->point).event &&
           says_time_ran_out(mark->message);
}

// Gives the limit that a runner's message names, or 0.
static int64_t limit_ns_in(const char *message)
{
    enum { NANOSECONDS_PER_MS = 1000000, MOST_DIGITS = 9 };
    for (const char *at = message; *at && *at != '\n'; at++) {
        size_t digits = strspn(at, "0123456789");
        if (digits && digits <= MOST_DIGITS && starts_with(at + digits + (at[digits] == ' '), "ms"))
            return strtoll(at, NULL, 10) * NANOSECONDS_PER_MS;
        at += digits ? digits - 1 : 0;
    }
    return 0;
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
        trail->test_start = test_edge(reader_run(trail->request->scope.reader), attempt, false);
        options->start = attempt->start->event;
        int64_t limit_ns = limit_ns_in(failure->message), start_ns = attempt->start->time_ns;
        if (limit_ns && start_ns > 0 && start_ns < INT64_MAX - limit_ns)
            options->deadline_ns = start_ns + limit_ns;
        options->attempt = (uint64_t)attempt->start->attempt;
    }
    ARRAY_EACH (mark, &log->marks) {
        bool is_own = !options->attempt || (uint64_t)mark->attempt == options->attempt;
        if (!ends_process(failure) && is_own && is_error_of(mark, failure) &&
            mark->event < options->until)
            options->until = mark->event;
    }
}

// Fills in a link from the stack at the failure.
static bool read_failure(struct trail *trail, const struct selected_point *selected,
                         struct wait_link *link)
{
    stack_list stacks = {0};
    if (!query_go_to(trail->request, selected->at, trail->error) ||
        !debugger_stacks(trail->debugger, &stacks, trail->error))
        return false;
    *link = (struct wait_link){.kind = LINK_BUSY, .point = trail->options.failure};
    for (size_t i = 0; stacks.count && i < stacks.items->frames.count; i++)
        if (stacks.items->frames.items[i].kind == FRAME_LIVE)
            ARRAY_PUSH(&link->callers, stacks.items->frames.items[i].location);
    stack_list_free(&stacks);
    if (link->callers.count)
        link->location = link->callers.items[0];
    return true;
}

static bool explain_running(struct trail *trail, const struct selected_point *selected)
{
    struct wait_link link;
    if (!read_failure(trail, selected, &link))
        return false;
    trail->waiting.until = link.point;
    if (!starts_with(trail->failure->message, "still computing"))
        link.kind = LINK_SYSTEM_CALL;
    if (trail_add_link(trail, &link, "it was still running here")) {
        const char *where = trail_where(trail, trail_place(trail, link.location));
        trail_add_sentence(trail,
                           trail_format(trail, "The program was still running at %s.", where));
        bool has_loop = loops_explain_busy(trail, &link);
        if (!has_loop && link.kind == LINK_BUSY)
            trail_lose(trail, "no loop of the user's is around the code that was running");
        else if (!has_loop)
            trail_blame_last(trail, "no-answer");
    }
    wait_link_free(&link);
    return true;
}

// A runner also fails a test that has taken too long without waiting.
static bool explain_slowness(struct trail *trail, const struct selected_point *selected)
{
    struct wait_link link;
    if (!read_failure(trail, selected, &link))
        return false;
    trail_add_link(trail, &link, "this is the last statement that ran before the time was up");
    wait_link_free(&link);
    trail_add_sentence(trail, "None of the user's promises was pending when the time ran out.");

    // The test may have returned a library's request to the runner.
    if (handoffs_explain_unanswered(trail, trail->options.failure))
        return true;
    trail_add_sentence(trail, "`reprise profile` shows where the time went.");
    trail_lose(trail, "no wait of the user's was found");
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
    trail->debugger = request->debugger;
    if (!trail->ops->has_one_timeline && was_running(trail->failure))
        return explain_running(trail, selected);
    if (!trail->ops->waiting(&request->scope, trail->target, &trail->options, &trail->waiting,
                             trail->error))
        return false;
    debugger_catch_up(request->debugger);
    if (trail->waiting.links.count && trail->waiting.links.items->thread)
        threads_explain(trail);
    else
        promises_explain(trail);
    if (trail->chain->steps.count || trail->has_failed || trail->ops->has_one_timeline)
        return true;
    chain_free(trail->chain);
    return explain_slowness(trail, selected);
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
