#include "base/json_text.h"
#include "server/queries/jvm.h"
#include "server/queries/patterns.h"
#include "server/queries/times.h"
#include "store/schema.h"

#include <stdlib.h>

struct open_call {
    struct jvm_call head;
    char *name, *url, *thread, *outcome;
    json_t *arguments;
    int depth;
    size_t parent; // its index, plus one
    uint64_t ended_ns;
    bool threw;
};

// A thread's calls wait until its outermost has ended, so that they are told in the order of
// starting, and then for an anchor, which gives their recorded times.
struct tracing {
    const struct question *question;
    const struct process *process;
    const struct trace_wishes *wishes;
    void (*hear)(void *context, const struct call *call);
    void *context;
    uint64_t latest_ns;
    anchor_list anchors;
    ARRAY(struct thread_calls {
        ARRAY(struct open_call) calls;
        size_t running; // its index, plus one
    }) threads;
};

static bool is_in_files(const text_list *patterns, const char *url)
{
    bool found = !patterns->count;
    ARRAY_EACH (pattern, patterns)
        found |= url_matches(url, *pattern);
    return found;
}

static void tell_calls(struct tracing *tracing, struct thread_calls *thread)
{
    ARRAY_EACH (each, &thread->calls) {
        char point[POINT_SIZE];
        point_format(point_from_jvm(tracing->process->id, each->head.point), point);
        const anchor_list *anchors = &tracing->anchors;
        double start = recorded_time(anchors, (double)each->head.nanoseconds),
               end = recorded_time(anchors,
                                   (double)(each->outcome ? each->ended_ns : tracing->latest_ns));
        struct call call = {tracing->process->id,
                            strcmp(each->thread, "main") ? (int)(each->head.tid % MAX_THREADS) : 0,
                            each->depth,
                            each->name,
                            each->url,
                            point,
                            (int)each->head.line,
                            (start - recorded_time(anchors, 0)) / 1e6,
                            (end - start) / 1e6,
                            each->arguments,
                            each->outcome,
                            each->threw,
                            .thread_name = *each->thread ? each->thread : "virtual"};
        if (call.duration_ms >= tracing->wishes->least_ms &&
            is_in_files(&tracing->wishes->files, each->url))
            tracing->hear(tracing->context, &call);
        free(each->name);
        free(each->url);
        free(each->thread);
        free(each->outcome);
        json_decref(each->arguments);
    }
    thread->calls.count = thread->running = 0;
}

static struct thread_calls *calls_of(struct tracing *tracing, uint64_t thread)
{
    thread %= MAX_THREADS;
    while (tracing->threads.count <= thread)
        ARRAY_PUSH(&tracing->threads, (struct thread_calls){0});
    return &tracing->threads.items[thread];
}

static void begin_call(struct tracing *tracing, struct message response, const char *data)
{
    struct open_call call = {
        .name = copy_text(jvm_response_text(response, data, sizeof call.head, 0)),
        .url = jvm_source_url(tracing->question,
                              jvm_response_text(response, data, sizeof call.head, 1)),
        .thread = copy_text(jvm_response_text(response, data, sizeof call.head, 2)),
        .arguments = json_array()};
    memcpy(&call.head, data, sizeof call.head);
    for (const char *text = jvm_response_text(response, data, sizeof call.head, 3);
         *text && text < data + response.size; text += strlen(text) + 1) {
        json_array_append_new(call.arguments, json_text(text));
        if (text + strlen(text) + 1 >= data + response.size)
            break;
    }
    struct thread_calls *thread = calls_of(tracing, (uint64_t)call.head.tid);
    call.parent = thread->running;
    call.depth = call.parent ? thread->calls.items[call.parent - 1].depth + 1 : 0;
    ARRAY_PUSH(&thread->calls, call);
    thread->running = thread->calls.count;
    tracing->latest_ns = call.head.nanoseconds;
}

static void hear_call(void *context, struct message response, const void *data)
{
    struct tracing *tracing = context;
    anchors_hear(&tracing->anchors, response, data);
    for (size_t i = 0; response.type == RESPONSE_ANCHOR && i < tracing->threads.count; i++)
        if (!tracing->threads.items[i].running)
            tell_calls(tracing, &tracing->threads.items[i]);
    if (response.type == JVM_RESPONSE_CALL)
        begin_call(tracing, response, data);
    struct thread_calls *thread = calls_of(tracing, response.returned.thread);
    if ((response.type != JVM_RESPONSE_RETURN && response.type != JVM_RESPONSE_UNWIND) ||
        !thread->running)
        return;
    struct open_call *call = &thread->calls.items[thread->running - 1];
    call->outcome = copy_text(data);
    call->threw = response.type == JVM_RESPONSE_UNWIND;
    call->ended_ns = tracing->latest_ns = response.returned.nanoseconds;
    thread->running = call->parent;
}

bool answer_jvm_trace(const struct question *question, const struct process *process,
                      const struct trace_wishes *wishes,
                      void (*hear)(void *context, const struct call *call), void *context,
                      struct error *error)
{
    struct tracing tracing = {question, process, wishes, hear, context};
    struct buffer patterns = {0};
    ARRAY_EACH (name, &wishes->names)
        buffer_append(&patterns, *name, strlen(*name) + 1);
    struct history *history = history_open(question->recorded.reader, process, error);
    bool fine = ask_jvm_at(question, history, "start",
                           (struct message){JVM_REQUEST_TRACE, (uint32_t)patterns.size},
                           patterns.data, (struct observer){hear_call, &tracing}, error);
    history_close(history);
    ARRAY_EACH (thread, &tracing.threads) {
        tell_calls(&tracing, thread);
        free(thread->calls.items);
    }
    free(tracing.threads.items);
    free(tracing.anchors.items);
    free(patterns.data);
    return fine;
}
