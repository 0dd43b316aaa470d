// Reads what each process took in from its tape, without a replay. An observer gets the bytes of
// each descriptor in the order in which they were read.
#pragma once

#include "store/reader.h"

// An input is all that was read from one descriptor until it was closed, or one field of any other
// kind of event.
struct input {
    int process;
    int descriptor;  // if it has a number
    char *path;      // NULL unless it is a file
    bool is_stream;  // a socket or a pipe
    uint64_t number; // counts the inputs
    void *state;     // for the observer's own use; at first NULL
};

struct input_piece {
    uint64_t sequence; // the event; or 0 for a file that was kept for debuggers
    bool is_first;     // it is the first buffer of its read
    size_t size;
    int64_t blob;        // or 0
    const uint8_t *data; // NULL until input_piece_load(), if it is a blob
};

// The tape has only the hash of what was written.
struct tape_write {
    int process;
    uint64_t sequence, hash;
    // The previous event of its thread. The write happened between that and `sequence`.
    uint64_t began;
    uint64_t place; // see input_place()
    size_t size;
};

struct inputs;

// Any of the callbacks may be NULL.
struct input_observer {
    void *context;
    int process; // the only one that is read, without the files that were kept; or 0 for all
    void (*piece)(void *context, struct inputs *inputs, struct input *input,
                  struct input_piece piece);
    void (*end)(void *context, struct inputs *inputs, struct input *input);
    void (*write)(void *context, struct tape_write write);
    int64_t deadline_ms; // on the steady clock, at which it gives up; or 0
};

// The observer's `end` is called for every input, even after a failure.
bool inputs_read(struct reader *reader, struct input_observer observer, struct error *error);

// Loads a piece's bytes, which last until the next call. If they cannot be read, the piece is made
// empty, and inputs_read() fails.
void input_piece_load(struct inputs *inputs, struct input_piece *piece);

// Returns a number that names the file or socket. Inputs share it only if they have the same path.
uint64_t input_place(const struct input *input);

// Returns true the first time that it is asked about a blob.
bool inputs_is_new_blob(struct inputs *inputs, int64_t blob);
