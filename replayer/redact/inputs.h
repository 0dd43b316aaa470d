// What each process took in, read from its tape with no replay: descriptor by descriptor, and in
// the order in which it happened.
#pragma once

#include "store/reader.h"

// What was read from one descriptor until it was closed, or what another kind of event brought.
struct input {
    int process;
    char *path;      // NULL unless it is a file
    bool is_stream;  // a socket or a pipe
    uint64_t number; // counts the inputs
    void *state;     // the observer's, and at first NULL
};

struct input_piece {
    uint64_t sequence; // 0 for a file that was kept for debuggers
    bool is_first;     // of the bytes that a read's event has
    size_t size;
    int64_t blob;        // or 0
    const uint8_t *data; // NULL until input_piece_load(), if it is a blob
};

// The tape has only the hash of what was written.
struct tape_write {
    int process;
    uint64_t sequence, hash;
    uint64_t began; // its thread's event before. The call was made between the two.
    uint64_t place; // see input_place()
    size_t size;
};

struct inputs;

// Each may be NULL.
struct input_observer {
    void *context;
    void (*piece)(void *context, struct inputs *inputs, struct input *input,
                  struct input_piece piece);
    void (*end)(void *context, struct inputs *inputs, struct input *input);
    void (*write)(void *context, struct tape_write write);
    int64_t deadline_ms; // on the steady clock, at which it gives up; or 0
};

// Every input gets its end, even after a failure.
bool inputs_read(struct reader *reader, struct input_observer observer, struct error *error);

// The bytes last until the next call. If they cannot be read, the piece is made empty, and
// inputs_read() fails.
void input_piece_load(struct inputs *inputs, struct input_piece *piece);

// A number that is the same for all of one path, and otherwise differs for each input.
uint64_t input_place(const struct input *input);

// Says whether this is the first time that it is asked about that blob.
bool inputs_is_new_blob(struct inputs *inputs, int64_t blob);
