#include "server/questions/jvm.h"

#include "replayer/jvm/moves.h"
#include "server/json_text.h"
#include "server/questions/strand.h"

#include <stdlib.h>

const struct process *jvm_in_question(const struct question *question)
{
    const struct process *process =
        &reader_run(question->shelf.reader)->processes.items[question->process - 1];
    return runs_java(process) ? process : NULL;
}

bool ask_jvm_at(struct history *history, const char *at, struct message order, const void *data,
                struct observer observer, struct error *error)
{
    struct replica *copy =
        history ? history_visit(history, history_point(history, at), error) : NULL;
    bool fine = copy && jvm_order(copy, order, data, observer, error);
    replica_free(copy);
    return fine;
}

static json_t *last_of(const json_t *array)
{
    return json_array_get(array, json_array_size(array) - 1);
}

static void hear_stack(void *threads, struct message report, const void *data)
{
    json_t *thread = last_of(threads), *frames = json_object_get(thread, "frames");
    const char *first = report_text(report, data, 0, 0), *second = report_text(report, data, 0, 1);
    if (report.type == JVM_REPORT_THREAD) {
        thread = json_pack("{so si so s[] s[]}", "name", json_text(first), "thread", (int)report.a,
                           "state", json_text(second), "holds", "frames");
        if (*report_text(report, data, 0, 2))
            json_object_set_new(thread, "awaits",
                                json_pack("{so so si}", "lock",
                                          json_text(report_text(report, data, 0, 2)), "holder",
                                          json_text(report_text(report, data, 0, 3)), "thread",
                                          (int)report.b));
        json_array_append_new(threads, thread);
    } else if (report.type == JVM_REPORT_LOCK) {
        json_array_append_new(json_object_get(thread, "holds"), json_text(first));
    } else if (report.type == JVM_REPORT_FRAME) {
        json_array_append_new(frames,
                              json_pack("{so so si s{}}", "function", json_text(first), "url",
                                        json_text(second), "line", (int)report.a, "locals"));
    } else if (report.type == JVM_REPORT_VARIABLE) {
        json_object_set_new(json_object_get(last_of(frames), "locals"), first, json_text(second));
    }
}

static json_t *holder_of(const json_t *threads, const json_t *thread)
{
    json_t *each, *number = json_object_get(json_object_get(thread, "awaits"), "thread");
    size_t index;
    json_array_foreach (number ? threads : NULL, index, each)
        if (json_equal(json_object_get(each, "thread"), number))
            return each;
    return NULL;
}

// A throw in a library is shown in the frame that called that, as in the debugger.
static void drop_library_frames(json_t *frames, const struct shelf *shelf)
{
    json_t *frame;
    size_t index;
    json_array_foreach (frames, index, frame)
        if (shelf_find_java_source(shelf, json_string_value(json_object_get(frame, "url"))))
            break;
    for (size_t left = index < json_array_size(frames) ? index : 0; left; left--)
        json_array_remove(frames, 0);
}

// A point within a thread's code is about that thread, so it comes first.
static void lead_with(json_t *threads, int number, struct jvm_point point,
                      const struct shelf *shelf)
{
    json_t *thread;
    size_t index;
    json_array_foreach (threads, index, thread) {
        if (json_integer_value(json_object_get(thread, "thread")) != number)
            continue;
        if (kind_of_key(point.key) == KEY_THROW)
            drop_library_frames(json_object_get(thread, "frames"), shelf);
        json_array_insert(threads, 0, thread);
        json_array_remove(threads, index + 1);
        return;
    }
}

static bool list_threads(struct history *history, const char *at, const struct shelf *shelf,
                         json_t *threads, struct error *error)
{
    struct jvm_point point = history_point(history, at);
    struct replica *copy = history_visit(history, point, error);
    struct footing running = {0};
    bool fine = copy && find_footing(copy, 0, 0, &running, error) &&
                jvm_order(copy, (struct message){.type = JVM_ORDER_STACK, .a = true}, NULL,
                          (struct observer){.handle = hear_stack, .context = threads}, error);
    if (fine && point.key)
        lead_with(threads, running.here.thread, point, shelf);
    free(running.keys.items);
    replica_free(copy);
    return fine;
}

json_t *answer_jvm_stack(const struct question *question, const char *at, struct error *error)
{
    struct history *history =
        history_open(question->shelf.reader, jvm_in_question(question), error);
    json_t *threads = json_array(), *thread;
    size_t index;
    bool fine = history && list_threads(history, at, &question->shelf, threads, error);
    history_close(history);
    json_array_foreach (threads, index, thread) {
        json_t *other = holder_of(threads, thread);
        for (size_t left = json_array_size(threads); other && other != thread && left; left--)
            other = holder_of(threads, other);
        json_object_set_new(thread, "process", json_integer(question->process));
        if (json_object_get(thread, "awaits"))
            json_object_set_new(thread, "deadlocked", json_boolean(other == thread));
    }
    if (fine)
        return json_pack("{so}", "threads", threads);
    json_decref(threads);
    return NULL;
}

struct census {
    json_t *classes; // by name
    int sign;
};

static void hear_class(void *context, struct message report, const void *data)
{
    struct census *census = context;
    if (report.type != JVM_REPORT_CLASS)
        return;
    json_t *row = json_object_get(census->classes, data);
    if (!row)
        json_object_set_new_nocheck(
            census->classes, data,
            row = json_pack("{so si si}", "name", json_text(data), "count", 0, "bytes", 0));
    json_t *sums[] = {json_object_get(row, "count"), json_object_get(row, "bytes")};
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        uint64_t sum = (uint64_t)json_integer_value(sums[i]) +
                       (uint64_t)census->sign * (i ? report.b : report.a);
        json_integer_set(sums[i], (json_int_t)sum);
    }
}

json_t *answer_jvm_heap(const struct question *question, const char *at, const char *since,
                        struct error *error)
{
    struct history *history =
        history_open(question->shelf.reader, jvm_in_question(question), error);
    json_t *classes = json_object(), *rows = json_object(), *row;
    const char *name;
    struct message order = {JVM_ORDER_HEAP};
    bool fine = (!since ||
                 ask_jvm_at(history, since, order, NULL,
                            (struct observer){hear_class, &(struct census){classes, -1}}, error)) &&
                ask_jvm_at(history, at, order, NULL,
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
