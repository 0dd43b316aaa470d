#include "server/why/suspects.h"

#include "base/regex.h"

#include <math.h>
#include <stdlib.h>

#define T(name, value) (getenv("T_" #name) ? (float)atof(getenv("T_" #name)) : (value))

// How often a fault lies in each kind of operation, as against one that computes.
static const float weights[FLOW_KINDS] = {
    [FLOW_COMPUTE] = 1,   [FLOW_BRANCH] = 1,    [FLOW_RESULT] = 0.9F, [FLOW_CONSTANT] = 0.9F,
    [FLOW_WRITE] = 0.7F,  [FLOW_CALL] = 0.7F,   [FLOW_READ] = 0.6F,   [FLOW_MAKE] = 0.6F,
    [FLOW_THROW] = 0.6F,  [FLOW_ASSIGN] = 0.6F, [FLOW_RETURN] = 0.6F, [FLOW_CATCH] = 0.5F,
    [FLOW_RESUME] = 0.5F,
};

// What is known of one line, whichever visit is on it.
struct line_facts {
    bool is_known, is_in_test;
    float suspicion; // from 0 to 1, or less than 0 if no failing test is known to have run it
};

struct ranking {
    struct inquiry *inquiry;
    const struct spectrum *spectrum;
    struct regex *test_files;
    ARRAY(struct line_facts) lines;
    float *suspicions; // by visit
    float highest;     // of those outside the tests' own files
    bool has_other_files;
};

// This is the Ochiai coefficient.
static float suspicion_of(const struct spectrum *spectrum, struct source_line line)
{
    struct line_counts all = spectrum_totals(spectrum);
    struct line_counts counts = spectrum_counts(spectrum, line.url, line.line);
    if (!all.failed || !all.passed || !counts.failed)
        return -1;
    return (float)counts.failed / sqrtf((float)all.failed * (float)(counts.failed + counts.passed));
}

static struct line_facts facts_of(struct ranking *ranking, uint32_t number)
{
    while (ranking->lines.count <= number)
        ARRAY_PUSH(&ranking->lines, (struct line_facts){0});
    struct line_facts *facts = &ranking->lines.items[number];
    struct source_line line = ranking->inquiry->lines.lines.items[number];
    if (!facts->is_known)
        *facts = (struct line_facts){.is_known = true,
                                     .is_in_test = regex_matches(ranking->test_files, line.url),
                                     .suspicion = suspicion_of(ranking->spectrum, line)};
    return *facts;
}

// A line that ran before the test, as a table of constants does, is as suspect as its user. So is a
// branch as the line that it let run, since it is the way that it went that was rare.
static void find_suspicions(struct ranking *ranking)
{
    struct inquiry *inquiry = ranking->inquiry;
    float *suspicions = ranking->suspicions;
    for (size_t index = 1; index < inquiry->slice.count; index++) {
        const struct visit *visit = &inquiry->slice.items[index];
        uint32_t number = inquiry_line_number(inquiry, visit->operation);
        struct line_facts facts = facts_of(ranking, number);
        float inherited = suspicions[visit->parent];
        if (facts.is_in_test)
            continue;
        ranking->has_other_files |= number != 0;
        if (!number || facts.suspicion < 0 || visit->operation < inquiry->test_first)
            suspicions[index] = inherited;
        else if (visit->link == LINK_CONTROL)
            suspicions[index] = fmaxf(facts.suspicion, inherited * T(INHERIT, 0.85F));
        else
            suspicions[index] = facts.suspicion;
        ranking->highest = fmaxf(ranking->highest, suspicions[index]);
    }
}

static float nearness(const struct visit *visit)
{
    return 1 / (1 + visit->distance / T(NEAR, 3.0F));
}

static float weight_of(const struct graph *graph, const struct visit *visit)
{
    const struct flow_operation *operation = &graph->operations[visit->operation];
    if (!graph_is_users(graph, visit->operation))
        return visit->is_loose ? 0.1F : 0.8F;
    if (operation->kind == FLOW_RESULT && text_is(graph_name(graph, visit->operation), "require"))
        return 0.05F;
    if (graph_is_function(graph, visit->operation) &&
        operation->kind != FLOW_CALL)
        return 0.05F;
    if (operation->kind == FLOW_CALL && visit->link == LINK_CALLER)
        return 0.4F;
    return weights[operation->kind];
}

static float score_of(struct ranking *ranking, uint32_t index, uint32_t line)
{
    const struct visit *visit = &ranking->inquiry->slice.items[index];
    float score = weight_of(&ranking->inquiry->graph, visit) * nearness(visit);
    if (facts_of(ranking, line).is_in_test)
        return ranking->has_other_files ? score * T(TEST, 0.15F) : score;
    if (ranking->highest <= 0)
        return score;
    float floor = T(FLOOR, 0.1F);
    return score *
           (floor + (1 - floor) * powf(ranking->suspicions[index] / ranking->highest, T(POWER, 1)));
}

// Something odd that passing tests go through as well is less likely to be what went wrong. A line
// that other tests have run on their own behalf says nothing about that.
static float score_of_oddity(struct ranking *ranking, struct oddity oddity, uint32_t line)
{
    const struct visit *visit = &ranking->inquiry->slice.items[oddity.visit];
    float score = oddity.weight * nearness(visit);
    if (ranking->highest <= 0 || facts_of(ranking, line).is_in_test)
        return score;
    return score * (0.5F + 0.5F * ranking->suspicions[oddity.visit] / ranking->highest);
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

suspect_list suspects_rank(struct inquiry *inquiry, const struct spectrum *spectrum)
{
    struct ranking ranking = {.inquiry = inquiry,
                              .spectrum = spectrum,
                              .test_files = regex_of_constant(
                                  "(^|/)(tests?|specs?|__tests__)/(?!.*/(src|lib)/"
                                  ")|[._-](test|spec)\\.\\w+$|(^|/)test[.-][^/]*$|Tests?\\.\\w+$"),
                              .suspicions = allocate(inquiry->slice.count * sizeof(float))};
    uint32_t own_line = inquiry_line_number(inquiry, inquiry->subject.operation);
    find_suspicions(&ranking);

    struct suspect *by_line = allocate(inquiry->lines.lines.count * sizeof *by_line);
    for (uint32_t index = 1; index < inquiry->slice.count; index++) {
        uint32_t line = inquiry_line_number(inquiry, inquiry->slice.items[index].operation);
        if (line != own_line)
            offer(by_line, (struct suspect){.line = line,
                                            .visit = index,
                                            .score = score_of(&ranking, index, line)});
    }
    oddity_list oddities = oddities_find(inquiry);
    ARRAY_EACH (oddity, &oddities) {
        uint32_t line = inquiry_line_number(inquiry, inquiry->slice.items[oddity->visit].operation);
        offer(by_line, (struct suspect){.line = line,
                                        .visit = oddity->visit,
                                        .score = score_of_oddity(&ranking, *oddity, line),
                                        .oddity = *oddity});
    }

    suspect_list suspects = {0};
    for (size_t line = 1; line < inquiry->lines.lines.count; line++)
        if (by_line[line].score > 0)
            ARRAY_PUSH(&suspects, by_line[line]);
    if (suspects.count)
        qsort(suspects.items, suspects.count, sizeof *suspects.items, compare_suspects);
    if (getenv("T_WANT")) {
        int rank = 0;
        ARRAY_EACH (each, &suspects) {
            const struct visit *v = &inquiry->slice.items[each->visit];
            char *place = inquiry_place(inquiry, v->operation);
            rank++;
            bool wanted = !strcmp(place, getenv("T_WANT"));
            if (wanted)
                fprintf(stderr, "RANK %d of %zu d=%.2f s=%.2f/%.2f\n", rank, suspects.count,
                        v->distance, ranking.suspicions[each->visit], ranking.highest);
            if (getenv("T_ALL"))
                fprintf(stderr, "%s %d %s op=%u k=%d link=%d d=%.2f s=%.2f score=%.3f odd=%d\n",
                        wanted ? "*" : " ", rank, place, v->operation,
                        inquiry->flow.operations[v->operation].kind, v->link, v->distance,
                        ranking.suspicions[each->visit], each->score, each->oddity.kind);
        }
    }
    ARRAY_FREE(&oddities);
    ARRAY_FREE(&ranking.lines);
    free(by_line);
    free(ranking.suspicions);
    regex_free(ranking.test_files);
    return suspects;
}
