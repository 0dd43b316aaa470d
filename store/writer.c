#include "store/writer.h"

#include "store/catalog.h"
#include "store/compression.h"
#include "store/database.h"
#include "store/failures.h"
#include "store/marks.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    // LZ4 looks back 64 KiB, so larger chunks would pack no better.
    CHUNK_TARGET_SIZE = 256 << 10,
    // Bounds the events that wait in memory, however many threads there are.
    MAX_WAITING_SIZE = 32 << 20,
    // Each new blob changes a random page of their index, and a commit holds those in memory. So
    // once there are many, only larger content gets one of its own.
    MANY_BLOBS = 100000,
    LATE_BLOB_THRESHOLD = 32 << 10,
};

// The rows of streams and processes change. Each keeps the checksum that it was last stored with,
// or 0 before that.
struct open_stream {
    struct stream_row row;
    uint64_t checksum;
    struct buffer waiting; // events of the next chunk
    uint64_t first_sequence, last_sequence;
};

struct open_process {
    struct process_row row;
    uint64_t checksum;
    bool changed;
    ARRAY(struct open_stream) streams;
};

struct writer {
    struct output_file output;
    struct database *database;
    struct run_row run;
    ARRAY(struct open_process) processes;
    int64_t blobs, outputs, warnings, facts, files, marks;
    uint64_t catalog_checksum;
    size_t catalog_size, waiting_size;
    struct buffer scratch;
};

static bool refuse(const struct writer *writer, const char *reason, struct error *error)
{
    return fail(error, "%s cannot be written: %s", writer->output.path, reason);
}

static struct bytes bytes_of(const char *text)
{
    return text ? (struct bytes){.data = text, .size = strlen(text)}
                : (struct bytes){.data = "", .size = 0};
}

static struct bytes copy_of(const char *text)
{
    return bytes_of(copy_text(text ? text : ""));
}

static struct open_process *find_process(struct writer *writer, int id, struct error *error)
{
    if (id >= 1 && (size_t)id <= writer->processes.count)
        return &writer->processes.items[id - 1];
    refuse(writer, "a process was used before it was added", error);
    return NULL;
}

static bool check_blob_id(struct writer *writer, int64_t id, struct error *error)
{
    return (id >= 1 && id <= writer->blobs) ||
           refuse(writer, "a blob was used before it was added", error);
}

static bool update_catalog(struct writer *writer, enum table_id table, const void *row,
                           uint64_t *stored_checksum, struct error *error)
{
    uint64_t checksum = row_checksum(&tables[table], row);
    if (checksum == *stored_checksum)
        return true;
    if (!*stored_checksum)
        writer->catalog_size += row_weight(&tables[table], row);
    if (writer->catalog_size > MAX_CATALOG_SIZE)
        return refuse(writer, "the descriptions of its processes exceed 1 GiB", error);
    writer->catalog_checksum += checksum - *stored_checksum;
    *stored_checksum = checksum;
    return database_put(writer->database, table, row, error);
}

static bool add_to_catalog(struct writer *writer, enum table_id table, const void *row,
                           struct error *error)
{
    return update_catalog(writer, table, row, &(uint64_t){0}, error);
}

static bool add_texts(struct writer *writer, enum table_id table, int process,
                      const text_list *list, struct error *error)
{
    for (size_t i = 0; i < list->count; i++) {
        struct text_row row = {
            .process = process, .position = (int64_t)i, .text = bytes_of(list->items[i])};
        if (!add_to_catalog(writer, table, &row, error))
            return false;
    }
    return true;
}

static bool commit(struct writer *writer, struct error *error)
{
    struct run_row run = writer->run;
    run.catalog_checksum = (int64_t)writer->catalog_checksum;
    ARRAY_EACH (process, &writer->processes)
        run.complete &= process->row.complete;
    return database_put(writer->database, TABLE_RUN, &run, error) &&
           (!writer->marks || marks_put_count(writer->database, writer->marks, error)) &&
           database_commit(writer->database, error);
}

struct writer *writer_create(const char *path, bool overwrite, const struct run *run,
                             struct error *error)
{
    struct output_file output;
    return output_file_open(&output, path, overwrite, error) ? writer_create_in(output, run, error)
                                                             : NULL;
}

struct writer *writer_create_in(struct output_file output, const struct run *run,
                                struct error *error)
{
    struct writer *writer = allocate(sizeof *writer);
    writer->output = output;
    writer->run = (struct run_row){.id = 1,
                                   .recorder = copy_of(run->recorder),
                                   .started_ms = run->started_ms,
                                   .status = STATUS_UNKNOWN};
    writer->database = database_create(output.path, output.descriptor, error);
    if (writer->database && add_texts(writer, TABLE_ARGUMENTS, 0, &run->command, error) &&
        commit(writer, error))
        return writer;
    writer_discard(writer);
    return NULL;
}

bool writer_find_blob(struct writer *writer, const struct blob_head *head, int64_t *id,
                      struct error *error)
{
    return database_find_blob(
        writer->database, (struct bytes){.data = head->hash, .size = sizeof head->hash}, id, error);
}

static bool begin_blob(struct writer *writer, const struct blob_head *head, int64_t *id,
                       struct error *error)
{
    struct blob_row blob = {.id = *id = ++writer->blobs,
                            .size = (int64_t)head->size,
                            .hash = {head->hash, sizeof head->hash}};
    return database_put(writer->database, TABLE_BLOBS, &blob, error);
}

static bool add_blob(struct writer *writer, const struct blob_head *head, const void *data,
                     bool is_mapped, int64_t *id, struct error *error)
{
    if (!writer_find_blob(writer, head, id, error))
        return false;
    if (*id)
        return true;
    bool stored = begin_blob(writer, head, id, error);
    for (size_t offset = 0; stored && offset < head->size; offset += PIECE_SIZE) {
        struct bytes content = piece_at(data, head->size, offset);
        struct piece_row piece = {
            .blob = *id,
            .position = (int64_t)(offset / PIECE_SIZE),
            .data = compression_pack(&writer->scratch, content.data, content.size)};
        stored = database_put(writer->database, TABLE_PIECES, &piece, error);
        if (is_mapped)
            piece_give_back(content);
    }
    return stored;
}

bool writer_add_blob(struct writer *writer, const void *data, size_t size, int64_t *id,
                     struct error *error)
{
    struct blob_head head = blob_head_of(data, size);
    return add_blob(writer, &head, data, false, id, error);
}

bool writer_add_mapped_blob(struct writer *writer, struct bytes mapped,
                            const struct blob_head *head, int64_t *id, struct error *error)
{
    return add_blob(writer, head, mapped.data, true, id, error);
}

bool writer_add_packed_blob(struct writer *writer, struct bytes packed, int64_t *id,
                            struct error *error)
{
    struct blob_head head;
    memcpy(&head, packed.data, sizeof head);
    if (!writer_find_blob(writer, &head, id, error))
        return false;
    if (*id)
        return true;
    bool stored = begin_blob(writer, &head, id, error);
    const uint8_t *at = (const uint8_t *)packed.data + sizeof head;
    for (uint64_t position = 0; stored && position * PIECE_SIZE < head.size; position++) {
        uint32_t size;
        memcpy(&size, at, sizeof size);
        struct piece_row piece = {
            .blob = *id, .position = (int64_t)position, .data = {at + sizeof size, size}};
        stored = database_put(writer->database, TABLE_PIECES, &piece, error);
        at += sizeof size + size;
    }
    return stored;
}

static bool add_modules(struct writer *writer, const struct process *process, struct error *error)
{
    for (size_t i = 0; i < process->modules.count; i++) {
        const struct module *module = &process->modules.items[i];
        struct module_row row = {.process = process->id,
                                 .position = (int64_t)i,
                                 .role = module->role,
                                 .path = bytes_of(module->path),
                                 .build_id = bytes_of(module->build_id),
                                 .blob = module->blob};
        if ((module->blob && !check_blob_id(writer, module->blob, error)) ||
            !add_to_catalog(writer, TABLE_MODULES, &row, error))
            return false;
    }
    return true;
}

// Brings the streams up to `thread` into being.
static struct open_stream *reach_stream(struct open_process *process, int thread)
{
    for (; process->row.threads <= thread; process->row.threads++)
        ARRAY_PUSH(&process->streams,
                   (struct open_stream){
                       .row = {.process = process->row.id, .thread = process->row.threads}});
    process->changed = true;
    return &process->streams.items[thread];
}

bool writer_add_process(struct writer *writer, const struct process *process, struct error *error)
{
    if ((size_t)process->id != writer->processes.count + 1 || process->parent >= process->id)
        return refuse(writer, "a process was added out of order", error);
    struct open_process added = {.row = {.id = process->id,
                                         .parent = process->parent,
                                         .pid = process->pid,
                                         .rules = process->rules,
                                         .runtime = copy_of(process->runtime),
                                         .directory = copy_of(process->directory),
                                         .status = STATUS_UNKNOWN}};
    reach_stream(&added, 0);
    ARRAY_PUSH(&writer->processes, added);
    return add_texts(writer, TABLE_ARGUMENTS, process->id, &process->argv, error) &&
           add_texts(writer, TABLE_ENVIRONMENT, process->id, &process->environment, error) &&
           add_modules(writer, process, error);
}

static bool store_chunk(struct writer *writer, struct open_stream *stream, struct error *error)
{
    struct buffer *events = &stream->waiting;
    if (!events->size)
        return true;
    struct chunk_row chunk = {.process = stream->row.process,
                              .thread = stream->row.thread,
                              .position = stream->row.chunks++,
                              .first_sequence = (int64_t)stream->first_sequence,
                              .last_sequence = (int64_t)stream->last_sequence,
                              .size = (int64_t)events->size,
                              .data =
                                  compression_pack(&writer->scratch, events->data, events->size)};
    writer->waiting_size -= events->size;
    free(events->data);
    *events = (struct buffer){0};
    return database_put(writer->database, TABLE_CHUNKS, &chunk, error);
}

static bool store_process(struct writer *writer, struct open_process *process, struct error *error)
{
    ARRAY_EACH (stream, &process->streams)
        if (!store_chunk(writer, stream, error) ||
            !update_catalog(writer, TABLE_STREAMS, &stream->row, &stream->checksum, error))
            return false;
    process->changed = false;
    return update_catalog(writer, TABLE_PROCESSES, &process->row, &process->checksum, error);
}

static bool store_changes(struct writer *writer, struct error *error)
{
    ARRAY_EACH (process, &writer->processes)
        if (process->changed && !store_process(writer, process, error))
            return false;
    return true;
}

void append_field(struct buffer *out, struct field field)
{
    uint8_t head[1 + VARINT_MAX_SIZE];
    buffer_append(out, head, (size_t)(encode_field_head(head, field) - head));
    if (field.type == FIELD_BYTES)
        buffer_append(out, field.data, field.size);
}

// All between the fields that become blobs is copied as it is.
static bool append_fields(struct writer *writer, struct buffer *out, const struct event *event,
                          struct error *error)
{
    struct decoder decoder = event_fields(event);
    const uint8_t *copied = decoder.at, *start = copied;
    for (;; start = decoder.at) {
        struct field field = decode_field(&decoder);
        if (field.type == FIELD_END)
            break;
        if (field.type == FIELD_BLOB && !check_blob_id(writer, field.integer, error))
            return false;
        if (field.type != FIELD_BYTES || field.size < BLOB_THRESHOLD)
            continue;
        struct blob_head head = blob_head_of(field.data, field.size);
        if (!(writer->blobs < MANY_BLOBS || field.size >= LATE_BLOB_THRESHOLD
                  ? add_blob(writer, &head, field.data, false, &field.integer, error)
                  : writer_find_blob(writer, &head, &field.integer, error)))
            return false;
        if (!field.integer)
            continue;
        field.type = FIELD_BLOB;
        buffer_append(out, copied, (size_t)(start - copied));
        append_field(out, field);
        copied = decoder.at;
    }
    if (decoder.failed || decoder.at != decoder.end)
        return refuse(writer, "an event is malformed", error);
    buffer_append(out, copied, (size_t)(decoder.at - copied));
    return out->size <= MAX_CHUNK_SIZE ||
           refuse(writer, "an event's small fields exceed 64 MiB", error);
}

static bool append_event(struct writer *writer, struct open_stream *stream,
                         const struct event *event, struct error *error)
{
    if (event->sequence <= stream->last_sequence)
        return refuse(writer, "an event came out of order", error);
    size_t start = stream->waiting.size;
    uint8_t head[2 * VARINT_MAX_SIZE];
    uint8_t *end = encode_varint(head, event->sequence - stream->last_sequence);
    buffer_append(&stream->waiting, head, (size_t)(encode_varint(end, event->kind) - head));
    if (!append_fields(writer, &stream->waiting, event, error))
        return false;
    if (start == 0)
        stream->first_sequence = event->sequence;
    stream->last_sequence = event->sequence;
    stream->row.events++;
    writer->waiting_size += stream->waiting.size - start;
    return true;
}

bool writer_add_event(struct writer *writer, int process, int thread, const struct event *event,
                      struct error *error)
{
    struct open_process *owner = find_process(writer, process, error);
    if (!owner)
        return false;
    if (thread < 0 || thread >= MAX_THREADS)
        return refuse(writer, "a thread's number is outside the format's limits", error);
    struct open_stream *stream = reach_stream(owner, thread);
    if (!append_event(writer, stream, event, error))
        return false;
    owner->row.events++;
    if (stream->waiting.size >= CHUNK_TARGET_SIZE)
        return store_chunk(writer, stream, error);
    return writer->waiting_size <= MAX_WAITING_SIZE || store_changes(writer, error);
}

bool writer_add_output(struct writer *writer, int process, uint64_t sequence, enum sink sink,
                       const void *data, size_t size, struct error *error)
{
    for (size_t offset = 0; offset < size; offset += PIECE_SIZE) {
        struct output_row row = {.id = ++writer->outputs,
                                 .process = process,
                                 .sequence = (int64_t)sequence,
                                 .sink = sink,
                                 .data = piece_at(data, size, offset)};
        if (!database_put(writer->database, TABLE_OUTPUT, &row, error))
            return false;
    }
    return true;
}

bool writer_add_file(struct writer *writer, int process, const char *path, const void *data,
                     size_t size, struct error *error)
{
    struct file_row row = {.id = ++writer->files, .process = process, .path = bytes_of(path)};
    return writer_add_blob(writer, data, size, &row.blob, error) &&
           database_put(writer->database, TABLE_FILES, &row, error);
}

bool writer_add_worker(struct writer *writer, int process, struct worker worker,
                       struct error *error)
{
    struct worker_row row = {
        .process = process, .thread = worker.thread, .url = bytes_of(worker.url)};
    return find_process(writer, process, error) &&
           add_to_catalog(writer, TABLE_WORKERS, &row, error);
}

bool writer_add_warning(struct writer *writer, int process, const char *text, struct error *error)
{
    if (process && !find_process(writer, process, error))
        return false;
    struct warning_row row = {.id = ++writer->warnings, .process = process, .text = bytes_of(text)};
    return add_to_catalog(writer, TABLE_WARNINGS, &row, error);
}

bool writer_add_fact(struct writer *writer, int process, const char *name, const char *value,
                     struct error *error)
{
    if (process && !find_process(writer, process, error))
        return false;
    struct fact_row row = {.id = ++writer->facts,
                           .process = process,
                           .name = bytes_of(name),
                           .value = bytes_of(value)};
    return add_to_catalog(writer, TABLE_FACTS, &row, error);
}

bool writer_add_mark(struct writer *writer, const struct mark *mark, struct error *error)
{
    return find_process(writer, mark->process, error) &&
           marks_put(writer->database, ++writer->marks, mark, error);
}

bool writer_add_failures(struct writer *writer, const failure_list *failures, struct error *error)
{
    return failures_put(writer->database, failures, error);
}

bool writer_end_process(struct writer *writer, int process, int status, bool complete,
                        struct error *error)
{
    struct open_process *ended = find_process(writer, process, error);
    if (!ended)
        return false;
    ended->row.status = status;
    ended->row.complete = complete;
    ended->changed = true;
    return true;
}

bool writer_flush(struct writer *writer, int64_t duration_ms, struct error *error)
{
    writer->run.duration_ms = duration_ms;
    return store_changes(writer, error) && commit(writer, error) &&
           output_file_install(&writer->output, error);
}

uint64_t writer_size(struct writer *writer)
{
    return database_size(writer->database) + writer->waiting_size;
}

uint64_t writer_stored_size(const struct writer *writer)
{
    struct stat status;
    return fstat(writer->output.descriptor, &status) == 0 ? (uint64_t)status.st_size : 0;
}

struct reader *writer_read_back(struct writer *writer, struct error *error)
{
    return store_changes(writer, error) && commit(writer, error)
               ? reader_open_descriptor(writer->output.path, writer->output.descriptor, error)
               : NULL;
}

int writer_share_file(const struct writer *writer, struct error *error)
{
    int file = fcntl(writer->output.descriptor, F_DUPFD_CLOEXEC, 0);
    if (file < 0)
        fail_errno(error, "%s cannot be kept open", writer->output.path);
    return file;
}

void writer_end_run(struct writer *writer, int64_t duration_ms, int status, bool complete)
{
    writer->run.duration_ms = duration_ms;
    writer->run.status = status;
    writer->run.complete = complete;
}

bool writer_finish(struct writer *writer, int64_t duration_ms, int status, bool complete,
                   struct error *error)
{
    writer_end_run(writer, duration_ms, status, complete);
    return writer_flush(writer, duration_ms, error);
}

static void release(struct writer *writer, bool keep_file)
{
    if (!writer)
        return;
    database_close(writer->database);
    output_file_close(&writer->output, keep_file);
    ARRAY_EACH (process, &writer->processes) {
        ARRAY_EACH (stream, &process->streams)
            free(stream->waiting.data);
        free(process->streams.items);
        free((void *)process->row.runtime.data);
        free((void *)process->row.directory.data);
    }
    free(writer->processes.items);
    free((void *)writer->run.recorder.data);
    free(writer->scratch.data);
    free(writer);
}

void writer_close(struct writer *writer)
{
    release(writer, true);
}

void writer_discard(struct writer *writer)
{
    release(writer, false);
}
