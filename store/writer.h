// Writes a recording. After each writer_flush() the file alone, with nothing beside it, holds a
// consistent prefix of the run. After a failure only writer_close() and writer_discard() may be
// called; the file keeps what the last flush gave it.
#pragma once

#include "store/blob.h"
#include "store/output_file.h"
#include "store/reader.h"
#include "store/schema.h"

struct writer;

// Stores the command, recorder and start of `run` in a file with mode 0600, which appears at `path`
// with the first writer_flush() or writer_finish(). One that is there is an error unless
// `overwrite` is set.
struct writer *writer_create(const char *path, bool overwrite, const struct run *run,
                             struct error *error);

// Does the same in a file that is open. The writer takes that over, even if it fails.
struct writer *writer_create_in(struct output_file output, const struct run *run,
                                struct error *error);

// Stores content once, however often it is given, and gives its id (from 1).
bool writer_add_blob(struct writer *writer, const void *data, size_t size, int64_t *id,
                     struct error *error);

// Takes what blob_pack() has made.
bool writer_add_packed_blob(struct writer *writer, struct bytes packed, int64_t *id,
                            struct error *error);

// Takes a mapping of a file, and gives its pages back as it goes.
bool writer_add_mapped_blob(struct writer *writer, struct bytes mapped,
                            const struct blob_head *head, int64_t *id, struct error *error);

// Gives the id 0 for a blob that the writer does not have.
bool writer_find_blob(struct writer *writer, const struct blob_head *head, int64_t *id,
                      struct error *error);

// Stores all of `process` but threads, workers, events, status and complete. Ids come in order
// from 1.
bool writer_add_process(struct writer *writer, const struct process *process, struct error *error);

void append_field(struct buffer *out, struct field field);

// Appends to a thread's stream. Large FIELD_BYTES become blobs.
bool writer_add_event(struct writer *writer, int process, int thread, const struct event *event,
                      struct error *error);

// Keeps what the event `sequence` wrote to a sink, for people to read. Replay does not use it.
bool writer_add_output(struct writer *writer, int process, uint64_t sequence, enum sink sink,
                       const void *data, size_t size, struct error *error);

// Keeps a file for debuggers, as it was when `process` first had a use for it.
bool writer_add_file(struct writer *writer, int process, const char *path, const void *data,
                     size_t size, struct error *error);

bool writer_add_worker(struct writer *writer, int process, struct worker worker,
                       struct error *error);

bool writer_add_warning(struct writer *writer, int process, const char *text, struct error *error);

bool writer_add_fact(struct writer *writer, int process, const char *name, const char *value,
                     struct error *error);

bool writer_add_mark(struct writer *writer, const struct mark *mark, struct error *error);

// Marks the run as searched.
bool writer_add_failures(struct writer *writer, const failure_list *failures, struct error *error);

// May be called again for a process, when more is known.
bool writer_end_process(struct writer *writer, int process, int status, bool complete,
                        struct error *error);

bool writer_flush(struct writer *writer, int64_t duration_ms, struct error *error);

// Gives about the size that the file would have after a flush, and no less.
uint64_t writer_size(struct writer *writer);

// Says how much of that is on the disk already.
uint64_t writer_stored_size(const struct writer *writer);

// Says whether `size` more bytes would leave the file within `most`, which is 0 for no limit.
static inline bool writer_has_room(struct writer *writer, uint64_t size, uint64_t most)
{
    return !most || writer_size(writer) + size <= most;
}

// Reads all that has been added. It does not make the file appear, and it outlasts the writer.
struct reader *writer_read_back(struct writer *writer, struct error *error);

// Gives a new descriptor of the file, or -1. It keeps a nameless file alive after the writer.
int writer_share_file(const struct writer *writer, struct error *error);

void writer_end_run(struct writer *writer, int64_t duration_ms, int status, bool complete);

// Ends the run, and flushes.
bool writer_finish(struct writer *writer, int64_t duration_ms, int status, bool complete,
                   struct error *error);

// Both free the writer. Closing drops what was not flushed; discarding removes the new file too.
void writer_close(struct writer *writer);
void writer_discard(struct writer *writer);
