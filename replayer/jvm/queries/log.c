// A print statement in a JVM is a probe, which the agent evaluates at each hit of its line.
#include "replayer/jvm/queries/queries.h"
#include "replayer/jvm/search/moves.h"

struct logging {
    const struct query_scope *scope;
    const struct log_options *options;
    int process;
    bool has_code; // some class has code on the line
};

// A number, a boolean, null or a plain string is itself, and anything else is its preview.
static json_t *value_of(const char *preview)
{
    return json_loads(preview, JSON_DECODE_ANY, NULL) ?: json_text(preview);
}

// The response has a point, the source's path, and then each value or else why there is none.
static void take_printed(const struct logging *logging, struct message response, const void *data)
{
    struct jvm_point point;
    memcpy(&point, data, sizeof point);
    uint64_t count = response.printed.values;
    json_t *values = json_array();
    char *text = copy_text(count ? "" : jvm_response_text(response, data, sizeof point, 1));
    for (int i = 1; (uint64_t)i <= count; i++) {
        const char *preview = jvm_response_text(response, data, sizeof point, i);
        char *longer = format_text("%s%s%s", text, i > 1 ? ", " : "", preview);
        free(text);
        text = longer;
        json_array_append_new(values, value_of(preview));
    }
    char *json =
        json_dumps(count == 1 ? json_array_get(values, 0) : values, JSON_COMPACT | JSON_ENCODE_ANY);
    char *url = jvm_query_source_url(&logging->scope->recorded, logging->process,
                                     jvm_response_text(response, data, sizeof point, 0));
    struct log_hit hit = {.point = point_from_jvm(logging->process, point),
                          .url = url,
                          .line = logging->options->line,
                          .kind = count ? LOGGED_VALUE : LOGGED_NOTHING,
                          .text = text,
                          .json = json};
    logging->options->on_hit(logging->options->context, &hit);
    free(url);
    free(json);
    free(text);
    json_decref(values);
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
                          .expressions = options->expression};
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
