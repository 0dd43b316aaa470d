#include "server/why/choice.h"

#include <math.h>
#include <stdlib.h>

// A line on the way to the cause helps to tell the story, so it needs less suspicion to be shown.
#define ON_THE_WAY 1.3F

// A line off that way is left out if it ranks below this share of the first, or below this score.
#define LEAST_SHARE 0.15F
#define LEAST_SCORE 0.08F

// Something odd may score higher than this, but it may be harmless, so it crowds nothing out.
#define PLAINLY_ODD 1.0F

// The cause may only have been given a wrong value, so the lines that gave it one count for more.
#define BEHIND_THE_CAUSE 1.25F

struct candidate {
    uint32_t line, visit;
    float score;
    bool is_on_way;
};

typedef ARRAY(struct candidate) candidate_list;

static uint32_t operation_of(const struct inquiry *inquiry, uint32_t visit)
{
    return inquiry->slice.items[visit].operation;
}

// Says whether two visits are on one line in one call.
static bool is_same_step(struct inquiry *inquiry, uint32_t a, uint32_t b)
{
    const struct graph *graph = &inquiry->graph;
    uint32_t first = graph_users_operation(graph, operation_of(inquiry, a));
    uint32_t second = graph_users_operation(graph, operation_of(inquiry, b));
    return graph_frame(graph, first) == graph_frame(graph, second) &&
           inquiry_line_number(inquiry, first) == inquiry_line_number(inquiry, second);
}

uint32_t choice_first_on_line(struct inquiry *inquiry, uint32_t visit)
{
    while (visit && is_same_step(inquiry, visit, inquiry->slice.items[visit].parent))
        visit = inquiry->slice.items[visit].parent;
    return visit;
}

static struct candidate *find_line(const candidate_list *candidates, uint32_t line)
{
    ARRAY_EACH (candidate, candidates)
        if (candidate->line == line)
            return candidate;
    return NULL;
}

// On the way, a line is shown by its visit nearest to the cause, since that one knows the whole
// statement's part in it.
static void mark_way(struct inquiry *inquiry, candidate_list *candidates, uint32_t cause)
{
    for (uint32_t visit = cause; visit; visit = inquiry->slice.items[visit].parent) {
        uint32_t operation = operation_of(inquiry, visit);
        struct candidate *candidate =
            find_line(candidates, inquiry_line_number(inquiry, operation));
        uint8_t kind = inquiry->flow.operations[operation].kind;
        if (!candidate || candidate->is_on_way || kind == FLOW_PARAMETER || kind == FLOW_ENTER)
            continue;
        candidate->is_on_way = true;
        candidate->visit = visit;
        candidate->score = visit == cause ? 1000 : candidate->score * ON_THE_WAY;
    }
}

static bool feeds(struct inquiry *inquiry, uint32_t visit, uint32_t cause)
{
    const struct visit *visits = inquiry->slice.items;
    uint32_t line = inquiry_line_number(inquiry, operation_of(inquiry, visit));
    for (uint32_t at = visit; at && visits[at].link <= LINK_KEY; at = visits[at].parent) {
        uint32_t operation = operation_of(inquiry, visits[at].parent);
        uint32_t next_line = inquiry_line_number(inquiry, operation);
        if (next_line != line && inquiry->flow.operations[operation].kind != FLOW_PARAMETER)
            return next_line == inquiry_line_number(inquiry, operation_of(inquiry, cause));
    }
    return false;
}

static int by_score(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    return (a->visit > b->visit) - (a->visit < b->visit);
}

// A visit comes after those that it explains, so the order of the slice is one in which to read.
static int by_place_in_chain(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    if (a->is_on_way != b->is_on_way)
        return a->is_on_way ? -1 : 1;
    return (a->visit > b->visit) - (a->visit < b->visit);
}

static struct pick make_pick(struct inquiry *inquiry, const pick_list *picks, uint32_t visit)
{
    struct pick pick = {.visit = visit};
    for (uint32_t at = visit; at; at = inquiry->slice.items[at].parent) {
        for (size_t index = picks->count - 1; index && at != visit; index--) {
            if (is_same_step(inquiry, at, picks->items[index].visit)) {
                pick.explains = index;
                return pick;
            }
        }
        pick.is_guess |= link_is_guess(inquiry->slice.items[at].link);
    }
    return pick;
}

pick_list choice_make(struct inquiry *inquiry, const suspect_list *suspects, struct choice choice)
{
    candidate_list candidates = {0}, chosen = {0};
    ARRAY_EACH (suspect, suspects)
        ARRAY_PUSH(&candidates, (struct candidate){.line = suspect->line,
                                                   .visit = suspect->visit,
                                                   .score = suspect->score});
    mark_way(inquiry, &candidates, choice.cause);
    ARRAY_EACH (candidate, &candidates)
        if (choice.cause && !candidate->is_on_way && feeds(inquiry, candidate->visit, choice.cause))
            candidate->score *= BEHIND_THE_CAUSE;
    float least = 0;
    if (candidates.count) {
        qsort(candidates.items, candidates.count, sizeof *candidates.items, by_score);
        float best = suspects->items[0].score;
        least = fminf(best, PLAINLY_ODD) * LEAST_SHARE;
    }
    ARRAY_EACH (candidate, &candidates) {
        bool is_wanted =
            candidate->is_on_way || (candidate->score >= least && candidate->score >= LEAST_SCORE);
        if (is_wanted && chosen.count + 1 < choice.most &&
            !is_same_step(inquiry, candidate->visit, 0))
            ARRAY_PUSH(&chosen, *candidate);
    }
    if (chosen.count)
        qsort(chosen.items, chosen.count, sizeof *chosen.items, by_place_in_chain);

    pick_list picks = {0};
    ARRAY_PUSH(&picks, (struct pick){0});
    ARRAY_EACH (candidate, &chosen) {
        struct pick pick = make_pick(inquiry, &picks, candidate->visit);
        pick.is_aside = !candidate->is_on_way;
        ARRAY_PUSH(&picks, pick);
    }
    ARRAY_FREE(&candidates);
    ARRAY_FREE(&chosen);
    return picks;
}
