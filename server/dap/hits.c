// Hit counts. They count from the start of the run, so that the fifth hit is the same place from
// either direction. V8 is not told of such a breakpoint: all its hits are found once, as a
// logpoint's are.
#include "server/dap/adapter.h"

#include <stdlib.h>
#include <string.h>

bool parse_hit_rule(const char *text, struct hit_rule *rule)
{
    static const struct {
        const char *sign;
        int test, shift;
    } signs[] = {{"===", HIT_EQUAL},   {"==", HIT_EQUAL},   {"=", HIT_EQUAL},
                 {"<=", HIT_BELOW, 1}, {"<", HIT_BELOW},    {">=", HIT_ABOVE, -1},
                 {">", HIT_ABOVE},     {"%", HIT_MULTIPLE}, {"", HIT_EQUAL}};
    *rule = (struct hit_rule){HIT_ALWAYS};
    if (!text || !*(text += strspn(text, " ")))
        return true;
    size_t i = 0;
    while (!starts_with(text, signs[i].sign))
        i++;
    const char *digits = text + strlen(signs[i].sign);
    char *end;
    long number = strtol(digits, &end, 10);
    if (end == digits || end[strspn(end, " ")] || number < 0 || number > INT32_MAX ||
        (!number && (signs[i].test != HIT_ABOVE || signs[i].shift)))
        return false;
    *rule = (struct hit_rule){signs[i].test, (size_t)(number + signs[i].shift)};
    return true;
}

static bool meets(struct hit_rule rule, size_t turn)
{
    return rule.test == HIT_EQUAL   ? turn == rule.number
           : rule.test == HIT_BELOW ? turn < rule.number
           : rule.test == HIT_ABOVE ? turn > rule.number
                                    : turn % rule.number == 0;
}

static bool find_hits(struct adapter *adapter, struct breakpoint *breakpoint, struct error *error)
{
    const char *condition = string_member(breakpoint->wish, "condition");
    char *statement = format_text("try { if (%s\n) console.log(0) } catch {}",
                                  condition && *condition ? condition : "true");
    text_list requests = {0};
    hit_list all = {0};
    ARRAY_EACH (binding, &breakpoint->bindings)
        ARRAY_PUSH(&requests, logging_request(binding->place, statement));
    breakpoint->counted = count_hits(adapter->session, &requests, &all, error);
    breakpoint->hits.count = 0;
    for (size_t i = 0; i < all.count; i++)
        if (meets(breakpoint->rule, i + 1))
            ARRAY_PUSH(&breakpoint->hits, all.items[i]);
    free(all.items);
    text_list_free(&requests);
    free(statement);
    return breakpoint->counted;
}

// Brings `*end` as near to `from` as the breakpoint's next hit in that direction.
static bool shorten(struct adapter *adapter, const struct breakpoint *breakpoint,
                    struct moment from, struct position *end, struct error *error)
{
    bool forward = is_before(from, end->moment);
    const hit_list *hits = &breakpoint->hits;
    for (size_t i = 0; i < hits->count; i++) {
        struct position hit = hits->items[forward ? i : hits->count - 1 - i];
        struct moment first = forward ? from : end->moment, last = forward ? end->moment : from;
        if (hit.moment.block < first.block || hit.moment.block > last.block)
            continue;
        if (!cursor_locate(adapter->session->scene.cursor, hit, &hit, error))
            return false;
        if (!is_before(hit.moment, first) && !is_before(last, hit.moment) &&
            !same_moment(hit.moment, from)) {
            *end = hit;
            adapter->hit = breakpoint->id;
            adapter->reason = "breakpoint";
            break;
        }
    }
    return true;
}

static void complain_of_count(struct adapter *adapter, const struct breakpoint *breakpoint,
                              struct error *error)
{
    fail(error, "cannot count the hits of the breakpoint on line %d: %s",
         breakpoint->shown.spot.line + 1, error->text);
    complain(adapter->session, error->text);
}

void stop_at_counted_hits(struct adapter *adapter, struct position from)
{
    struct session *session = adapter->session;
    struct position end = cursor_present(session->scene.cursor)->position;
    struct error error;
    ARRAY_EACH (breakpoint, &adapter->breakpoints) {
        if (breakpoint->rule.test == HIT_ALWAYS || !breakpoint->bindings.count ||
            ((breakpoint->counted || find_hits(adapter, breakpoint, &error)) &&
             shorten(adapter, breakpoint, from.moment, &end, &error)))
            continue;
        complain_of_count(adapter, breakpoint, &error);
    }
    if (adapter->hit)
        move_advance(session, (struct cursor_move){TO_POSITION, .position = end}, NULL);
}

static void find_jvm_hits(struct adapter *adapter, struct breakpoint *breakpoint)
{
    const char *condition = string_member(breakpoint->wish, "condition");
    point_list all = {0};
    struct error error;
    breakpoint->counted = jvm_count_hits(adapter->session, breakpoint->bindings.items->place,
                                         condition ? condition : "", &all, &error);
    breakpoint->jvm_hits.count = 0;
    for (size_t i = 0; breakpoint->counted && i < all.count; i++)
        if (meets(breakpoint->rule, i + 1))
            ARRAY_PUSH(&breakpoint->jvm_hits, all.items[i]);
    sort_points(&breakpoint->jvm_hits);
    free(all.items);
    if (!breakpoint->counted)
        complain_of_count(adapter, breakpoint, &error);
}

void heed_counted_hits(struct adapter *adapter)
{
    ARRAY_EACH (breakpoint, &adapter->breakpoints) {
        if (breakpoint->rule.test != HIT_ALWAYS && breakpoint->bindings.count &&
            !breakpoint->counted)
            find_jvm_hits(adapter, breakpoint);
        ARRAY_EACH (hit, &breakpoint->jvm_hits)
            ARRAY_PUSH(&adapter->session->scene.jvm->counted, *hit);
    }
}

void notice_counted_hit(struct adapter *adapter)
{
    ARRAY_EACH (breakpoint, &adapter->breakpoints) {
        if (has_point(&breakpoint->jvm_hits, adapter->session->scene.jvm->present)) {
            adapter->hit = breakpoint->id;
            adapter->reason = "breakpoint";
        }
    }
}
