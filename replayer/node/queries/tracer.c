#include "replayer/node/queries/tracer.h"

#include "replayer/node/thread_tests.h"

enum { MOST_FUNCTIONS = 1 << 22 };

static void meet_function(struct tracer *tracer, struct message response, const void *data)
{
    struct traced_function function;
    size_t offset = sizeof function.generated;
    const char *name = js_next_text(response, data, &offset);
    const char *class = js_next_text(response, data, &offset);
    if (tracer->functions.count == MOST_FUNCTIONS)
        return;
    memcpy(&function.generated, data, sizeof function.generated);
    function.original = js_original(&tracer->scripts, function.generated.script,
                                    function.generated.line, function.generated.column);
    function.code = function.original.source.code;
    if (!function.code)
        return;
    function.name = format_text("%s%s%s", class, *class ? "." : "", *name ? name : "(anonymous)");
    function.bare_name = *class ? strlen(class) + 1 : 0;
    tracer->next_request.follows = tracer->choose(tracer->observer.context, &function);
    if (tracer->next_request.follows)
        ARRAY_PUSH(&tracer->functions, function);
    else
        free(function.name);
}

static void take_response(void *context, struct message response, const void *data)
{
    struct tracer *tracer = context;
    if (response.type == RESPONSE_FUNCTION)
        meet_function(tracer, response, data);
    else if (response.type == RESPONSE_INSPECTOR)
        node_scripts_hear(&tracer->scripts, response, data);
    else
        tracer->observer.handle(tracer->observer.context, response, data);
}

static bool note_outcome(struct tracer *tracer, enum outcome outcome, enum outcome usual,
                         struct error *error)
{
    tracer->is_over = outcome != usual;
    return outcome == usual || outcome == OUTCOME_ENDED || replica_fail_unexpected(outcome, error);
}

static bool run_to_program(struct tracer *tracer, struct error *error)
{
    tracer->replica = replica_start(&tracer->image, -1, error);
    if (!tracer->replica)
        return false;
    struct observer observer = {.handle = take_response, .context = tracer};
    return note_outcome(tracer, replica_await(tracer->replica, observer, error), OUTCOME_PARKED,
                        error);
}

bool tracer_start(struct tracer *tracer, enum node_request_type request, struct error *error)
{
    const struct js_thread *thread = tracer->thread;
    tracer->next_request = (struct message){.type = request};
    tracer->scripts = scripts_open(&thread->scope->recorded, thread->process->id);
    struct reader *reader = thread->scope->reader;
    struct thread_tests tests = {0};
    bool ok =
        image_open(&tracer->image, reader, thread->process, thread->number, TO_REPLAY, error) &&
        thread_tests_read(&tests, reader, thread->process->id, thread->number, error) &&
        run_to_program(tracer, error) &&
        (tracer->is_over || replica_follow_tests(tracer->replica, &tests, error));
    thread_tests_free(&tests);
    return ok;
}

bool tracer_advance(struct tracer *tracer, struct error *error)
{
    struct message request = tracer->next_request;
    tracer->next_request = (struct message){.type = REQUEST_GO_ON};
    return tracer->is_over ||
           note_outcome(tracer,
                        replica_request(
                            tracer->replica, request, tracer->next_data,
                            (struct observer){.handle = take_response, .context = tracer}, error),
                        OUTCOME_DONE, error);
}

const struct traced_function *tracer_function(const struct tracer *tracer, uint64_t number)
{
    return number - 1 < tracer->functions.count ? &tracer->functions.items[number - 1] : NULL;
}

void tracer_close(struct tracer *tracer)
{
    replica_free(tracer->replica);
    image_close(&tracer->image);
    ARRAY_EACH (function, &tracer->functions)
        free(function->name);
    free(tracer->functions.items);
    scripts_close(&tracer->scripts);
}
