// The lines that one process wrote to the command's output.
#pragma once

#include "store/reader.h"

// A client names a line by any of its bytes.
struct line_id {
    int process;
    uint64_t event; // of a write
    size_t offset;  // in that write
};

// A line belongs to the write that gave it its first byte.
struct output_line {
    uint64_t event;
    size_t offset; // in that write
    enum sink sink;
    size_t start, size; // in its sink's stream, without the line break
};

// All that a process wrote to each sink, by `enum sink`.
struct output_streams {
    struct buffer of[SINK_STDERR + 1];
};

struct output_write {
    uint64_t event;
    enum sink sink;
    size_t start, size;
};

struct output {
    struct output_streams streams;
    ARRAY(struct output_write) writes;
    ARRAY(struct output_line) lines; // in the order of their writes
};

// `output` starts zeroed, and is to be freed even after a failure.
bool output_read(struct reader *reader, int process, struct output *output, struct error *error);
void output_free(struct output *output);

// Gives the line that has that byte of that write, or NULL.
const struct output_line *output_line_at(const struct output *output, uint64_t event,
                                         size_t offset);

// Gives the next line of the same sink, or with a `step` of -1 the one before; or NULL.
const struct output_line *output_line_beside(const struct output *output,
                                             const struct output_line *line, int step);

// Says whether the bytes were added, which they are not once the streams have reached their limit.
bool output_streams_add(struct output_streams *streams, enum sink sink, const void *data,
                        size_t size);
void output_streams_free(struct output_streams *streams);

// Gives the line's bytes, or NULL if the streams end before it does.
const uint8_t *output_bytes_of(const struct output_streams *streams,
                               const struct output_line *line);

// Gives the size of the terminal's escape sequence that the bytes start with, or 0.
size_t output_escape_size(const uint8_t *bytes, size_t size);

// Gives what is left of a line however it is passed on, to be freed. That is its text without
// controls, colours, the backslashes that escaping adds, and spaces at either end.
char *output_plain_text(const uint8_t *bytes, size_t size);
char *output_text_of(const struct output *output, const struct output_line *line);
