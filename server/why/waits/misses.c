// Finds out why a call was not made: which branch or throw took its function past it, or else why
// that function never ran.
#include "server/why/previews.h"
#include "server/why/waits/trail.h"

#include <stdlib.h>

enum { PASSAGES_TRIED = 16 };

// One call of the function that has the site.
struct passage {
    uint32_t frame;
    uint32_t last_ahead; // the last operation from which the site could still be reached
    uint32_t branch;     // the nearest to the site of those that led away from it
    uint32_t caught;     // the first catch after `last_ahead`
    uint32_t rejection;  // with which the last `await` ended, if nothing has been called since
    uint32_t last;
    bool has_arrived, knows_subject;
};

struct miss_search {
    struct trail *trail;
    struct call_place call;
    uint32_t site, first_site;
    bool *is_ahead; // by site from `first_site`: the call can be reached from it, going forwards
    ARRAY(struct passage) passages;
};

static bool is_ahead(const struct miss_search *search, uint64_t site)
{
    return site >= search->first_site && site <= search->site &&
           search->is_ahead[site - search->first_site];
}

// A branch may be a switch, which goes anywhere up to its target.
static void find_ways(struct miss_search *search)
{
    const struct flow_site *sites = search->trail->flow.sites;
    search->is_ahead = allocate(search->site - search->first_site + 1);
    search->is_ahead[search->site - search->first_site] = true;
    for (uint32_t at = search->site; at-- > search->first_site;) {
        struct flow_site site = sites[at];
        bool goes_on = site.kind != SITE_JUMP && site.kind != SITE_EXIT;
        bool jumps = (site.kind == SITE_JUMP || site.kind == SITE_BRANCH) && site.target > at;
        search->is_ahead[at - search->first_site] =
            (goes_on && is_ahead(search, at + 1)) || (jumps && is_ahead(search, site.target));
    }
}

static int compare_frame(const void *frame, const void *passage)
{
    uint32_t a = *(const uint32_t *)frame, b = ((const struct passage *)passage)->frame;
    return (a > b) - (a < b);
}

static void take_operation(struct miss_search *search, struct passage *passage, uint32_t number)
{
    const struct trail *trail = search->trail;
    const struct flow_operation *operation = &trail->flow.operations[number];
    passage->last = number;
    passage->knows_subject |=
        trail->subject && graph_object(&trail->graph, number) == trail->subject;
    if (operation->kind == FLOW_CATCH) {
        passage->caught = passage->caught ?: number;
        return;
    }

    passage->has_arrived |= trail_is_run_of(trail, number, search->call);
    if (!is_ahead(search, operation->site) && operation->kind != FLOW_ENTER)
        return;
    passage->last_ahead = number;
    passage->caught = 0;
    if (operation->kind == FLOW_RESUME || operation->kind == FLOW_CALL ||
        operation->kind == FLOW_BRANCH)
        passage->rejection = operation->is_rejection ? number : 0;
    if (operation->kind == FLOW_BRANCH && !is_ahead(search, operation->key) &&
        operation->site >= trail->flow.operations[passage->branch].site)
        passage->branch = number;
}

static void list_passages(struct miss_search *search)
{
    const struct flow *flow = &search->trail->flow;
    uint32_t function = flow->sites[search->site].function;
    for (uint32_t number = 1; number < search->trail->end; number++) {
        if (flow->sites[flow->operations[number].site].function != function)
            continue;
        uint32_t frame = graph_frame(&search->trail->graph, number);
        if (frame == number)
            ARRAY_PUSH(&search->passages, (struct passage){.frame = frame});
        struct passage *passage =
            search->passages.count ? bsearch(&frame, search->passages.items, search->passages.count,
                                             sizeof *passage, compare_frame)
                                   : NULL;
        if (passage)
            take_operation(search, passage, number);
    }
}

// A call that comes after an `if` is also missed when the `else` leaves the function.
static bool took_else(const struct trail *trail, uint32_t branch, struct text_statement statement)
{
    const struct source_text *text = trail_place_of(trail, branch).text;
    bool has_else = text_is_among(text, text_word_after(text, statement.body.end), " else ");

    // These two leave no operation that would show that the body ran.
    if (!has_else || text_find(text, statement.body, " break continue ").end)
        return false;
    const struct flow_operation *operations = trail->flow.operations;
    uint32_t frame = operations[branch].frame;
    for (uint32_t next = branch + 1; next <= trail->graph.last_in_frame[frame]; next++) {
        size_t offset = operations[next].frame == frame ? trail_place_of(trail, next).offset : 0;
        if (offset >= statement.body.start)
            return offset >= statement.body.end;
    }
    return false;
}

// A call that is ahead of another one in the same condition has the `if` around it.
static struct finding tell_branch(const struct miss_search *search, uint32_t branch)
{
    struct trail *trail = search->trail;
    struct place place = trail_place_of(trail, branch);
    struct finding finding = {.merit = FOUND_SKIP, .pattern = "skipped-call", .lead = branch};
    if (!place.text)
        return (struct finding){0};
    const struct source_text *text = place.text;
    struct text_range line = text_line(text, text_line_of(text, place.offset));
    struct text_range keyword = text_find(text, line, " if while for switch ");
    size_t inside = keyword.end > place.offset ? keyword.start : place.offset;
    struct text_statement statement =
        syntax_statement_around(text, inside, " if while for switch ");
    const char *where = trail_where(trail, place);
    const char *name = trail_quote(trail, text, search->call.call.name);
    size_t call = search->call.call.name.start;
    if (!statement.keyword.end || inside > statement.condition.end) {
        finding.reason = trail_format(trail, "a test at %s skipped that", where);
        finding_note(&finding, branch,
                     trail_format(trail, "a test here skipped the call of `%s`", name));
        return finding;
    }
    const char *condition = trail_quote(trail, text, statement.condition);
    bool is_in_body = call >= statement.body.start && call < statement.body.end;
    const char *outcome =
        is_in_body || took_else(trail, branch, statement) ? "was false" : "was true";
    if (text_is_among(text, statement.keyword, " switch "))
        outcome = "chose another case";
    else if (text_is_among(text, statement.keyword, " for ") &&
             text->code[statement.condition.end] != ';')
        outcome = "had no more items";
    finding.reason = trail_format(trail, "`%s` at %s %s", condition, where, outcome);
    finding_note(&finding, branch,
                 trail_format(trail, "`%s` %s, so `%s` was not called", condition, outcome, name));
    return finding;
}

// Gives the user's operation at which the passage's last call threw, or 0.
static uint32_t find_throw(const struct trail *trail, const struct passage *passage)
{
    const struct flow_operation *operations = trail->flow.operations;
    uint32_t thrown = passage->caught ? flow_input(&trail->flow, passage->caught, ROLE_SAME) : 0;
    thrown = thrown ?: passage->rejection;
    uint32_t end = passage->caught ?: trail->end;
    for (uint32_t number = passage->last_ahead; !thrown && number < end; number++) {
        bool throws = operations[number].kind == FLOW_THROW || operations[number].is_rejection;
        if (throws && graph_is_under(&trail->graph, number, passage->frame))
            thrown = number;
    }
    return thrown;
}

static struct finding tell_throw(const struct miss_search *search, const struct passage *passage,
                                 uint32_t thrown)
{
    struct trail *trail = search->trail;
    uint32_t source = flow_input(&trail->flow, thrown, ROLE_SAME);
    if (trail->flow.operations[thrown].is_rejection &&
        trail->flow.operations[source].kind == FLOW_THROW)
        thrown = source;
    char *preview = preview_value(&trail->graph, thrown);
    const char *error = trail_format(trail, "%s", preview ?: "an error");
    free(preview);
    uint32_t own = graph_users_operation(&trail->graph, thrown) ?: passage->last_ahead;
    const char *name = trail_quote(trail, search->call.text, search->call.call.name);
    struct finding finding = {.merit = FOUND_SKIP, .pattern = "swallowed-error"};
    finding.reason = trail_format(trail, "%s threw first (%s)", trail_where_ran(trail, own), error);
    // A runtime may place a catch at the end of what it guards.
    struct place catcher = trail_place_of(trail, passage->caught);
    bool has_catcher =
        catcher.text &&
        text_find(catcher.text, text_line(catcher.text, text_line_of(catcher.text, catcher.offset)),
                  " catch ")
            .end;
    if (passage->caught)
        finding.reason = trail_format(trail, "%s, and that was caught", finding.reason);
    if (passage->caught && has_catcher) {
        finding_note(
            &finding, passage->caught,
            trail_format(trail, "the error was caught here, and `%s` was not called", name));
    } else if (graph_frame(&trail->graph, own) != passage->frame) {
        finding_note(&finding, passage->last_ahead,
                     trail_format(trail, "this threw before `%s` was called", name));
    }
    finding_note(&finding, own, trail_format(trail, "%s was thrown here", error));
    return finding;
}

// A function that is part of the wait cannot end it.
static bool is_waiting(struct trail *trail, uint32_t operation)
{
    struct place place = trail_place_of(trail, operation);
    ARRAY_EACH (link, &trail->waiting.links)
        if (place_is_on_line_of(place, trail_place(trail, link->location)) &&
            (!link->thread || link->task == trail_task_of(trail, operation)))
            return true;
    return false;
}

static struct finding tell_stuck(const struct miss_search *search, const struct passage *passage)
{
    struct trail *trail = search->trail;
    uint32_t last = passage->last;
    for (uint32_t number = last; number < trail->end; number++)
        if (trail_place_of(trail, number).text &&
            graph_is_under(&trail->graph, number, passage->frame))
            last = number;
    if (is_waiting(trail, passage->last) || is_waiting(trail, last))
        return (struct finding){0};
    const char *who = trail_thread_of(trail, last) ?: "its function";
    struct finding finding = {.merit = FOUND_DELAY};
    finding.reason =
        trail_format(trail, "%s had not got past %s", who, trail_where_ran(trail, last));
    finding_note(&finding, last, trail_format(trail, "%s had not got past here", who));
    return finding;
}

static struct finding tell_passage(const struct miss_search *search, const struct passage *passage)
{
    bool ends_by_branch = search->trail->flow.operations[passage->last_ahead].kind == FLOW_BRANCH;
    uint32_t thrown = ends_by_branch ? 0 : find_throw(search->trail, passage);
    if (thrown)
        return tell_throw(search, passage, thrown);
    if (passage->branch && (ends_by_branch || passage->last != passage->last_ahead))
        return tell_branch(search, passage->branch);
    return passage->last == passage->last_ahead ? tell_stuck(search, passage) : (struct finding){0};
}

// What happened before the wait's subject was made is less likely to be about it.
static struct finding explain_passages(struct miss_search *search)
{
    struct finding best = {0};
    size_t tried = 0;
    for (size_t i = search->passages.count; i-- && tried < PASSAGES_TRIED;) {
        const struct passage *passage = &search->passages.items[i];
        if (passage->has_arrived)
            continue;
        tried++;
        struct finding finding = tell_passage(search, passage);
        if (passage->last < search->trail->since && finding.merit == FOUND_SKIP) {
            finding.merit = FOUND_EARLY_SKIP;
            finding.is_guess = true;
        }
        finding.knows_subject = finding.merit && passage->knows_subject;
        finding_prefer(&best, finding);
    }
    return best;
}

struct finding misses_explain(struct trail *trail, struct call_place call)
{
    if (trail->tries_left-- <= 0)
        return (struct finding){0};
    struct miss_search search = {.trail = trail, .call = call, .site = trail_site_of(trail, call)};
    struct finding finding = {0};
    bool has_run = false, has_run_since = false;
    if (search.site) {
        search.first_site =
            trail->flow.functions[trail->flow.sites[search.site].function].first_site;
        find_ways(&search);
        list_passages(&search);

        // A call that only a throw leads to, as in a `catch`, was not meant to end the wait.
        has_run_since = !is_ahead(&search, search.first_site);
        if (!has_run_since)
            finding = explain_passages(&search);
        ARRAY_EACH (passage, &search.passages)
            has_run_since |= passage->last >= trail->since || is_waiting(trail, passage->last);
        has_run = search.passages.count;
        free(search.is_ahead);
        ARRAY_FREE(&search.passages);
    }

    struct finding uncalled = {0};
    if (!has_run_since)
        uncalled = callbacks_follow_function(
            trail, call.text, syntax_function_around(call.text, call.call.name.start));

    // What has called the function once has not been silent.
    if (!has_run || uncalled.merit != FOUND_SILENCE)
        finding_prefer(&finding, uncalled);
    finding.ender = place_of_call(call);
    return finding;
}

struct finding misses_explain_named(struct trail *trail, const char *names)
{
    struct finding best = {0};
    call_places calls = trail_calls_named(trail, names);
    ARRAY_EACH (call, &calls)
        finding_prefer(&best, misses_explain(trail, *call));

    // Only its name says that the call is about this wait.
    best.is_guess |= !best.knows_subject;
    ARRAY_FREE(&calls);
    return best;
}
