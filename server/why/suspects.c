#include "server/why/suspects.h"

#include "server/why/evidence.h"
#include "server/why/names.h"

#include <math.h>
#include <stdlib.h>

// These were fitted to planted bugs, along with the weights in signs.c.
#define DISTANCE_POWER 0.45F
#define SPECTRUM_POWER 1.25F
#define LEAST_SHARE 0.05F

// A score is handed down the slice. It fades with distance, and with each further line.
#define FADING 0.6F
#define PER_LINE 0.93F
#define SUBJECT_SCORE 0.5F // that the subject itself hands down

#define HALVING_DISTANCE 6.0F // for an oddity

static float nearness(const struct visit *visit)
{
    return 1 / (1 + visit->distance / HALVING_DISTANCE);
}

static float share_of(const struct evidence *evidence, uint32_t index)
{
    return evidence->suspicions[index] / evidence->highest;
}

static sign_set signs_of(const struct evidence *evidence, uint32_t index)
{
    const struct visit *visit = &evidence->inquiry->slice.items[index];
    sign_set signs = signs_of_visit(&evidence->inquiry->graph, visit);
    sign_set of_tests = evidence->has_other_code ? 0 : SIGN(TEST_FILE) | SIGN(TEST_BODY);
    return signs ? signs | (evidence->signs[index] & ~of_tests) : 0;
}

// Gives the part of a score that comes from nearness and from the tests, before the signs are
// weighed.
static float base_score_of(const struct evidence *evidence, uint32_t index)
{
    const struct visit *visit = &evidence->inquiry->slice.items[index];
    float score =
        powf(1 + visit->distance, -DISTANCE_POWER) * (visit->link == LINK_NEARBY ? 0.75F : 1);
    if (evidence->highest > 0 && !(evidence->signs[index] & (SIGN(TEST_FILE) | SIGN(TEST_BODY))))
        return score * powf(LEAST_SHARE + share_of(evidence, index), SPECTRUM_POWER);

    // Without counts, nothing speaks for a line that merely ran in the same test. Nor does anything
    // speak for a condition, as against what computed the value.
    return score * (visit->is_guess ? 0.45F : visit->is_data ? 1 : 0.8F);
}

// Something odd that passing tests go through as well is less likely to be what went wrong. A line
// that other tests have run on their own behalf says nothing about that.
static float score_of_oddity(struct evidence *evidence, struct oddity oddity)
{
    const struct visit *visit = &evidence->inquiry->slice.items[oddity.visit];
    float score =
        oddity.weight * nearness(visit) * (link_is_guess(visit->link) ? 1 : nearness(visit));
    if (evidence->highest <= 0)
        return score;

    // Flaky tests fail one or two at a time. A line that many failures share points to a plain bug.
    if (spectrum_totals(evidence->spectrum).failed > 2 && evidence->highest > 0.2F)
        score *= 0.6F;
    if (evidence_is_test_code(evidence, oddity.visit) || oddity.kind == ODDITY_LEAKED_STATE)
        return score;
    return score * (0.3F + 0.7F * share_of(evidence, oddity.visit));
}

static int compare_suspects(const void *first, const void *second)
{
    const struct suspect *a = first, *b = second;
    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    return (a->visit > b->visit) - (a->visit < b->visit);
}

static void offer(struct suspect *by_line, struct suspect suspect)
{
    if (suspect.line && suspect.score > by_line[suspect.line].score)
        by_line[suspect.line] = suspect;
}

// Whoever asks about a value wants to know where it came from, unless something odd happened to it.
static struct suspect find_origin(struct inquiry *inquiry)
{
    uint32_t origin = links_origin(&inquiry->graph, inquiry->subject.operation);
    for (uint32_t index = 1; index < inquiry->slice.count && origin != inquiry->subject.operation;
         index++)
        if (inquiry->slice.items[index].operation == origin &&
            inquiry->flow.operations[origin].kind != FLOW_UNSEEN)
            return (struct suspect){.line = inquiry_line_number(inquiry, origin),
                                    .visit = index,
                                    .score = 1,
                                    .is_origin = true};
    return (struct suspect){0};
}

// V8 makes declared functions at the head of their scope, which is not their line. It also gives an
// `await` and a generator flags of their own.
static bool is_compilers_work(struct inquiry *inquiry, const struct visit *visit)
{
    const struct flow *flow = &inquiry->flow;
    const struct flow_operation *operation = &flow->operations[visit->operation];
    if (!graph_is_users(&inquiry->graph, visit->operation))
        return false;
    const struct flow_site *site = &flow->sites[operation->site];
    const struct flow_site *head = &flow->sites[flow->functions[site->function].first_site];
    if (graph_is_function(&inquiry->graph, visit->operation) && operation->kind != FLOW_CALL)
        return site->line == head->line && site->column == head->column;
    // A literal has no position of its own, so an operand may seem to be on the line before its
    // own.
    const struct flow_operation *use =
        &flow->operations[inquiry->slice.items[visit->parent].operation];
    if (operation->kind == FLOW_CONSTANT && use->kind == FLOW_COMPUTE && use == operation + 1)
        return flow->sites[use->site].line != site->line;
    bool is_flag = operation->type == FLOW_BOOLEAN ||
                   (operation->type == FLOW_INTEGER && !operation->value.integer);
    return visit->link == LINK_NEARBY && operation->kind == FLOW_CONSTANT && is_flag &&
           !names_is_spelled(inquiry, visit->operation);
}

// An assertion only finds what has gone wrong, but a line that throws may be wrong itself.
static bool is_own_line_suspect(struct evidence *evidence)
{
    const struct inquiry *inquiry = evidence->inquiry;
    const struct flow_object *thrown =
        &inquiry->flow.objects[graph_object(&inquiry->graph, inquiry->subject.operation)];
    return inquiry->subject.kind == SUBJECT_THROW &&
           !strstr(inquiry->flow.texts + thrown->class, "Assertion") &&
           !evidence_is_test_code(evidence, 0);
}

static uint32_t line_of(struct inquiry *inquiry, uint32_t visit)
{
    return inquiry_line_number(inquiry, inquiry->slice.items[visit].operation);
}

// A suspect line may only have been misled, so what lies close behind it inherits its score.
static void offer_plain_lines(struct evidence *evidence, const oddity_list *oddities,
                              struct suspect *by_line)
{
    struct inquiry *inquiry = evidence->inquiry;
    uint32_t left_out = is_own_line_suspect(evidence) ? 0 : line_of(inquiry, 0);
    float *handed_down = allocate(inquiry->slice.count * sizeof *handed_down);
    float *base_scores = allocate(inquiry->slice.count * sizeof *base_scores);
    ARRAY_EACH (oddity, oddities)
        handed_down[oddity->visit] = fminf(score_of_oddity(evidence, *oddity), 1);
    handed_down[0] = SUBJECT_SCORE;
    for (uint32_t index = 1; index < inquiry->slice.count; index++) {
        const struct visit *visit = &inquiry->slice.items[index];
        uint32_t line = line_of(inquiry, index);
        float fading =
            expf(-FADING * (visit->distance - inquiry->slice.items[visit->parent].distance));
        float inherited = handed_down[visit->parent] * fading;
        bool stays_on_line = line == line_of(inquiry, visit->parent);
        base_scores[index] = fmaxf(base_score_of(evidence, index),
                                   stays_on_line ? base_scores[visit->parent] * fading : inherited);
        sign_set signs = is_compilers_work(inquiry, visit) ? 0 : signs_of(evidence, index);
        float score = signs ? signs_weigh(signs) * base_scores[index] : 0;
        handed_down[index] = fmaxf(handed_down[index], fmaxf(fminf(score, 1), inherited) *
                                                           (stays_on_line ? 1 : PER_LINE));
        if (line != left_out)
            offer(by_line, (struct suspect){.line = line, .visit = index, .score = score});
    }
    free(handed_down);
    free(base_scores);
}

// What one test leaks to another must be shared, so the line that shares it is suspect too.
static void offer_sharing(struct inquiry *inquiry, struct suspect leak, struct suspect *by_line)
{
    for (uint32_t index = leak.visit + 1; index < inquiry->slice.count; index++) {
        const struct visit *visit = &inquiry->slice.items[index];
        if (visit->parent == leak.visit && visit->link == LINK_HOLDER &&
            line_of(inquiry, index) != leak.line)
            offer(by_line, (struct suspect){.line = line_of(inquiry, index),
                                            .visit = index,
                                            .score = leak.score * 0.8F});
    }
}

static void offer_oddities(struct evidence *evidence, const oddity_list *oddities,
                           struct suspect *by_line)
{
    ARRAY_EACH (oddity, oddities) {
        struct suspect suspect = {.line = line_of(evidence->inquiry, oddity->visit),
                                  .visit = oddity->visit,
                                  .score = score_of_oddity(evidence, *oddity),
                                  .oddity = *oddity};

        // What is odd about a line describes it better, even if it ranks higher as a plain one.
        const struct suspect *plain = &by_line[suspect.line];
        if (!plain->oddity.kind && 2 * suspect.score > plain->score)
            suspect.score = fmaxf(suspect.score, nextafterf(plain->score, INFINITY));
        offer(by_line, suspect);
        if (oddity->kind == ODDITY_LEAKED_STATE && by_line[suspect.line].visit == suspect.visit)
            offer_sharing(evidence->inquiry, suspect, by_line);
    }
}

suspect_list suspects_rank(struct inquiry *inquiry, const struct spectrum *spectrum)
{
    struct evidence evidence;
    evidence_gather(&evidence, inquiry, spectrum);

    // By now each visit's line has a number.
    size_t line_count = inquiry->lines.lines.count;
    struct suspect *by_line = allocate(line_count * sizeof *by_line);
    oddity_list oddities = oddities_find(inquiry);
    offer_plain_lines(&evidence, &oddities, by_line);
    offer_oddities(&evidence, &oddities, by_line);
    ARRAY_FREE(&oddities);
    if (inquiry->flow.goal.value)
        offer(by_line, find_origin(inquiry));
    evidence_free(&evidence);

    suspect_list suspects = {0};
    for (size_t line = 1; line < line_count; line++)
        if (by_line[line].score > 0)
            ARRAY_PUSH(&suspects, by_line[line]);
    if (suspects.count)
        qsort(suspects.items, suspects.count, sizeof *suspects.items, compare_suspects);
    free(by_line);
    return suspects;
}
