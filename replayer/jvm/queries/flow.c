// Has a copy of the JVM log a flow (replayer/jvm/agent/flow/), and gives the points in it.
#include "replayer/flow/flow.h"

#include "replayer/jvm/queries/queries.h"
#include "replayer/jvm/search/test_points.h"
#include "replayer/jvm/target/target.h"

// An expression may call a method that never returns.
enum { EXPRESSION_MS = 10000 };

struct flow_answer {
    struct flow *flow;
    char *fault; // what is wrong with the expression, or NULL
};

static void add_file(void *files, const char *path, const char *alias)
{
    (void)path;
    buffer_append(files, alias, strlen(alias) + 1);
}

static bool log_flow(struct target *target, struct replica *copy, struct jvm_flow wishes,
                     struct error *error)
{
    struct buffer data = {0};
    buffer_append(&data, &wishes, sizeof wishes);
    jvm_sources_each(target->recorded, add_file, &data);
    struct message request = {.type = JVM_REQUEST_FLOW, .size = (uint32_t)data.size};
    bool fine = jvm_request(copy, request, data.data, (struct observer){0}, error);
    free(data.data);
    return fine;
}

static void take_answer(void *context, struct message response, const void *data)
{
    struct flow_answer *answer = context;
    if (response.type == JVM_RESPONSE_FAULT && !answer->fault)
        answer->fault = copy_text(data);
    flow_take(answer->flow, response, data);
}

static bool fetch_flow(struct replica *copy, const char *expression, struct flow *flow,
                       struct error *error)
{
    struct flow_answer answer = {.flow = flow};
    if (expression)
        replica_limit_time(copy, EXPRESSION_MS);
    bool fine = jvm_ask(copy, (struct message){.type = JVM_REQUEST_SEND_FLOW},
                        (struct jvm_query){.licence = WITH_CALLS}, expression,
                        (struct observer){.handle = take_answer, .context = &answer}, error);
    if (fine && answer.fault)
        fine = fail_as(error, ERROR_INVALID, "%s", answer.fault);
    free(answer.fault);
    return fine && flow_check(flow, error);
}

// The replay gives each function the text of its source's path in place of a script.
static void find_scripts(struct jvm_target *jvm, struct flow *flow)
{
    for (uint32_t i = 1; i < flow->function_count; i++) {
        uint32_t path = (uint32_t)flow->functions[i].script;
        flow->functions[i].script =
            jvm_source_at(jvm, path < flow->text_size ? flow->texts + path : "")->script;
    }
}

bool jvm_query_flow(struct target *target, const struct flow_options *options, struct flow *flow,
                    struct error *error)
{
    struct jvm_target *jvm = jvm_target_of(target);
    struct jvm_flow wishes = {.whole_from = options->test_start.event,
                              .stops_at_goal = options->expression != NULL};
    if (!jvm_resolve_point(jvm->history, target->recorded, options->goal, &wishes.goal, error))
        return false;
    struct jvm_point start = {.event = history_start(jvm->history)};
    struct replica *copy = history_visit(jvm->history, start, error);
    bool fine = copy && log_flow(target, copy, wishes, error) &&
                fetch_flow(copy, options->expression, flow, error);
    replica_free(copy);
    if (fine)
        find_scripts(jvm, flow);
    return fine;
}

bool jvm_query_flow_point(struct target *target, const struct flow *flow, uint32_t operation,
                          struct point *point, struct error *error)
{
    if (!operation || operation >= flow->operation_count)
        return fail(error, "the trace has no such operation");
    const struct flow_operation *found = &flow->operations[operation];
    struct jvm_point hit = {.event = found->time >> FLOW_ORDINAL_BITS,
                            .ordinal = found->time % (1 << FLOW_ORDINAL_BITS)};
    if (hit.ordinal)
        hit.key = flow->sites[found->site].key;
    *point = point_from_jvm(target->process->id, hit);
    return true;
}
