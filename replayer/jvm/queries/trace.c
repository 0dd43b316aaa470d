// Traces the calls in a JVM. A thread's calls are held until its outermost one has ended, so that
// they come in the order in which they began. They then wait for the next sample of the clock,
// which gives their recorded times.
#include "base/urls.h"
#include "replayer/jvm/queries/queries.h"
#include "replayer/queries/patterns.h"
#include "replayer/queries/recorded_time.h"
#include "store/schema.h"

#define NS_PER_MS 1e6

// The texts that follow a `struct jvm_call` in its response.
enum { NAME, SOURCE, THREAD_NAME, FIRST_ARGUMENT };

struct held_call {
    struct jvm_call head;
    char *name, *url, *thread_name, *outcome;
    struct buffer arguments;
    int depth;
    size_t parent; // its index plus one, or 0
    uint64_t ended_ns;
    bool threw;
};

struct thread_calls {
    ARRAY(struct held_call) calls;
    size_t running; // the index of the innermost call plus one, or 0
};

struct tracing {
    const struct query_scope *scope;
    const struct trace_options *options;
    int process;
    uint64_t latest_ns;
    clock_sample_list clock;
    ARRAY(struct thread_calls) threads;
};

static bool is_in_files(const text_list *patterns, const char *url)
{
    ARRAY_EACH (pattern, patterns)
        if (pattern_matches_url(*pattern, url))
            return true;
    return !patterns->count;
}

// A call that never ended lasts as long as anything is known.
static void report_call(const struct tracing *tracing, const struct held_call *held)
{
    const struct trace_options *options = tracing->options;
    if (!is_in_files(&options->files, held->url)) {
        options->on_other_file(options->context, held->url);
        return;
    }
    const clock_sample_list *clock = &tracing->clock;
    double start = recorded_time_at(clock, (double)held->head.nanoseconds);
    double end =
        recorded_time_at(clock, (double)(held->outcome ? held->ended_ns : tracing->latest_ns));
    struct function_call call = {
        .point = point_from_jvm(tracing->process, held->head.point),
        .thread = text_is(held->thread_name, "main") ? 0 : (int)(held->head.tid % MAX_THREADS),
        .thread_name = *held->thread_name ? held->thread_name : "virtual",
        .depth = held->depth,
        .name = held->name,
        .url = held->url,
        .line = (int)held->head.line,
        .start_ms = (start - recorded_time_at(clock, 0)) / NS_PER_MS,
        .duration_ms = (end - start) / NS_PER_MS,
        .arguments = (const char *)held->arguments.data,
        .arguments_size = held->arguments.size,
        .outcome = held->outcome,
        .threw = held->threw,
    };
    options->on_call(options->context, &call);
}

static void report_calls(const struct tracing *tracing, struct thread_calls *thread)
{
    ARRAY_EACH (held, &thread->calls) {
        report_call(tracing, held);
        free(held->name);
        free(held->url);
        free(held->thread_name);
        free(held->outcome);
        free(held->arguments.data);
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
    const size_t head = sizeof(struct jvm_call);
    struct held_call call = {
        .name = copy_text(jvm_response_text(response, data, head, NAME)),
        .url = jvm_query_source_url(&tracing->scope->recorded, tracing->process,
                                    jvm_response_text(response, data, head, SOURCE)),
        .thread_name = copy_text(jvm_response_text(response, data, head, THREAD_NAME))};
    memcpy(&call.head, data, head);
    const char *argument = jvm_response_text(response, data, head, FIRST_ARGUMENT);
    while (*argument) {
        size_t size = strlen(argument) + 1;
        buffer_append(&call.arguments, argument, size);
        argument = jvm_response_text(response, data, (size_t)(argument - data) + size, 0);
    }
    struct thread_calls *thread = calls_of(tracing, (uint64_t)call.head.tid);
    call.parent = thread->running;
    call.depth = call.parent ? thread->calls.items[call.parent - 1].depth + 1 : 0;
    ARRAY_PUSH(&thread->calls, call);
    thread->running = thread->calls.count;
    tracing->latest_ns = call.head.nanoseconds;
}

static void end_call(struct tracing *tracing, struct message response, const char *outcome)
{
    struct thread_calls *thread = calls_of(tracing, response.returned.thread);
    if (!thread->running)
        return;
    struct held_call *call = &thread->calls.items[thread->running - 1];
    call->outcome = copy_text(outcome);
    call->threw = response.type == JVM_RESPONSE_UNWIND;
    call->ended_ns = tracing->latest_ns = response.returned.nanoseconds;
    thread->running = call->parent;
}

static void take_response(void *context, struct message response, const void *data)
{
    struct tracing *tracing = context;
    if (response.type == JVM_RESPONSE_CALL) {
        begin_call(tracing, response, data);
    } else if (response.type == JVM_RESPONSE_RETURN || response.type == JVM_RESPONSE_UNWIND) {
        end_call(tracing, response, data);
    } else if (response.type == RESPONSE_CLOCK_SAMPLE) {
        recorded_time_add_sample(&tracing->clock, response, data);
        ARRAY_EACH (thread, &tracing->threads)
            if (!thread->running)
                report_calls(tracing, thread);
    }
}

struct file_choice {
    const text_list *patterns;
    struct buffer *texts;
};

static void append_text(struct buffer *texts, const char *text)
{
    buffer_append(texts, text, strlen(text) + 1);
}

static void choose_file(void *context, const char *path, const char *alias)
{
    const struct file_choice *choice = context;
    char *url = path_to_url(path);
    if (is_in_files(choice->patterns, url))
        append_text(choice->texts, alias);
    free(url);
}

// A library's class has only its path from the root of the sources, and a pattern may match that
// from any folder on.
static void append_globs(struct buffer *texts, const char *pattern)
{
    pattern += strspn(pattern, "./");
    append_text(texts, pattern);
    buffer_append(texts, "*/", strlen("*/"));
    append_text(texts, pattern);
}

// With names, the agent traces them in all files, so that the user can be told where they are.
static struct buffer describe_wishes(const struct tracing *tracing)
{
    const struct trace_options *options = tracing->options;
    struct jvm_tracing sizes = {0};
    struct buffer data = {0};
    buffer_append(&data, &sizes, sizeof sizes);
    ARRAY_EACH (name, &options->names)
        append_text(&data, *name);
    sizes.names = (uint32_t)(data.size - sizeof sizes);
    if (!options->names.count) {
        ARRAY_EACH (pattern, &options->files)
            append_globs(&data, *pattern);
        sizes.globs = (uint32_t)(data.size - sizeof sizes);
        jvm_sources_each(&tracing->scope->recorded, choose_file,
                         &(struct file_choice){.patterns = &options->files, .texts = &data});
        sizes.files = (uint32_t)(data.size - sizeof sizes - sizes.globs);
    }
    memcpy(data.data, &sizes, sizeof sizes);
    return data;
}

static bool has_call_running_since(const struct tracing *tracing, uint64_t event)
{
    ARRAY_EACH (thread, &tracing->threads)
        if (thread->running && thread->calls.items[0].head.point.event <= event)
            return true;
    return false;
}

static bool ask_agent(struct tracing *tracing, struct replica *replica, struct message request,
                      const void *data, struct error *error)
{
    return jvm_request(replica, request, data,
                       (struct observer){.handle = take_response, .context = tracing}, error);
}

static bool run_traced(struct tracing *tracing, struct replica *replica, struct error *error)
{
    const struct trace_options *options = tracing->options;
    bool has_range = options->from.process == tracing->process;
    uint64_t from = has_range ? options->from.event : 0;
    uint64_t until = has_range && options->until.process ? options->until.event + 1 : END_OF_TIME;
    if (!ask_agent(tracing, replica, (struct message){.type = JVM_REQUEST_TIME}, NULL, error))
        return false;
    if (from > replica_status(replica).event &&
        !ask_agent(tracing, replica, (struct message){.type = JVM_REQUEST_RUN, .run.until = from},
                   NULL, error))
        return false;
    struct buffer wishes = describe_wishes(tracing);
    struct message traced = {
        .type = JVM_REQUEST_TRACE, .size = (uint32_t)wishes.size, .run.until = until};
    bool done = ask_agent(tracing, replica, traced, wishes.data, error);
    free(wishes.data);
    // A call that began in the range may end after it.
    for (uint64_t more = 1; done && !is_at_end(replica) && has_call_running_since(tracing, until);
         more *= 2)
        done = ask_agent(tracing, replica,
                         (struct message){.type = JVM_REQUEST_RUN, .run.until = until + more}, NULL,
                         error);
    return done;
}

// What was traced before a failure is reported too.
static bool trace_process(const struct query_scope *scope, const struct process *process,
                          const struct trace_options *options, struct error *error)
{
    struct tracing tracing = {.scope = scope, .options = options, .process = process->id};
    struct history *history = history_open(scope->reader, process, error);
    struct replica *replica =
        history ? history_visit(history, (struct jvm_point){.event = history_start(history)}, error)
                : NULL;
    bool done = replica && run_traced(&tracing, replica, error);
    if (replica)
        replica_free(replica);
    history_close(history);
    ARRAY_EACH (thread, &tracing.threads) {
        report_calls(&tracing, thread);
        free(thread->calls.items);
    }
    free(tracing.threads.items);
    free(tracing.clock.items);
    return done;
}

bool jvm_query_trace(const struct query_scope *scope, const struct trace_options *options,
                     struct error *error)
{
    ARRAY_EACH (process, &reader_run(scope->reader)->processes)
        if (query_scope_has(scope, process, &jvm_runtime) &&
            !trace_process(scope, process, options, error))
            return false;
    return true;
}
