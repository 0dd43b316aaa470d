#include "server/why/suspects.h"

#include "base/regex.h"
#include "server/why/branches.h"
#include "server/why/names.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { LONGEST_CONDITION = 60, LONGEST_STATEMENT = 12 }; // in sites, and in lines

// The numbers in this file were fitted to bugs that were planted in public projects.
#define HALVING_DISTANCE 6.0F

// How often a fault lies in each kind of operation, as against one that computes.
static const float weights[FLOW_KINDS] = {
    [FLOW_COMPUTE] = 1,   [FLOW_BRANCH] = 1,    [FLOW_CONSTANT] = 0.9F, [FLOW_RESULT] = 0.8F,
    [FLOW_MAKE] = 0.7F,   [FLOW_CALL] = 0.6F,   [FLOW_WRITE] = 0.55F,   [FLOW_READ] = 0.5F,
    [FLOW_THROW] = 0.5F,  [FLOW_ASSIGN] = 0.5F, [FLOW_RETURN] = 0.5F,   [FLOW_CATCH] = 0.4F,
    [FLOW_RESUME] = 0.4F,
};

// What is known of one line, whichever visit is on it.
struct line_facts {
    bool is_known, is_in_test, is_unreached;
    bool is_continued; // it is in the middle of a statement
    struct line_counts counts;
    float suspicion; // from 0 to 1, or less than 0 if no failing test is known to have run it
};

struct ranking {
    struct inquiry *inquiry;
    const struct spectrum *spectrum;
    struct regex *test_files;
    ARRAY(struct line_facts) lines;
    float *suspicions;    // by visit
    float highest;        // of those outside the tests' own files
    uint32_t test_frame;  // or 0
    bool has_other_files; // or any code outside that frame
};

// This is the Ochiai coefficient, with more weight on how many of the failures a line can explain.
static float suspicion_of(const struct spectrum *spectrum, struct line_counts counts)
{
    struct line_counts all = spectrum_totals(spectrum);
    if (!all.failed || !all.passed || counts.failed <= 0)
        return -1;
    float explained = (float)counts.failed / (float)all.failed;
    return explained * explained *
           sqrtf((float)counts.failed / (float)(counts.failed + counts.passed));
}

static bool has_run(struct line_counts counts)
{
    return counts.failed || counts.passed || counts.ran_outside;
}

static struct line_facts facts_of(struct ranking *ranking, uint32_t number)
{
    while (ranking->lines.count <= number)
        ARRAY_PUSH(&ranking->lines, (struct line_facts){0});
    struct line_facts *facts = &ranking->lines.items[number];
    struct source_line line = ranking->inquiry->lines.lines.items[number];
    if (facts->is_known)
        return *facts;
    // A line in the middle of a statement has no counts of its own.
    struct line_counts counts = spectrum_counts(ranking->spectrum, line.url, line.line);
    bool is_unreached = counts.begins_statement && !has_run(counts);
    bool is_continued = !counts.begins_statement;
    for (int back = 1; back < LONGEST_STATEMENT && !counts.begins_statement; back++)
        counts = spectrum_counts(ranking->spectrum, line.url, line.line - back);
    *facts = (struct line_facts){.counts = counts,
                                 .is_unreached = is_unreached,
                                 .is_continued = is_continued,
                                 .is_known = true,
                                 .is_in_test = regex_matches(ranking->test_files, line.url),
                                 .suspicion = suspicion_of(ranking->spectrum, counts)};
    return *facts;
}

// Gives the facts of the first other line in a range of sites.
static struct line_facts facts_of_arm(struct ranking *ranking, struct site_range arm, uint32_t own)
{
    for (uint32_t site = arm.first; site < arm.end && site < arm.first + LONGEST_CONDITION;
         site++) {
        uint32_t number = source_lines_find(&ranking->inquiry->lines, site);
        if (number && number != own && !facts_of(ranking, number).is_continued)
            return facts_of(ranking, number);
    }
    return (struct line_facts){.suspicion = -1};
}

// What is rare about a branch is the way that it went. The tests that went that way are those that
// ran the arm that it took, or those that ran the branch and never its other arm.
static float suspicion_of_branch(struct ranking *ranking, uint32_t branch, uint32_t number)
{
    const struct graph *graph = &ranking->inquiry->graph;
    struct site_range taken = {.first = (uint32_t)graph->operations[branch].key};
    if (taken.first < graph->flow->site_count)
        taken.end = branches_end_of_function(graph->flow, taken.first);
    struct line_facts own = facts_of(ranking, number);
    struct line_facts skipped = facts_of_arm(ranking, branches_skipped(graph, branch), number);
    struct line_counts never = {.failed = own.counts.failed - skipped.counts.failed,
                                .passed = own.counts.passed - skipped.counts.passed};
    float of_way = facts_of_arm(ranking, taken, number).suspicion;
    if (never.passed >= 0)
        of_way = fmaxf(of_way, suspicion_of(ranking->spectrum, never));
    // In a project with good tests, a wrong condition often leaves an arm that no test reaches.
    return fmaxf(own.suspicion, of_way * 0.9F) * (skipped.is_unreached ? 1.4F : 1);
}

// Only the failing test has run its own body, which says nothing against that.
static bool is_in_test_body(const struct ranking *ranking, const struct visit *visit)
{
    const struct graph *graph = &ranking->inquiry->graph;
    return ranking->test_frame &&
           graph_frame(graph, graph_users_operation(graph, visit->operation)) ==
               ranking->test_frame;
}

// Gives the outermost of the user's frames at the goal, if the goal is a test's assertion.
static uint32_t find_test_frame(const struct inquiry *inquiry)
{
    const struct graph *graph = &inquiry->graph;
    uint32_t found = 0;
    if (!inquiry->message || !inquiry->test)
        return 0;
    for (uint32_t frame = graph_frame(graph, inquiry->subject.operation); frame;
         frame = graph_caller(graph, frame))
        found = graph_is_users(graph, frame) ? frame : found;
    return found;
}

// A line that ran before the test, as a table of constants does, is as suspect as its user.
static void find_suspicions(struct ranking *ranking)
{
    struct inquiry *inquiry = ranking->inquiry;
    float *suspicions = ranking->suspicions;
    for (size_t index = 1; index < inquiry->slice.count; index++) {
        const struct visit *visit = &inquiry->slice.items[index];
        uint32_t number = inquiry_line_number(inquiry, visit->operation);
        struct line_facts facts = facts_of(ranking, number);
        float inherited = suspicions[visit->parent];
        if (facts.is_in_test || is_in_test_body(ranking, visit))
            continue;
        ranking->has_other_files |= number != 0;
        if (!number || facts.suspicion < 0 || visit->operation < inquiry->test_first)
            suspicions[index] = inherited;
        else if (inquiry->flow.operations[visit->operation].kind == FLOW_BRANCH &&
                 graph_is_users(&inquiry->graph, visit->operation))
            suspicions[index] = fmaxf(suspicion_of_branch(ranking, visit->operation, number),
                                      visit->link == LINK_CONTROL ? inherited * 0.7F : 0);
        else
            suspicions[index] = facts.suspicion;
        ranking->highest = fmaxf(ranking->highest, suspicions[index]);
    }
}

static float nearness(const struct visit *visit)
{
    return 1 / (1 + visit->distance / HALVING_DISTANCE);
}

static bool passes_on_nan(const struct graph *graph, uint32_t at)
{
    struct flow_inputs inputs = flow_inputs_of(graph->flow, at);
    for (size_t i = 0; i < inputs.count; i++) {
        const struct flow_operation *input = &graph->operations[inputs.items[i].operation];
        if (input->type == FLOW_UNDEFINED ? graph->operations[at].type != FLOW_BOOLEAN
                                          : input->type == FLOW_FLOAT && isnan(input->value.real))
            return true;
    }
    return false;
}

// An error's constructor only words what has gone wrong elsewhere.
static bool is_in_error_class(const struct graph *graph, uint32_t at)
{
    const char *name = graph->flow->texts + flow_function_of(graph->flow, at)->name;
    return isupper((unsigned char)*name) && (strstr(name, "Error") || strstr(name, "Exception"));
}

static float weight_of(const struct graph *graph, const struct visit *visit)
{
    const struct flow_operation *operation = &graph->operations[visit->operation];
    if (!graph_is_users(graph, visit->operation) &&
        graph_calls_require(graph, graph_users_operation(graph, visit->operation)))
        return 0.05F;
    if (!graph_is_users(graph, visit->operation))
        return visit->is_loose ? 0.1F : 0.8F;
    if (operation->kind == FLOW_RESULT && text_is(graph_name(graph, visit->operation), "require"))
        return 0.05F;
    if (graph_is_function(graph, visit->operation) && operation->kind != FLOW_CALL)
        return 0.05F;
    if (operation->kind == FLOW_CALL && visit->link == LINK_CALLER)
        return 0.4F;
    if (operation->kind == FLOW_CONSTANT && operation->type == FLOW_UNDEFINED)
        return 0; // The compiler adds these, as for a function that returns nothing.
    if (operation->kind == FLOW_RETURN && operation->type == FLOW_NO_VALUE)
        return 0;
    if (operation->kind == FLOW_MAKE &&
        operation->site == graph->operations[operation->frame].site &&
        visit->operation == operation->frame + 1)
        return 0.1F; // It is the `this` of a constructor.
    if (is_in_error_class(graph, visit->operation))
        return 0.3F;
    if (operation->kind == FLOW_COMPUTE && passes_on_nan(graph, visit->operation))
        return 0.3F;
    if (operation->kind == FLOW_BRANCH && branches_is_loop(graph, visit->operation))
        return 0.75F;
    if (operation->kind == FLOW_COMPUTE && operation->type == FLOW_STRING)
        return 0.8F;
    return weights[operation->kind];
}

static float score_of(struct ranking *ranking, uint32_t index, uint32_t line)
{
    const struct visit *visit = &ranking->inquiry->slice.items[index];
    float score = weight_of(&ranking->inquiry->graph, visit) * nearness(visit);
    // Without counts, nothing speaks for a line that merely ran in the same test.
    if (visit->is_guess && ranking->suspicions[index] <= 0)
        score *= 0.4F;

    // Nor does anything speak for a condition, as against what computed the value.
    if (!visit->is_data && ranking->highest <= 0)
        score *= 0.8F;
    if (facts_of(ranking, line).is_in_test)
        return ranking->has_other_files
                   ? score * (visit->is_data && visit->distance < 0.3F ? 0.4F : 0.15F)
                   : score;
    if (is_in_test_body(ranking, visit))
        return ranking->has_other_files ? score * 0.4F : score;
    if (ranking->highest <= 0)
        return score;
    return score * (0.1F + 0.9F * powf(ranking->suspicions[index] / ranking->highest, 1.3F));
}

// Something odd that passing tests go through as well is less likely to be what went wrong. A line
// that other tests have run on their own behalf says nothing about that.
static float score_of_oddity(struct ranking *ranking, struct oddity oddity, uint32_t line)
{
    const struct visit *visit = &ranking->inquiry->slice.items[oddity.visit];
    float score =
        oddity.weight * nearness(visit) * (link_is_guess(visit->link) ? 1 : nearness(visit));
    if (ranking->highest <= 0)
        return score;

    // Flaky tests fail one or two at a time. A line that many failures share points to a plain bug.
    if (spectrum_totals(ranking->spectrum).failed > 2 && ranking->highest > 0.2F)
        score *= 0.6F;
    if (facts_of(ranking, line).is_in_test || is_in_test_body(ranking, visit) ||
        oddity.kind == ODDITY_LEAKED_STATE)
        return score;
    return score * (0.3F + 0.7F * ranking->suspicions[oddity.visit] / ranking->highest);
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
    bool is_flag = operation->type == FLOW_BOOLEAN ||
                   (operation->type == FLOW_INTEGER && !operation->value.integer);
    return visit->link == LINK_NEARBY && operation->kind == FLOW_CONSTANT && is_flag &&
           !names_is_spelled(inquiry, visit->operation);
}

suspect_list suspects_rank(struct inquiry *inquiry, const struct spectrum *spectrum)
{
    struct ranking ranking = {.inquiry = inquiry,
                              .spectrum = spectrum,
                              .test_frame = find_test_frame(inquiry),
                              .test_files = regex_of_constant(
                                  "(^|/)(tests?|specs?|__tests__)/(?!.*/(src|lib)/"
                                  ")|[._-](test|spec)\\.\\w+$|(^|/)test[.-][^/]*$|Tests?\\.\\w+$"),
                              .suspicions = allocate(inquiry->slice.count * sizeof(float))};
    uint32_t own_line = inquiry_line_number(inquiry, inquiry->subject.operation);
    find_suspicions(&ranking);
    const struct flow_object *thrown =
        &inquiry->flow.objects[graph_object(&inquiry->graph, inquiry->subject.operation)];
    bool is_own_line_suspect = inquiry->subject.kind == SUBJECT_THROW &&
                               !strstr(inquiry->flow.texts + thrown->class, "Assertion") &&
                               !facts_of(&ranking, own_line).is_in_test &&
                               !is_in_test_body(&ranking, inquiry->slice.items);

    struct suspect *by_line = allocate(inquiry->lines.lines.count * sizeof *by_line);
    for (uint32_t index = 1; index < inquiry->slice.count; index++) {
        uint32_t line = inquiry_line_number(inquiry, inquiry->slice.items[index].operation);
        if ((line != own_line || is_own_line_suspect) &&
            !is_compilers_work(inquiry, &inquiry->slice.items[index]))
            offer(by_line, (struct suspect){.line = line,
                                            .visit = index,
                                            .score = score_of(&ranking, index, line)});
    }
    oddity_list oddities = oddities_find(inquiry);
    ARRAY_EACH (oddity, &oddities) {
        uint32_t line = inquiry_line_number(inquiry, inquiry->slice.items[oddity->visit].operation);
        float score = score_of_oddity(&ranking, *oddity, line);

        // What is odd about a line describes it better, even if the line ranks higher as a plain
        // one.
        if (!by_line[line].oddity.kind && 2 * score > by_line[line].score)
            score = fmaxf(score, nextafterf(by_line[line].score, INFINITY));
        offer(by_line,
              (struct suspect){
                  .line = line, .visit = oddity->visit, .score = score, .oddity = *oddity});
    }

    if (inquiry->flow.goal.value)
        offer(by_line, find_origin(inquiry));

    suspect_list suspects = {0};
    for (size_t line = 1; line < inquiry->lines.lines.count; line++)
        if (by_line[line].score > 0)
            ARRAY_PUSH(&suspects, by_line[line]);
    if (suspects.count)
        qsort(suspects.items, suspects.count, sizeof *suspects.items, compare_suspects);
    ARRAY_FREE(&oddities);
    ARRAY_FREE(&ranking.lines);
    free(by_line);
    free(ranking.suspicions);
    regex_free(ranking.test_files);
    return suspects;
}
