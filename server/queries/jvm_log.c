#include "base/json_text.h"
#include "replayer/jvm/search/moves.h"
#include "server/queries/jvm.h"

#include <stdlib.h>

struct printing {
    const struct question *question;
    const struct process *process;
    const struct print_statement *statement;
    void (*hear)(const struct hit *hit);
    bool *bound;
};

// A number, a boolean, null or a plain string is itself, and anything else its preview.
static json_t *value_of(const char *preview)
{
    return json_loads(preview, JSON_DECODE_ANY, NULL) ?: json_text(preview);
}

static void hear_print(void *context, struct message response, const void *data)
{
    const struct printing *printing = context;
    struct jvm_point where;
    *printing->bound |= response.type == JVM_RESPONSE_BOUND;
    if (response.type != JVM_RESPONSE_PRINTED)
        return;
    memcpy(&where, data, sizeof where);
    char point[POINT_SIZE];
    point_format(point_from_jvm(printing->process->id, where), point);
    json_t *values = json_array();
    char *text = copy_text(
        response.printed.values ? "" : jvm_response_text(response, data, sizeof where, 1));
    for (int i = 1; (uint64_t)i <= response.printed.values; i++) {
        const char *preview = jvm_response_text(response, data, sizeof where, i);
        char *longer = format_text("%s%s%s", text, i > 1 ? ", " : "", preview);
        free(text);
        text = longer;
        json_array_append_new(values, value_of(preview));
    }
    char *json = json_dumps(response.printed.values == 1 ? json_array_get(values, 0) : values,
                            JSON_COMPACT | JSON_ENCODE_ANY);
    char *url =
        jvm_source_url(printing->question, jvm_response_text(response, data, sizeof where, 0));
    printing->hear(&(struct hit){point, url, printing->statement->line, text, json,
                                 response.printed.values ? HIT_VALUE : HIT_FAULT});
    free(url);
    free(json);
    free(text);
    json_decref(values);
}

bool answer_jvm_log(const struct question *question, const struct process *process,
                    const struct print_statement *statement, void (*hear)(const struct hit *hit),
                    bool *bound, struct error *error)
{
    struct probe probe = {statement->script, statement->line, statement->condition ?: "",
                          statement->expression};
    struct history *history = history_open(question->recorded.reader, process, error);
    struct printing printing = {question, process, statement, hear, bound};
    bool fine = history && run_with_probes(history, &(probe_list){&probe, 1},
                                           history_start(history), (struct jvm_point){END_OF_TIME},
                                           (struct observer){hear_print, &printing}, error);
    history_close(history);
    return fine;
}
