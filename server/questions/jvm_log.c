#include "server/json_text.h"
#include "server/questions/jvm.h"

#include <stdlib.h>

struct printing {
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

static void hear_print(void *context, struct message report, const void *data)
{
    const struct printing *printing = context;
    struct jvm_point where;
    *printing->bound |= report.type == JVM_REPORT_BOUND;
    if (report.type != JVM_REPORT_PRINTED || report.size < sizeof where || report.a > report.size)
        return;
    memcpy(&where, data, sizeof where);
    char point[JVM_POINT_SIZE];
    write_jvm_point(point, printing->process->id, 0, where);
    json_t *values = json_array();
    char *text =
        report.a ? copy_text("")
                 : format_text("there is no %s here", report_text(report, data, sizeof where, 1));
    for (int i = 1; (uint64_t)i <= report.a; i++) {
        const char *preview = report_text(report, data, sizeof where, i);
        char *longer = format_text("%s%s%s", text, i > 1 ? ", " : "", preview);
        free(text);
        text = longer;
        json_array_append_new(values, value_of(preview));
    }
    char *json = json_dumps(report.a == 1 ? json_array_get(values, 0) : values,
                            JSON_COMPACT | JSON_ENCODE_ANY);
    printing->hear(&(struct hit){point, report_text(report, data, sizeof where, 0),
                                 printing->statement->line, text, json,
                                 report.a ? HIT_VALUE : HIT_FAULT});
    free(json);
    free(text);
    json_decref(values);
}

bool answer_jvm_log(const struct question *question, const struct process *process,
                    const struct print_statement *statement, void (*hear)(const struct hit *hit),
                    bool *bound, struct error *error)
{
    const char *texts[] = {statement->script, statement->condition ?: "", statement->expression};
    struct buffer data = {0};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_append(&data, texts[i], strlen(texts[i]) + 1);
    struct history *history = history_open(question->shelf.reader, process, error);
    struct message order = {JVM_ORDER_PRINT, (uint32_t)data.size, (uint64_t)statement->line};
    struct printing printing = {process, statement, hear, bound};
    bool fine = ask_jvm_at(history, "start", order, data.data,
                           (struct observer){hear_print, &printing}, error);
    history_close(history);
    free(data.data);
    return fine;
}
