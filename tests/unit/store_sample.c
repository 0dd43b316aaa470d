#include "tests/unit/store_support.h"

#include <unistd.h>
#include <xxhash.h>

// The last argument is not UTF-8.
static char *arguments[] = {"node", "", "caf\xc3\xa9 \xff"};
static char *variables[] = {"HOME=/home/ada", "EMPTY="};

static bool add_sample_process(struct writer *writer, int id, struct error *error)
{
    struct module modules[] = {{MODULE_EXECUTABLE, "/bin/node", "c0ffee", 0},
                               {MODULE_LIBRARY, "/lib/libc.so.6", "", 0}};
    struct process process = {.id = id,
                              .parent = id - 1,
                              .pid = 1000 + id,
                              .rules = 5,
                              .runtime = "node v20.20.2",
                              .directory = "/home/ada",
                              .argv = {.items = arguments, .count = COUNT_OF(arguments)},
                              .environment = {.items = variables, .count = COUNT_OF(variables)},
                              .modules = {.items = modules, .count = COUNT_OF(modules)}};
    return writer_add_blob(writer, "library", 7, &modules[1].blob, error) &&
           writer_add_process(writer, &process, error);
}

// Threads 0 and 2 of process 1 get events, and thread 1 stays empty.
static bool add_sample_events(struct writer *writer, int stage, struct error *error)
{
    uint8_t data[5000];
    memset(data, 'a' + stage, sizeof data);
    for (int i = 0; i < 6; i++)
        if (!add_bytes_event(writer, i < 5 ? 1 : stage, i % 2 * 2, stage * 10 + i, data,
                             i == 3 ? sizeof data : (size_t)i * 3, error))
            return false;
    return true;
}

static bool write_stage(struct writer *writer, int stage, struct error *error)
{
    if (!add_sample_process(writer, stage, error) || !add_sample_events(writer, stage, error) ||
        !writer_add_output(writer, 1, stage * 10, SINK_STDOUT, "hello\n", 6, error) ||
        !writer_add_warning(writer, stage - 1, "something was missed", error) ||
        (stage > 1 && !writer_end_process(writer, stage, 128 + 9, true, error)))
        return false;
    if (stage < SAMPLE_STAGES - 1)
        return writer_flush(writer, stage * 500, error);
    return writer_end_process(writer, 1, 3, true, error) &&
           writer_finish(writer, 1234, 3, true, error);
}

bool write_sample(const char *path, int stages, int *done, struct error *error)
{
    struct run run = {.command = {.items = arguments, .count = COUNT_OF(arguments)},
                      .recorder = "reprise 0.1.0",
                      .started_ms = 1700000000000};
    unlink(path);
    *done = 0;
    struct writer *writer = writer_create(path, false, &run, error);
    if (writer && writer_flush(writer, 0, error))
        for (*done = 1; *done < stages && write_stage(writer, *done, error); ++*done)
            continue;
    writer_close(writer);
    return *done == stages;
}

#define PUT_NUMBERS(out, ...)                                                                      \
    buffer_append(out, (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}))

static void put_text(struct buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text) + 1);
}

static void put_texts(struct buffer *out, const text_list *list)
{
    PUT_NUMBERS(out, list->count);
    for (size_t i = 0; i < list->count; i++)
        put_text(out, list->items[i]);
}

static bool put_stream(struct buffer *out, struct reader *reader, int process, int thread,
                       struct error *error)
{
    struct buffer stream = {0};
    bool good = reader_read_stream(reader, process, thread, collect, &stream, error);
    PUT_NUMBERS(out, stream.size);
    buffer_append(out, stream.data, stream.size);
    struct decoder events = {.at = stream.data, .end = stream.data + stream.size};
    for (struct event event = {0}; good && decode_event(&events, &event);) {
        struct decoder fields = event_fields(&event);
        struct field first = decode_field(&fields);
        if (first.type == FIELD_BLOB)
            good = reader_read_blob(reader, first.integer, collect, out, error);
    }
    free(stream.data);
    return good;
}

static bool put_process(struct buffer *out, struct reader *reader, const struct process *process,
                        struct error *error)
{
    PUT_NUMBERS(out, process->id, process->parent, process->pid, process->rules, process->threads,
                process->events, process->status, process->complete, process->modules.count);
    put_text(out, process->runtime);
    put_text(out, process->directory);
    put_texts(out, &process->argv);
    put_texts(out, &process->environment);
    for (size_t i = 0; i < process->modules.count; i++) {
        const struct module *module = &process->modules.items[i];
        PUT_NUMBERS(out, module->role, module->blob);
        put_text(out, module->path);
        put_text(out, module->build_id);
        if (module->blob && !reader_read_blob(reader, module->blob, collect, out, error))
            return false;
    }
    for (int thread = 0; thread < process->threads; thread++)
        if (!put_stream(out, reader, process->id, thread, error))
            return false;
    return true;
}

bool fingerprint(const char *path, uint64_t *hash, struct error *error)
{
    struct reader *reader = reader_open(path, error);
    if (!reader)
        return false;
    const struct run *run = reader_run(reader);
    struct buffer all = {0};
    PUT_NUMBERS(&all, run->started_ms, run->duration_ms, run->status, run->complete,
                run->processes.count, run->warnings.count);
    put_text(&all, run->recorder);
    put_texts(&all, &run->command);
    for (size_t i = 0; i < run->warnings.count; i++) {
        PUT_NUMBERS(&all, run->warnings.items[i].process);
        put_text(&all, run->warnings.items[i].text);
    }
    bool good = true;
    for (size_t i = 0; good && i < run->processes.count; i++)
        good = put_process(&all, reader, &run->processes.items[i], error);
    *hash = XXH3_64bits(all.data, all.size);
    free(all.data);
    reader_close(reader);
    return good;
}

uint64_t sample_fingerprint(int stages)
{
    struct error error;
    int done;
    uint64_t hash = 0;
    assert_succeeds(write_sample("reference", stages, &done, &error));
    assert_succeeds(fingerprint("reference", &hash, &error));
    unlink("reference");
    return hash;
}
