// A print statement in a JVM is a probe, which the agent evaluates at each hit of its line.
#include "replayer/jvm/queries/queries.h"
#include "replayer/jvm/search/moves.h"

struct logging {
    const struct query_scope *scope;
    const struct log_options *options;
    int process;
    bool has_code; // some class has code on the line
};

// The JSON is passed on as it was written, since a parser would respell its numbers. It comes from
// a replay process, so it is checked. If it is not sound, the preview stands in for it.
static void append_json(struct buffer *all, const char *json, const char *preview)
{
    json_t *parsed = json_loads(json, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    bool is_sound = parsed && !strpbrk(json, "\r\n");
    char *sound = is_sound ? copy_text(json) : json_finish(json_text(preview));
    buffer_append(all, sound, strlen(sound));
    free(sound);
    json_decref(parsed);
}

// The response has a point, the source's path, and then each value or else why there is none.
static void take_printed(const struct logging *logging, struct message response, const void *data)
{
    struct jvm_point point;
    memcpy(&point, data, sizeof point);
    int count =
        response.printed.values < MOST_PRINTED ? (int)response.printed.values : MOST_PRINTED;
    struct buffer text = {0}, json = {0};
    buffer_append(&json, "[", count > 1);
    for (int i = 1; i == 1 || i <= count; i++) {
        const char *preview = jvm_response_text(response, data, sizeof point, i);
        buffer_append(&text, ", ", i > 1 ? strlen(", ") : 0);
        buffer_append(&text, preview, strlen(preview));
        buffer_append(&json, ",", i > 1);
        append_json(&json, jvm_response_text(response, data, sizeof point, count + i), preview);
    }
    buffer_append(&json, "]", count > 1);
    char *url = jvm_query_source_url(&logging->scope->recorded, logging->process,
                                     jvm_response_text(response, data, sizeof point, 0));
    struct log_hit hit = {.point = point_from_jvm(logging->process, point),
                          .url = url,
                          .line = logging->options->line,
                          .kind = count ? LOGGED_VALUE : LOGGED_NOTHING,
                          .text = (const char *)text.data ?: "",
                          .json = (const char *)json.data};
    logging->options->on_hit(logging->options->context, &hit);
    free(url);
    free(json.data);
    free(text.data);
}

static void take_response(void *context, struct message response, const void *data)
{
    struct logging *logging = context;
    if (response.type == JVM_RESPONSE_BOUND)
        logging->has_code = true;
    else if (response.type == JVM_RESPONSE_PRINTED)
        take_printed(logging, response, data);
    else if (response.type == RESPONSE_CONDITION_FAILED)
        logging->options->on_hit(logging->options->context,
                                 &(struct log_hit){.kind = LOGGED_CONDITION_THROW, .text = data});
}

static bool log_process(struct logging *logging, const struct process *process, struct error *error)
{
    const struct log_options *options = logging->options;
    char *file = jvm_sources_class_path(&logging->scope->recorded, process->id, options->script);
    if (!file)
        return true;
    struct probe probe = {.file = file,
                          .line = options->line,
                          .condition = options->condition,
                          .expressions = options->expression,
                          .wants_json = options->wants_json};
    logging->process = process->id;
    struct history *history = history_open(logging->scope->reader, process, error);
    bool done =
        history &&
        jvm_run_with_probes(history, &(probe_list){.items = &probe, .count = 1},
                            history_start(history), (struct jvm_point){.event = END_OF_TIME},
                            (struct observer){.handle = take_response, .context = logging}, error);
    history_close(history);
    free(file);
    return done;
}

bool jvm_query_log(const struct query_scope *scope, const struct log_options *options,
                   struct error *error)
{
    struct logging logging = {.scope = scope, .options = options};
    ARRAY_EACH (process, &reader_run(scope->reader)->processes)
        if (query_scope_has(scope, process, &jvm_runtime) && !log_process(&logging, process, error))
            return false;
    return logging.has_code ||
           fail_as(error, ERROR_INVALID, "no class that a JVM loaded has code on line %d of %s",
                   options->line, options->script);
}
