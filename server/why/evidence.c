#include "server/why/evidence.h"

#include "base/regex.h"
#include "server/why/branches.h"

#include <math.h>
#include <stdlib.h>

enum {
    LONGEST_CONDITION = 60, // in sites
    LONGEST_STATEMENT = 12, // in lines
    LONGEST_TEST = 10,      // the operations that work out one condition
    FEW_RUNS = 3,
};

// A branch is nearly as suspect as the line that it let run.
#define SHARE_OF_ARM 0.7F

#define TEST_FILES                                                                                 \
    "(^|/)(tests?|specs?|__tests__)/(?!.*/(src|lib)/)|[._-](test|spec)\\.\\w+$|"                   \
    "(^|/)test[.-][^/]*$|Tests?\\.\\w+$"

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

static struct line_facts facts_of(struct evidence *evidence, uint32_t number)
{
    while (evidence->lines.count <= number)
        ARRAY_PUSH(&evidence->lines, (struct line_facts){0});
    struct line_facts *facts = &evidence->lines.items[number];
    struct source_line line = evidence->inquiry->lines.lines.items[number];
    if (facts->is_known)
        return *facts;
    // A line in the middle of a statement has no counts of its own.
    struct line_counts counts = spectrum_counts(evidence->spectrum, line.url, line.line);
    bool is_unreached = counts.begins_statement && !has_run(counts);
    bool is_continued = !counts.begins_statement;
    for (int back = 1; back < LONGEST_STATEMENT && !counts.begins_statement; back++)
        counts = spectrum_counts(evidence->spectrum, line.url, line.line - back);
    *facts = (struct line_facts){.counts = counts,
                                 .is_unreached = is_unreached,
                                 .is_continued = is_continued,
                                 .is_known = true,
                                 .is_in_test = regex_matches(evidence->test_files, line.url),
                                 .suspicion = suspicion_of(evidence->spectrum, counts)};
    return *facts;
}

// Gives the facts of the first other line in a range of sites.
static struct line_facts facts_of_arm(struct evidence *evidence, struct site_range arm,
                                      uint32_t own)
{
    for (uint32_t site = arm.first; site < arm.end && site < arm.first + LONGEST_CONDITION;
         site++) {
        uint32_t number = source_lines_find(&evidence->inquiry->lines, site);
        if (number && number != own && !facts_of(evidence, number).is_continued)
            return facts_of(evidence, number);
    }
    return (struct line_facts){.suspicion = -1};
}

// Had the branch gone the other way, the test would have had an error, and not the right value.
static bool skips_throw(struct evidence *evidence, uint32_t branch)
{
    struct inquiry *inquiry = evidence->inquiry;
    struct site_range arm = branches_skipped(&inquiry->graph, branch);
    if (!branches_is_guard(&inquiry->graph, branch) || evidence->wants_throw)
        return false;
    uint32_t number = source_lines_find(&inquiry->lines, arm.end - 1);
    facts_of(evidence, number);
    struct line_facts *facts = &evidence->lines.items[number];
    if (!facts->is_read) {
        char *text = source_lines_text(&inquiry->lines, inquiry->lines.lines.items[number]);
        facts->throws = text && strstr(text, "throw ");
        facts->is_read = true;
        free(text);
    }
    return facts->throws;
}

// What is rare about a branch is the way that it went. The tests that went that way are those that
// ran the arm that it took, or those that ran the branch and never its other arm.
static float suspicion_of_branch(struct evidence *evidence, uint32_t branch, uint32_t number,
                                 sign_set *signs)
{
    const struct graph *graph = &evidence->inquiry->graph;
    struct site_range taken = {.first = (uint32_t)graph->operations[branch].key};
    if (taken.first < graph->flow->site_count)
        taken.end = branches_end_of_function(graph->flow, taken.first);
    struct line_facts own = facts_of(evidence, number);
    struct line_facts skipped = facts_of_arm(evidence, branches_skipped(graph, branch), number);
    struct line_counts never = {.failed = own.counts.failed - skipped.counts.failed,
                                .passed = own.counts.passed - skipped.counts.passed};
    float of_way = facts_of_arm(evidence, taken, number).suspicion;
    if (never.passed >= 0)
        of_way = fmaxf(of_way, suspicion_of(evidence->spectrum, never));
    // In a project with good tests, a wrong condition often leaves an arm that no test reaches.
    *signs = signs_of_condition(graph, branch) | (skipped.is_unreached ? SIGN(UNREACHED_ARM) : 0);
    *signs |= skips_throw(evidence, branch) ? SIGN(THROWING_ARM) : 0;
    return fmaxf(own.suspicion, of_way * 0.9F);
}

// Only the failing test has run its own body, which says nothing against that.
static bool is_in_test_body(const struct evidence *evidence, const struct visit *visit)
{
    const struct graph *graph = &evidence->inquiry->graph;
    return evidence->test_frame &&
           graph_frame(graph, graph_users_operation(graph, visit->operation)) ==
               evidence->test_frame;
}

// Gives the outermost frame at the goal that is in the goal's script, if the goal is a test's
// assertion.
static uint32_t find_test_frame(const struct inquiry *inquiry)
{
    const struct graph *graph = &inquiry->graph;
    uint32_t found = 0;
    int32_t script = flow_function_of(graph->flow, inquiry->subject.operation)->script;
    if (!inquiry->message || !inquiry->test)
        return 0;
    for (uint32_t frame = graph_frame(graph, inquiry->subject.operation); frame;
         frame = graph_caller(graph, frame))
        found = flow_function_of(graph->flow, frame)->script == script ? frame : found;
    return found;
}

// Gives the branch that the operation is, or that comes right after it on its line; or 0.
static uint32_t find_condition(const struct inquiry *inquiry, uint32_t operation)
{
    const struct flow *flow = &inquiry->flow;
    const struct flow_operation *first = &flow->operations[operation];
    if (!graph_is_users(&inquiry->graph, operation) || first->kind == FLOW_WRITE)
        return 0;
    for (uint32_t at = operation; at < flow->operation_count && at - operation < LONGEST_TEST;
         at++) {
        const struct flow_operation *next = &flow->operations[at];
        if (next->frame != first->frame ||
            flow->sites[next->site].line != flow->sites[first->site].line ||
            next->kind == FLOW_WRITE || next->kind == FLOW_RETURN)
            return 0;
        if (next->kind == FLOW_BRANCH)
            return at;
    }
    return 0;
}

static sign_set signs_of_line(struct evidence *evidence, const struct visit *visit,
                              struct line_facts facts)
{
    const struct graph *graph = &evidence->inquiry->graph;
    uint32_t site = graph->operations[graph_users_operation(graph, visit->operation)].site;
    sign_set signs = evidence->runs[site] > FEW_RUNS ? SIGN(REPEATED) : 0;
    if (facts.counts.passed &&
        facts.counts.passed * 10 >= spectrum_totals(evidence->spectrum).passed * 9)
        signs |= SIGN(COMMON);
    if (facts.is_in_test)
        return signs | SIGN(TEST_FILE);
    return signs | (is_in_test_body(evidence, visit) ? SIGN(TEST_BODY) : 0);
}

// A line that ran before the test, as a table of constants does, is as suspect as its user.
static void judge_visit(struct evidence *evidence, size_t index)
{
    struct inquiry *inquiry = evidence->inquiry;
    const struct visit *visit = &inquiry->slice.items[index];
    uint32_t number = inquiry_line_number(inquiry, visit->operation);
    struct line_facts facts = facts_of(evidence, number);
    float own = facts.suspicion, inherited = evidence->suspicions[visit->parent];
    uint32_t branch = find_condition(inquiry, visit->operation);
    if (branch)
        own = suspicion_of_branch(evidence, branch, number, &evidence->signs[index]);
    if (branch && visit->link == LINK_CONTROL)
        own = fmaxf(own, inherited * SHARE_OF_ARM);
    evidence->signs[index] |= signs_of_line(evidence, visit, facts);
    if (evidence->signs[index] & (SIGN(TEST_FILE) | SIGN(TEST_BODY)))
        return;
    evidence->has_other_code |= number != 0;
    bool is_counted = number && facts.suspicion >= 0 && visit->operation >= inquiry->test_first;
    evidence->suspicions[index] = is_counted ? own : inherited;
    evidence->highest = fmaxf(evidence->highest, evidence->suspicions[index]);
}

void evidence_gather(struct evidence *evidence, struct inquiry *inquiry,
                     const struct spectrum *spectrum)
{
    const struct flow *flow = &inquiry->flow;
    *evidence = (struct evidence){.inquiry = inquiry,
                                  .spectrum = spectrum,
                                  .suspicions = allocate(inquiry->slice.count * sizeof(float)),
                                  .signs = allocate(inquiry->slice.count * sizeof(sign_set)),
                                  .test_files = regex_of_constant(TEST_FILES),
                                  .runs = allocate(flow->site_count * sizeof(uint32_t)),
                                  .test_frame = find_test_frame(inquiry)};
    ARRAY_EACH (argument, &inquiry->subject.arguments)
        evidence->wants_throw |= graph_is_function(&inquiry->graph, *argument);
    for (uint32_t at = inquiry->test_first; at < flow->operation_count; at++)
        evidence->runs[flow->operations[at].site] +=
            flow->operations[at].site != flow->operations[at - 1].site;
    for (size_t index = 1; index < inquiry->slice.count; index++)
        judge_visit(evidence, index);
}

void evidence_free(struct evidence *evidence)
{
    free(evidence->suspicions);
    free(evidence->signs);
    free(evidence->runs);
    regex_free(evidence->test_files);
    ARRAY_FREE(&evidence->lines);
}

bool evidence_is_test_code(struct evidence *evidence, uint32_t index)
{
    const struct visit *visit = &evidence->inquiry->slice.items[index];
    return facts_of(evidence, inquiry_line_number(evidence->inquiry, visit->operation))
               .is_in_test ||
           is_in_test_body(evidence, visit);
}
