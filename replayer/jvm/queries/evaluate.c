// Evaluates an expression with the agent's own evaluator.
#include "replayer/jvm/queries/queries.h"
#include "replayer/jvm/target/target.h"
#include "replayer/queries/evaluation.h"

struct answer {
    struct evaluated *evaluated;
    char *fault;
};

static void take_answer(void *context, struct message response, const void *data)
{
    struct answer *answer = context;
    if (response.type == JVM_RESPONSE_FAULT && !answer->fault)
        answer->fault = copy_text(data);
    if (response.type == JVM_RESPONSE_SHOWN && !answer->evaluated->text) {
        answer->evaluated->text = copy_text(data);
        answer->evaluated->json = copy_text(jvm_response_text(response, data, 0, 1));
    }
}

bool jvm_query_evaluate(struct target *target, const struct evaluation *evaluation,
                        struct evaluated *evaluated, struct error *error)
{
    struct jvm_target *jvm = jvm_target_of(target);
    struct jvm_stop *stop = jvm_present(jvm);
    struct replica *present = jvm_inspection_begin(jvm, stop, error);
    if (!present)
        return false;
    replica_limit_time(present, 0);
    struct replica *copy = evaluation_begin(present, error);
    if (!copy)
        return false;

    struct jvm_query query = jvm_stop_frame(stop, evaluation->frame);
    query.licence = WITH_CALLS;
    query.wants_previews = true;
    struct message request = {.type = JVM_REQUEST_EVALUATE, .inspect.generation = stop->generation};
    struct answer answer = {.evaluated = evaluated};
    struct observer observer = {.handle = take_answer, .context = &answer};
    bool is_answered = jvm_ask(copy, request, query, evaluation->expression, observer, error);
    if (evaluation_end(copy, is_answered, error) && !evaluated->text)
        fail_as(error, ERROR_INVALID, "%s", answer.fault ?: "the expression has no value");
    free(answer.fault);
    return is_answered && evaluated->text;
}
