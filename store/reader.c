#include "store/reader.h"

#include "base/threads.h"
#include "store/allowance.h"
#include "store/catalog.h"
#include "store/compression.h"
#include "store/failures.h"
#include "store/input_file.h"
#include "store/marks.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define MAX_LOADED_SIZE (UINT64_C(4) << 30)

// The readers of one open recording share this.
struct attachment {
    atomic_int readers;
    pthread_mutex_t lock;
    void *object; // or NULL
    void (*release)(void *object);
};

struct reader {
    struct attachment *attachment;
    char *path;
    int descriptor;
    uint64_t file_size;
    struct database *database;
    struct catalog catalog;
    mark_list marks;
    bool has_loaded_marks;
};

// How far a stream has been read.
struct progress {
    int64_t events;
    uint64_t sequence;
};

struct reader *reader_open_as(const char *name, const char *path, struct error *error)
{
    struct reader *reader = allocate(sizeof *reader);
    reader->attachment = allocate(sizeof *reader->attachment);
    *reader->attachment = (struct attachment){.readers = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    reader->path = copy_text(name);
    reader->descriptor = input_file_open(path, name, &reader->file_size, error);
    if (reader->descriptor >= 0)
        reader->database = database_open(reader->path, reader->descriptor, error);
    if (reader->database && catalog_load(&reader->catalog, reader->database, name, error))
        return reader;
    reader_close(reader);
    return NULL;
}

static char *path_of_descriptor(int descriptor)
{
    return format_text("/proc/self/fd/%d", descriptor);
}

struct reader *reader_open(const char *path, struct error *error)
{
    return reader_open_as(path, path, error);
}

struct reader *reader_open_descriptor(const char *path, int descriptor, struct error *error)
{
    char *same_file = path_of_descriptor(descriptor);
    struct reader *reader = reader_open_as(path, same_file, error);
    free(same_file);
    return reader;
}

struct reader *reader_reopen(const struct reader *reader, struct error *error)
{
    struct reader *other = reader_open_descriptor(reader->path, reader->descriptor, error);
    if (other) {
        free(other->attachment);
        other->attachment = reader->attachment;
        other->attachment->readers++;
    }
    return other;
}

void *reader_attachment(struct reader *reader, void *(*create)(struct error *error),
                        void (*release)(void *attachment), struct error *error)
{
    struct attachment *attachment = reader->attachment;
    pthread_mutex_lock(&attachment->lock);
    if (!attachment->object) {
        attachment->object = create(error);
        attachment->release = release;
    }
    void *object = attachment->object;
    pthread_mutex_unlock(&attachment->lock);
    return object;
}

static void detach(struct attachment *attachment)
{
    if (--attachment->readers)
        return;
    if (attachment->object)
        attachment->release(attachment->object);
    free(attachment);
}

void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    detach(reader->attachment);
    catalog_free(&reader->catalog);
    mark_list_free(&reader->marks);
    database_close(reader->database);
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    free(reader->path);
    free(reader);
}

const char *reader_path(const struct reader *reader)
{
    return reader->path;
}

int reader_descriptor(const struct reader *reader)
{
    return reader->descriptor;
}

uint64_t reader_file_size(const struct reader *reader)
{
    return reader->file_size;
}

const struct run *reader_run(const struct reader *reader)
{
    return &reader->catalog.run;
}

void reader_take_failures(struct reader *reader, failure_list failures)
{
    failure_list_free(&reader->catalog.run.failures);
    reader->catalog.run.failures = failures;
}

// The lock keeps out the recorder, if it is still at work, and others who do the same as we.
bool reader_keep_failures(struct reader *reader, failure_list failures, struct error *error)
{
    reader_take_failures(reader, failures);
    reader->catalog.run.searched = true;

    char *same_file = path_of_descriptor(reader->descriptor);
    int descriptor = open(same_file, O_RDWR | O_CLOEXEC);
    free(same_file);
    bool is_locked = (descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) == 0) ||
                     fail_errno(error, "%s cannot be written", reader->path);
    struct database *database = is_locked ? database_amend(reader->path, descriptor, error) : NULL;
    bool kept =
        database && failures_put(database, &failures, error) && database_commit(database, error);
    database_close(database);
    if (descriptor >= 0)
        close(descriptor);
    return kept;
}

// A checksum stops accidents only: whoever crafts a file can compute one.
static bool holds_its_events(const struct chunk_row *chunk, const struct buffer *events,
                             struct progress *progress)
{
    struct decoder decoder = {.at = events->data, .end = events->data + events->size};
    struct event event = {.sequence = progress->sequence};
    for (bool first = true; decoder.at < decoder.end; first = false) {
        if (!decode_event(&decoder, &event) || event.sequence <= progress->sequence)
            return false;
        if (first && event.sequence != (uint64_t)chunk->first_sequence)
            return false;
        *progress = (struct progress){.events = progress->events + 1, .sequence = event.sequence};
    }
    return event.sequence == (uint64_t)chunk->last_sequence;
}

static bool read_chunk(struct reader *reader, const struct stream_row *stream, int64_t position,
                       struct progress *progress, struct buffer *events, struct error *error)
{
    if (thread_is_interrupted())
        return fail_as(error, ERROR_INTERRUPTED, "interrupted");
    struct chunk_row chunk = {
        .process = stream->process, .thread = stream->thread, .position = position};
    if (!database_get(reader->database, TABLE_CHUNKS, &chunk, error))
        return false;
    return (compression_unpack(events, chunk.data, (size_t)chunk.size) &&
            holds_its_events(&chunk, events, progress) && progress->events <= stream->events) ||
           fail_damaged(error, reader->path, "chunks");
}

bool reader_read_stream(struct reader *reader, int process, int thread, piece_consumer *consume,
                        void *context, struct error *error)
{
    const struct stream_row *stream = catalog_stream(&reader->catalog, process, thread);
    if (!stream)
        return fail(error, "%s has no thread %d in process %d", reader->path, thread, process);

    // Each read has its own buffer, so that a consumer may read from the file too.
    struct buffer events = {0};
    struct progress progress = {0};
    bool good = true;
    for (int64_t position = 0; good && position < stream->chunks; position++)
        good = read_chunk(reader, stream, position, &progress, &events, error) &&
               consume(context, events.data, events.size, error);
    free(events.data);
    return good &&
           (progress.events == stream->events || fail_damaged(error, reader->path, "chunks"));
}

bool reader_last_event(struct reader *reader, uint64_t *event, struct error *error)
{
    *event = 0;
    ARRAY_EACH (stream, &reader->catalog.streams) {
        struct chunk_row chunk = {
            .process = stream->process, .thread = stream->thread, .position = stream->chunks - 1};
        if (stream->chunks && !database_get(reader->database, TABLE_CHUNKS, &chunk, error))
            return false;
        if ((uint64_t)chunk.last_sequence > *event)
            *event = (uint64_t)chunk.last_sequence;
    }
    return true;
}

static bool read_piece(struct reader *reader, const struct blob_row *blob, int64_t position,
                       struct buffer *content, struct error *error)
{
    struct piece_row piece = {.blob = blob->id, .position = position};
    if (!database_get(reader->database, TABLE_PIECES, &piece, error))
        return false;
    int64_t left = blob->size - position * PIECE_SIZE;
    return compression_unpack(content, piece.data,
                              (size_t)(left < PIECE_SIZE ? left : PIECE_SIZE)) ||
           fail_damaged(error, reader->path, "pieces");
}

bool reader_read_blob(struct reader *reader, int64_t id, piece_consumer *consume, void *context,
                      struct error *error)
{
    struct blob_row blob = {.id = id};
    struct buffer content = {0};
    struct allowance allowance = allowance_get();
    bool good = database_get(reader->database, TABLE_BLOBS, &blob, error);
    if (good && (uint64_t)blob.size > allowance.unpacked)
        return fail(error,
                    "%s has a file or a read that unpacks to more than the %" PRIu64
                    " MB that %s allows",
                    reader->path, allowance.unpacked >> 20, allowance.source);
    for (int64_t position = 0; good && position * PIECE_SIZE < blob.size; position++)
        good = read_piece(reader, &blob, position, &content, error) &&
               consume(context, content.data, content.size, error);
    free(content.data);
    return good;
}

static bool append_piece(void *content, const uint8_t *data, size_t size, struct error *error)
{
    struct buffer *buffer = content;
    if (buffer->size + size > MAX_LOADED_SIZE)
        return fail(error, "a blob of over 4 GiB is more than one read or library can be");
    buffer_append(buffer, data, size);
    return true;
}

bool reader_load_blob(struct reader *reader, int64_t id, struct buffer *content,
                      struct error *error)
{
    content->size = 0;
    buffer_extend(content, 0);
    return reader_read_blob(reader, id, append_piece, content, error);
}

bool reader_read_output(struct reader *reader, row_visitor *visit, void *context,
                        struct error *error)
{
    return database_scan(reader->database, TABLE_OUTPUT, &(struct output_row){0}, visit, context,
                         error);
}

bool reader_read_files(struct reader *reader, row_visitor *visit, void *context,
                       struct error *error)
{
    return database_scan(reader->database, TABLE_FILES, &(struct file_row){0}, visit, context,
                         error);
}

bool reader_load_marks(struct reader *reader, mark_list *marks, struct error *error)
{
    *marks = (mark_list){0};
    if (marks_load(marks, reader_run(reader), reader->database, reader->path, error))
        return true;
    mark_list_free(marks);
    return false;
}

const mark_list *reader_marks(struct reader *reader, struct error *error)
{
    if (!reader->has_loaded_marks)
        reader->has_loaded_marks = reader_load_marks(reader, &reader->marks, error);
    return reader->has_loaded_marks ? &reader->marks : NULL;
}
