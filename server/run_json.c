#include "server/run_json.h"

#include "base/json_text.h"

static json_t *json_texts(const text_list *texts)
{
    json_t *array = json_array();
    ARRAY_EACH (text, texts)
        json_array_append_new(array, json_text(*text));
    return array;
}

static json_t *json_unless(int value, int absent)
{
    return value == absent ? json_null() : json_integer(value);
}

static json_t *json_workers(const struct process *process)
{
    json_t *array = json_array();
    ARRAY_EACH (worker, &process->workers)
        json_array_append_new(array,
                              json_pack("{si si so}", "id", (int)json_array_size(array) + 1,
                                        "thread", worker->thread, "url", json_text(worker->url)));
    return array;
}

static json_t *json_unless_empty(const char *text)
{
    return *text ? json_text(text) : json_null();
}

static json_t *json_related(const struct failure *failure)
{
    json_t *array = json_array();
    ARRAY_EACH (related, &failure->related)
        json_array_append_new(array,
                              json_pack("{ss so so so so}", "relation",
                                        related->relation == RELATED_CAUSE ? "cause" : "later",
                                        "message", json_text(related->message), "point",
                                        json_unless_empty(related->point), "file",
                                        json_unless_empty(related->file), "line",
                                        json_unless(related->line, 0)));
    return array;
}

static json_t *json_failures(const struct run *run)
{
    static const char *const kinds[] = {
        [FAILURE_TEST] = "test",       [FAILURE_UNCAUGHT] = "uncaught",
        [FAILURE_EXIT] = "exit",       [FAILURE_SIGNAL] = "signal",
        [FAILURE_TIMEOUT] = "timeout", [FAILURE_RETRIED] = "retried"};
    json_t *array = json_array();
    ARRAY_EACH (failure, &run->failures)
        json_array_append_new(
            array,
            json_pack("{si ss so so so so so sb so so so}", "process", failure->process, "kind",
                      kinds[failure->kind], "test", json_unless_empty(failure->test), "message",
                      json_text(failure->message), "point", json_unless_empty(failure->point),
                      "file", json_unless_empty(failure->file), "line",
                      json_unless(failure->line, 0), "guessed", failure->guessed, "testFile",
                      json_unless_empty(failure->test_file), "testLine",
                      json_unless(failure->test_line, 0), "related", json_related(failure)));
    return array;
}

json_t *run_json(const struct reader *reader)
{
    const struct run *run = reader_run(reader);
    json_t *processes = json_array(), *warnings = json_array();
    ARRAY_EACH (process, &run->processes)
        json_array_append_new(
            processes,
            json_pack("{si so si so so so so sb si so sI}", "id", process->id, "parent",
                      json_unless(process->parent, 0), "pid", process->pid, "argv",
                      json_texts(&process->argv), "directory", json_text(process->directory),
                      "runtime", json_text(process->runtime), "status",
                      json_unless(process->status, STATUS_UNKNOWN), "complete", process->complete,
                      "threads", process->threads, "workers", json_workers(process), "events",
                      (json_int_t)process->events));
    ARRAY_EACH (warning, &run->warnings)
        json_array_append_new(warnings,
                              json_pack("{so so}", "process", json_unless(warning->process, 0),
                                        "message", json_text(warning->text)));
    return json_pack("{so so sb sI sI sI so so so so}", "command", json_texts(&run->command),
                     "status", json_unless(run->status, STATUS_UNKNOWN), "complete", run->complete,
                     "startedMs", (json_int_t)run->started_ms, "durationMs",
                     (json_int_t)run->duration_ms, "size", (json_int_t)reader_file_size(reader),
                     "recorder", json_text(run->recorder), "processes", processes, "failures",
                     json_failures(run), "warnings", warnings);
}
