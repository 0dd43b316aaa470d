// Reads a recording, which is untrusted. Whatever these functions hand out has passed its checksum
// and its bounds. Every error starts with the file's path.
#pragma once

#include "store/database.h"
#include "store/event.h"
#include "store/recording.h"

struct reader;

// Opening makes no journal or other file.
struct reader *reader_open(const char *path, struct error *error);

// The same, but errors and reader_path() call the file `name`.
struct reader *reader_open_as(const char *name, const char *path, struct error *error);

// `path` is only for messages, and the descriptor stays the caller's.
struct reader *reader_open_descriptor(const char *path, int descriptor, struct error *error);

// Gives another reader of the same file, for another thread. The two have one attachment.
struct reader *reader_reopen(const struct reader *reader, struct error *error);
void reader_close(struct reader *reader);

// A higher layer may attach one object to an open recording. The first call makes it with `create`,
// and `release` is called when the last of the recording's readers is closed. Any thread may call
// this.
void *reader_attachment(struct reader *reader, void *(*create)(struct error *error),
                        void (*release)(void *attachment), struct error *error);

const char *reader_path(const struct reader *reader);
int reader_descriptor(const struct reader *reader); // it stays the reader's
uint64_t reader_file_size(const struct reader *reader);

// The run lives as long as the reader. The process with id n is at index n - 1.
const struct run *reader_run(const struct reader *reader);

// Takes the list as the run's failures, as far as they are known without a finished search.
void reader_take_failures(struct reader *reader, failure_list failures);

// Takes the result of a finished search, and tries to add it to the file. Nothing else that a
// reader does changes the file.
bool reader_keep_failures(struct reader *reader, failure_list failures, struct error *error);

// Takes the next piece of a stream or blob. Returning false ends the read with its error.
typedef bool piece_consumer(void *context, const uint8_t *data, size_t size, struct error *error);

// Each piece holds whole, well-formed events. Joined, the pieces are the stream, with its first
// sequence number counted from 0. A piece that is missing, even the last, is an error.
bool reader_read_stream(struct reader *reader, int process, int thread, piece_consumer *consume,
                        void *context, struct error *error);

// Gives the sequence number of the run's last event, or 0.
bool reader_last_event(struct reader *reader, uint64_t *event, struct error *error);

bool reader_read_blob(struct reader *reader, int64_t id, piece_consumer *consume, void *context,
                      struct error *error);

// Replaces what `content` holds with the whole blob.
bool reader_load_blob(struct reader *reader, int64_t id, struct buffer *content,
                      struct error *error);

// Each gives `visit` the rows of its table in order: a `struct output_row` or a `struct file_row`.
bool reader_read_output(struct reader *reader, row_visitor *visit, void *context,
                        struct error *error);
bool reader_read_files(struct reader *reader, row_visitor *visit, void *context,
                       struct error *error);

// The marks of one thread are in the order in which they were made. reader_marks() keeps them for
// as long as the reader lives, and reader_load_marks() gives the caller a list of its own.
const mark_list *reader_marks(struct reader *reader, struct error *error);
bool reader_load_marks(struct reader *reader, mark_list *marks, struct error *error);
