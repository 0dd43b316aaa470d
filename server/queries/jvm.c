#include "server/queries/jvm.h"

#include "base/json_text.h"
#include "base/urls.h"
#include "replayer/jvm/search/test_points.h"
#include "replayer/jvm/sources.h"
#include "server/queries/target.h"

#include <stdlib.h>

const struct process *jvm_in_question(const struct question *question)
{
    const struct process *process =
        &reader_run(question->recorded.reader)->processes.items[question->process - 1];
    return runs_java(process) ? process : NULL;
}

char *jvm_source_url(const struct question *question, const char *source)
{
    const char *recorded = recorded_sources_find_java_source(&question->recorded, source);
    return recorded ? path_to_url(recorded) : copy_text(source);
}

bool ask_jvm_at(const struct question *question, struct history *history, const char *at,
                struct message request, const void *data, struct observer observer,
                struct error *error)
{
    struct jvm_point point;
    if (!history || !jvm_find_point(history, &question->recorded, at, &point, error))
        return false;
    struct replica *copy = history_visit(history, point, error);
    bool fine = copy && jvm_request(copy, request, data, observer, error);
    replica_free(copy);
    return fine;
}

struct census {
    json_t *classes; // by name
    int sign;
};

static void hear_class(void *context, struct message response, const void *data)
{
    struct census *census = context;
    if (response.type != JVM_RESPONSE_CLASS)
        return;
    json_t *row = json_object_get(census->classes, data);
    if (!row)
        json_object_set_new_nocheck(
            census->classes, data,
            row = json_pack("{so si si}", "name", json_text(data), "count", 0, "bytes", 0));
    json_t *sums[] = {json_object_get(row, "count"), json_object_get(row, "bytes")};
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        uint64_t sum =
            (uint64_t)json_integer_value(sums[i]) +
            (uint64_t)census->sign * (i ? response.instances.bytes : response.instances.count);
        json_integer_set(sums[i], (json_int_t)sum);
    }
}

json_t *answer_jvm_heap(const struct question *question, const char *at, const char *since,
                        struct error *error)
{
    struct history *history =
        history_open(question->recorded.reader, jvm_in_question(question), error);
    json_t *classes = json_object(), *rows = json_object(), *row;
    const char *name;
    struct message request = {JVM_REQUEST_HEAP};
    bool fine = (!since ||
                 ask_jvm_at(question, history, since, request, NULL,
                            (struct observer){hear_class, &(struct census){classes, -1}}, error)) &&
                ask_jvm_at(question, history, at, request, NULL,
                           (struct observer){hear_class, &(struct census){classes, 1}}, error);
    history_close(history);
    json_object_foreach (classes, name, row)
        if (json_integer_value(json_object_get(row, "count")) ||
            json_integer_value(json_object_get(row, "bytes")))
            json_object_set_nocheck(rows, name, row);
    json_decref(classes);
    if (fine)
        return json_pack("{so}", "classes", ranked_by(rows, "bytes"));
    json_decref(rows);
    return NULL;
}
