// The format: its tables, their rows and the bounds on each column. The writer and the reader both
// work from these descriptions, so neither accepts a row that the other would refuse.
// docs/file-format.md says what the columns mean.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    APPLICATION_ID = 0x52505253, // "RPRS"
    FORMAT_VERSION = 1,

    MAX_PROCESSES = 1 << 20,
    MAX_THREADS = 1 << 20,
    MAX_MARKS = 1 << 24,
    MAX_FAILURES = 1 << 20,
    MAX_RELATED_ERRORS = 100,
    MAX_FAILURE_TEXT = 16 << 10,
    MAX_TEXT_SIZE = 1 << 20,    // the kernel allows 128 KiB for an argument or a variable
    MAX_CATALOG_SIZE = 1 << 30, // a reader holds all of the catalog in memory
    MAX_CHUNK_SIZE = 64 << 20,  // and so of an event, once its large fields are blobs
    MAX_PACKED_SIZE = 65 << 20, // LZ4 may add 0.4%

    BLOB_THRESHOLD = 4 << 10, // below this, a blob's rows cost more than sharing saves
    PIECE_SIZE = 1 << 20,     // of a blob, and the most in a row of output
};

#define MAX_MARKS_SIZE (UINT64_C(8) << 30) // a reader holds them all in memory
#define MAX_BLOB_SIZE (INT64_C(1) << 40)

struct bytes {
    const void *data;
    size_t size;
};

struct run_row {
    int64_t id, started_ms, duration_ms, status, complete, catalog_checksum;
    struct bytes recorder;
};

// An item of the command (process 0), or of a process's arguments or environment.
struct text_row {
    int64_t process, position;
    struct bytes text;
};

struct process_row {
    int64_t id, parent, pid, rules, threads, events, status, complete;
    struct bytes runtime, directory;
};

struct module_row {
    int64_t process, position, role, blob;
    struct bytes path, build_id;
};

struct stream_row {
    int64_t process, thread, chunks, events;
};

struct worker_row {
    int64_t process, thread;
    struct bytes url;
};

struct warning_row {
    int64_t id, process;
    struct bytes text;
};

struct fact_row {
    int64_t id, process;
    struct bytes name, value;
};

struct chunk_row {
    int64_t process, thread, position, first_sequence, last_sequence, size;
    struct bytes data;
};

struct blob_row {
    int64_t id, size;
    struct bytes hash;
};

struct piece_row {
    int64_t blob, position;
    struct bytes data;
};

struct output_row {
    int64_t id, process, sequence, sink;
    struct bytes data;
};

struct file_row {
    int64_t id, process, blob;
    struct bytes path;
};

struct search_row {
    int64_t id, failures;
};

struct failure_row {
    int64_t id, process, kind;
    struct bytes test, message, point;
};

// Position 0 adds to the failure's own row, and each later one is a related error.
struct failure_detail_row {
    int64_t failure, position, last, relation, guessed, line, test_line;
    struct bytes file, test_file, message, point;
};

struct mark_row {
    int64_t id, process, thread, event, time_ns, kind, attempt, line;
    struct bytes name, file, variant, message;
};

struct mark_count_row {
    int64_t id, marks;
};

enum table_id {
    TABLE_RUN,
    TABLE_PROCESSES,
    TABLE_ARGUMENTS,
    TABLE_ENVIRONMENT,
    TABLE_MODULES,
    TABLE_STREAMS,
    TABLE_WORKERS,
    TABLE_WARNINGS,
    TABLE_FACTS,
    TABLE_CHUNKS,
    TABLE_BLOBS,
    TABLE_PIECES,
    TABLE_OUTPUT,
    TABLE_FILES,
    TABLE_SEARCH,
    TABLE_FAILURES,
    TABLE_FAILURE_DETAILS,
    TABLE_MARKS,
    TABLE_MARK_COUNT,
    TABLE_COUNT
};

// A file of the first release has none of the tables from this one on.
#define FIRST_ADDED_TABLE TABLE_FAILURE_DETAILS

enum { MAX_KEY_COLUMNS = 3 };

enum column_type { COLUMN_INTEGER, COLUMN_TEXT, COLUMN_BLOB };

struct column {
    const char *name;
    enum column_type type;
    size_t offset;       // in the row's struct, of an int64_t or a struct bytes
    int64_t least, most; // the value of an integer, or else the size
};

struct table {
    const char *name;
    const struct column *columns; // a `checksum` column follows these
    int column_count;
    int key_count;      // how many leading columns form the primary key
    bool bulky;         // stored in order of arrival, with the key in an index
    const char *unique; // another column that rows are found by, or NULL
};

extern const struct table tables[TABLE_COUNT];

// The statement that creates the table. It is part of the format, to the letter. Free the result.
char *table_definition(const struct table *table);

// Returns the first column that is out of bounds, or NULL.
const struct column *row_fault(const struct table *table, const void *row);

// Covers the table's name and each column, so a row is good in its own place only.
uint64_t row_checksum(const struct table *table, const void *row);

// What the row counts towards MAX_CATALOG_SIZE.
size_t row_weight(const struct table *table, const void *row);

// The text of a column, to be freed.
char *text_of_bytes(struct bytes bytes);

// As much of the text as a column of a mark or a failure takes. It is cut between characters.
struct bytes short_bytes(const char *text);

static inline int64_t *row_integer(const void *row, const struct column *column)
{
    return (int64_t *)((const char *)row + column->offset);
}

static inline struct bytes *row_bytes(const void *row, const struct column *column)
{
    return (struct bytes *)((const char *)row + column->offset);
}
