// Follows a function that was never called, such as a promise's `resolve`, through the text: to the
// calls that name it, those that are given it, and the variables and collections that keep it.
#include "server/why/waits/trail.h"

#include <stdlib.h>

#define ADDERS " push unshift add set enqueue "
#define TAKERS " shift pop get splice dequeue forEach values at find "

// A function is followed through this many names, such as `resolve`, `waiters` and `next`.
enum { MOST_NAMES = 3 };

struct name_search {
    const char *name;
    const struct source_text *text; // or NULL for all
    struct text_range within;
    int depth;
};

static struct finding follow_name(struct trail *trail, struct name_search search);

// A callee of the user's is known by the frame that the call has entered.
static struct finding follow_into(struct trail *trail, uint32_t run, size_t number)
{
    struct operations callees = graph_callees(&trail->graph, run);
    if (!callees.count || flow_input(&trail->flow, run, ROLE_CALLEE) == 0 ||
        *graph_name(&trail->graph, run))
        return (struct finding){0};
    const struct flow_function *function = flow_function_of(&trail->flow, callees.items[0]);
    struct place inside = {0};
    for (uint32_t i = 0; i < function->site_count; i++)
        if (trail->flow.sites[function->first_site + i].kind == SITE_CALL ||
            trail->flow.sites[function->first_site + i].kind == SITE_WRITE)
            inside = trail->sites[function->first_site + i].text
                         ? trail->sites[function->first_site + i]
                         : inside;
    if (!inside.text)
        return (struct finding){0};
    return callbacks_follow_parameter(trail, inside.text,
                                      syntax_function_around(inside.text, inside.offset), number);
}

// A call that was last made before the wait's subject may have been skipped for this one.
static bool is_missed(struct trail *trail, struct call_place call, uint32_t run,
                      struct finding *finding)
{
    if (run && run >= trail->since)
        return false;
    *finding = misses_explain(trail, call);
    return !run || finding->merit >= FOUND_SKIP;
}

static struct finding follow_argument(struct trail *trail, struct call_place call, size_t offset)
{
    uint32_t run = trail_run_of(trail, call);
    struct finding finding;
    if (is_missed(trail, call, run, &finding))
        return finding;
    if (trail->tries_left-- <= 0)
        return (struct finding){0};
    finding = follow_into(trail, run, text_item_number(call.text, call.call.arguments, offset));
    if (!finding.merit)
        return handoffs_explain(trail, call, run);
    finding_note_first(&finding, run,
                       trail_format(trail, "the callback was given to `%s` here",
                                    trail_quote(trail, call.text, call.call.name)));
    return finding;
}

// Gives the variable that gets what an expression with that word gives, as in `a = b.shift()` and
// `for (const a of b)`.
static struct text_range receiving_variable(const struct source_text *text, struct text_range word)
{
    while (text_char_before(text, word.start) == '.' &&
           text_word_before(text, text_skip_back(text, word.start) - 1).end)
        word = text_word_before(text, text_skip_back(text, word.start) - 1);
    struct text_range before = text_word_before(text, word.start);
    return text_is_among(text, before, " of ") ? text_word_before(text, before.start)
                                               : syntax_assignee(text, word.start);
}

// Follows a function from one use of the collection that keeps it.
static struct finding follow_taking(struct trail *trail, const struct source_text *text,
                                    struct text_range use, int depth)
{
    struct text_call call = {0};
    if (text_char_after(text, use.end) == '.')
        call = syntax_call_of(text, text_word_after(text, text_skip(text, use.end) + 1));
    if (call.name.end && !text_is_among(text, call.name, TAKERS))
        return (struct finding){0};
    struct finding best = {0};
    struct text_range variable = receiving_variable(text, use);
    struct name_search search = {
        .name = trail_quote(trail, text, variable),
        .text = text,
        .within = {.start = use.end, .end = syntax_function_around(text, use.start).body.end},
        .depth = depth + 1};
    if (variable.end)
        best = follow_name(trail, search);
    if (call.name.end && best.merit < FOUND_SKIP)
        finding_prefer(&best,
                       misses_explain(trail, (struct call_place){.text = text, .call = call}));
    return best;
}

static struct finding follow_collection(struct trail *trail, struct call_place adding, int depth)
{
    uint32_t run = trail_run_of(trail, adding);
    struct finding missed, best = {0};
    if (is_missed(trail, adding, run, &missed))
        return missed;
    const char *name = trail_quote(trail, adding.text, adding.call.receiver);
    struct text_range all = {.end = adding.text->size};
    const char *names = trail_format(trail, " %s ", name);
    TEXT_EACH (use, adding.text, all, names)
        finding_prefer(&best, follow_taking(trail, adding.text, use, depth));
    if (!best.merit)
        best = (struct finding){.merit = FOUND_UNUSED,
                                .reason = trail_format(trail, "nothing took it out of `%s`", name)};
    finding_note_first(&best, run,
                       trail_format(trail, "what would end the wait was kept in `%s`", name));
    return best;
}

// The value at that offset, which ends at `end`, is the function.
static struct finding follow_value(struct trail *trail, struct place place, struct name_search from)
{
    const struct source_text *text = place.text;
    struct text_range assignee = syntax_assignee(text, place.offset);
    struct text_range group = text_group_around(text, place.offset);
    bool is_item = strchr("({,", text_char_before(text, place.offset));
    bool is_shorthand = is_item && group.end && text->code[group.start] == '{' && from.text;
    if (assignee.end || is_shorthand) {
        struct name_search search = {.name = assignee.end ? trail_quote(trail, text, assignee)
                                                          : from.name,
                                     .depth = from.depth + 1};
        return follow_name(trail, search);
    }
    struct call_place call = {.text = text, .call = syntax_call_around(text, place.offset)};
    if (!is_item || !call.call.name.end)
        return (struct finding){0};
    if (call.call.receiver.end && text_is_among(text, call.call.name, ADDERS))
        return follow_collection(trail, call, from.depth);
    return follow_argument(trail, call, place.offset);
}

// Every promise has a `resolve` of its own, so in all the sources that name counts only as a
// member, or where it was taken out of an object.
static bool is_other_parameter(struct trail *trail, const struct source_text *text,
                               struct text_range use, const char *names)
{
    struct text_range owner = {0};
    if (text_char_before(text, use.start) == '.')
        owner = text_word_before(text, text_skip_back(text, use.start) - 1);
    if (text_char_before(text, use.start) == '.')
        return text_is_among(text, owner, " Promise path require meta ");
    for (struct text_function function = syntax_function_around(text, use.start);
         function.body.end && trail->tries_left > 0;
         function = syntax_function_around(text, function.start))
        for (size_t number = 0; number < 2; number++)
            if (text_is_among(text, syntax_parameter(text, function, number), names))
                return true;
    return false;
}

// Gives the start of `a.b.c`, or of Java's `a.b::c`, from that of `c`.
static size_t start_of_path(const struct source_text *text, size_t start)
{
    if (start > 2 && starts_with(text->code + start - 2, "::") &&
        text_word_before(text, start - 2).end)
        start = text_word_before(text, start - 2).start;
    while (text_char_before(text, start) == '.' &&
           text_word_before(text, text_skip_back(text, start) - 1).end)
        start = text_word_before(text, text_skip_back(text, start) - 1).start;
    return start;
}

static struct finding follow_name_in(struct trail *trail, const struct source_text *text,
                                     struct name_search search)
{
    struct finding best = {0};
    const char *names = trail_format(trail, " %s ", search.name);
    struct text_range within = search.text ? search.within : (struct text_range){.end = text->size};
    TEXT_EACH (use, text, within, names) {
        bool is_member = text_char_before(text, use.start) == '.';
        if (search.text ? is_member : is_other_parameter(trail, text, use, names))
            continue;
        struct call_place call = {.text = text, .call = syntax_call_of(text, use)};
        size_t start = start_of_path(text, use.start);
        if (call.call.name.end)
            finding_prefer(&best, misses_explain(trail, call));
        else if (!strchr(".=(", text_char_after(text, use.end)))
            finding_prefer(
                &best, follow_value(trail, (struct place){.text = text, .offset = start}, search));
    }
    return best;
}

static struct finding follow_name(struct trail *trail, struct name_search search)
{
    struct finding best = {0};
    if (search.depth >= MOST_NAMES || trail->tries_left-- <= 0)
        return best;
    if (search.text)
        return follow_name_in(trail, search.text, search);
    for (size_t i = 0; i < trail->texts.count; i++)
        finding_prefer(&best, follow_name_in(trail, trail->texts.items[i], search));
    return best;
}

struct finding callbacks_follow_parameter(struct trail *trail, const struct source_text *text,
                                          struct text_function function, size_t number)
{
    struct text_range parameter = syntax_parameter(text, function, number);
    if (!parameter.end)
        return (struct finding){0};
    struct name_search search = {
        .name = trail_quote(trail, text, parameter), .text = text, .within = function.body};
    if (text_find(text, function.body, trail_format(trail, " %s ", search.name)).end)
        return follow_name(trail, search);
    struct place place = {.text = text, .offset = parameter.start};
    return (struct finding){.merit = FOUND_UNUSED,
                            .reason = trail_format(trail, "the function at %s never uses `%s`",
                                                   trail_where(trail, place), search.name)};
}

struct finding callbacks_follow_members(struct trail *trail, const char *name)
{
    return follow_name(trail, (struct name_search){.name = name});
}

struct finding callbacks_follow_function(struct trail *trail, const struct source_text *text,
                                         struct text_function function)
{
    if (!function.body.end)
        return (struct finding){0};
    if (!function.name.end)
        return follow_value(trail, (struct place){.text = text, .offset = function.start},
                            (struct name_search){0});
    const char *name = trail_quote(trail, text, function.name);
    struct finding finding = follow_name(trail, (struct name_search){.name = name, .depth = 1});
    if (!finding.merit)
        return (struct finding){
            .merit = FOUND_UNUSED,
            .pattern = "skipped-call",
            .reason = trail_format(trail, "`%s` was not called during the wait", name)};
    finding.reason = trail_format(trail, "`%s` was not called, since %s", name, finding.reason);
    return finding;
}
