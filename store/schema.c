#include "store/schema.h"

#include "store/recording.h"

#include <limits.h>
#include <string.h>
#include <xxhash.h>

// The last millisecond of the year 9999, which any date formatter can still print.
#define MAX_TIME_MS INT64_C(253402300799999)

// clang-format off
#define INTEGER(row, name, least, most) {#name, COLUMN_INTEGER, offsetof(struct row, name), least, most}
#define SHORT_TEXT(row, name, most) {#name, COLUMN_TEXT, offsetof(struct row, name), 0, most}
#define TEXT(row, name) SHORT_TEXT(row, name, MAX_TEXT_SIZE)
#define BLOB(row, name, least, most) {#name, COLUMN_BLOB, offsetof(struct row, name), least, most}
// clang-format on

static const struct column run_columns[] = {
    INTEGER(run_row, id, 1, 1),
    TEXT(run_row, recorder),
    INTEGER(run_row, started_ms, 0, MAX_TIME_MS),
    INTEGER(run_row, duration_ms, 0, MAX_TIME_MS),
    INTEGER(run_row, status, STATUS_UNKNOWN, 255),
    INTEGER(run_row, complete, 0, 1),
    INTEGER(run_row, catalog_checksum, INT64_MIN, INT64_MAX),
};

static const struct column process_columns[] = {
    INTEGER(process_row, id, 1, MAX_PROCESSES),
    INTEGER(process_row, parent, 0, MAX_PROCESSES),
    INTEGER(process_row, pid, 0, INT_MAX),
    INTEGER(process_row, rules, 0, INT_MAX),
    TEXT(process_row, runtime),
    TEXT(process_row, directory),
    INTEGER(process_row, threads, 1, MAX_THREADS),
    INTEGER(process_row, events, 0, INT64_MAX),
    INTEGER(process_row, status, STATUS_UNKNOWN, 255),
    INTEGER(process_row, complete, 0, 1),
};

static const struct column text_columns[] = {
    INTEGER(text_row, process, 0, MAX_PROCESSES),
    INTEGER(text_row, position, 0, INT_MAX),
    TEXT(text_row, text),
};

static const struct column module_columns[] = {
    INTEGER(module_row, process, 1, MAX_PROCESSES),
    INTEGER(module_row, position, 0, INT_MAX),
    INTEGER(module_row, role, MODULE_EXECUTABLE, MODULE_LIBRARY),
    TEXT(module_row, path),
    TEXT(module_row, build_id),
    INTEGER(module_row, blob, 0, INT64_MAX),
};

static const struct column stream_columns[] = {
    INTEGER(stream_row, process, 1, MAX_PROCESSES),
    INTEGER(stream_row, thread, 0, MAX_THREADS - 1),
    INTEGER(stream_row, chunks, 0, INT64_MAX),
    INTEGER(stream_row, events, 0, INT64_MAX),
};

static const struct column worker_columns[] = {
    INTEGER(worker_row, process, 1, MAX_PROCESSES),
    INTEGER(worker_row, thread, 1, MAX_THREADS - 1),
    TEXT(worker_row, url),
};

static const struct column warning_columns[] = {
    INTEGER(warning_row, id, 1, INT_MAX),
    INTEGER(warning_row, process, 0, MAX_PROCESSES),
    TEXT(warning_row, text),
};

static const struct column fact_columns[] = {
    INTEGER(fact_row, id, 1, INT_MAX),
    INTEGER(fact_row, process, 0, MAX_PROCESSES),
    TEXT(fact_row, name),
    TEXT(fact_row, value),
};

static const struct column chunk_columns[] = {
    INTEGER(chunk_row, process, 1, MAX_PROCESSES),
    INTEGER(chunk_row, thread, 0, MAX_THREADS - 1),
    INTEGER(chunk_row, position, 0, INT64_MAX),
    INTEGER(chunk_row, first_sequence, 1, INT64_MAX),
    INTEGER(chunk_row, last_sequence, 1, INT64_MAX),
    INTEGER(chunk_row, size, 1, MAX_CHUNK_SIZE),
    BLOB(chunk_row, data, 1, MAX_PACKED_SIZE),
};

static const struct column blob_columns[] = {
    INTEGER(blob_row, id, 1, INT64_MAX),
    BLOB(blob_row, hash, sizeof(XXH128_canonical_t), sizeof(XXH128_canonical_t)),
    INTEGER(blob_row, size, 0, MAX_BLOB_SIZE),
};

static const struct column piece_columns[] = {
    INTEGER(piece_row, blob, 1, INT64_MAX),
    INTEGER(piece_row, position, 0, MAX_BLOB_SIZE / PIECE_SIZE),
    BLOB(piece_row, data, 1, 2 * PIECE_SIZE),
};

static const struct column output_columns[] = {
    INTEGER(output_row, id, 1, INT64_MAX),       INTEGER(output_row, process, 0, MAX_PROCESSES),
    INTEGER(output_row, sequence, 0, INT64_MAX), INTEGER(output_row, sink, SINK_NONE, SINK_STDERR),
    BLOB(output_row, data, 1, PIECE_SIZE),
};

static const struct column file_columns[] = {
    INTEGER(file_row, id, 1, INT_MAX),
    INTEGER(file_row, process, 1, MAX_PROCESSES),
    SHORT_TEXT(file_row, path, PATH_MAX),
    INTEGER(file_row, blob, 1, INT64_MAX),
};

static const struct column search_columns[] = {
    INTEGER(search_row, id, 1, 1),
    INTEGER(search_row, failures, 0, MAX_FAILURES),
};

static const struct column failure_columns[] = {
    INTEGER(failure_row, id, 1, MAX_FAILURES),
    INTEGER(failure_row, process, 1, MAX_PROCESSES),
    INTEGER(failure_row, kind, FAILURE_TEST, FAILURE_RETRIED),
    SHORT_TEXT(failure_row, test, MAX_FAILURE_TEXT),
    SHORT_TEXT(failure_row, message, MAX_FAILURE_TEXT),
    SHORT_TEXT(failure_row, point, MAX_FAILURE_TEXT),
};

static const struct column failure_detail_columns[] = {
    INTEGER(failure_detail_row, failure, 1, MAX_FAILURES),
    INTEGER(failure_detail_row, position, 0, MAX_RELATED_ERRORS),
    INTEGER(failure_detail_row, last, 0, 1),
    INTEGER(failure_detail_row, relation, RELATED_CAUSE, RELATED_LATER),
    INTEGER(failure_detail_row, guessed, 0, 1),
    SHORT_TEXT(failure_detail_row, file, MAX_FAILURE_TEXT),
    INTEGER(failure_detail_row, line, 0, INT_MAX),
    SHORT_TEXT(failure_detail_row, test_file, MAX_FAILURE_TEXT),
    INTEGER(failure_detail_row, test_line, 0, INT_MAX),
    SHORT_TEXT(failure_detail_row, message, MAX_FAILURE_TEXT),
    SHORT_TEXT(failure_detail_row, point, MAX_FAILURE_TEXT),
};

static const struct column mark_columns[] = {
    INTEGER(mark_row, id, 1, MAX_MARKS),
    INTEGER(mark_row, process, 1, MAX_PROCESSES),
    INTEGER(mark_row, thread, 0, MAX_THREADS - 1),
    INTEGER(mark_row, event, 0, INT64_MAX),
    INTEGER(mark_row, time_ns, 0, INT64_MAX),
    INTEGER(mark_row, kind, MARK_START, LAST_MARK_KIND),
    INTEGER(mark_row, attempt, 0, INT64_MAX),
    SHORT_TEXT(mark_row, name, MAX_FAILURE_TEXT),
    SHORT_TEXT(mark_row, file, MAX_FAILURE_TEXT),
    INTEGER(mark_row, line, 0, INT_MAX),
    SHORT_TEXT(mark_row, variant, MAX_FAILURE_TEXT),
    SHORT_TEXT(mark_row, message, MAX_FAILURE_TEXT),
};

static const struct column mark_count_columns[] = {
    INTEGER(mark_count_row, id, 1, 1),
    INTEGER(mark_count_row, marks, 0, MAX_MARKS),
};

#define COLUMNS(array) .columns = (array), .column_count = COUNT_OF(array)

const struct table tables[TABLE_COUNT] = {
    [TABLE_RUN] = {"run", COLUMNS(run_columns), .key_count = 1},
    [TABLE_PROCESSES] = {"processes", COLUMNS(process_columns), .key_count = 1},
    [TABLE_ARGUMENTS] = {"arguments", COLUMNS(text_columns), .key_count = 2},
    [TABLE_ENVIRONMENT] = {"environment", COLUMNS(text_columns), .key_count = 2},
    [TABLE_MODULES] = {"modules", COLUMNS(module_columns), .key_count = 2},
    [TABLE_STREAMS] = {"streams", COLUMNS(stream_columns), .key_count = 2},
    [TABLE_WORKERS] = {"workers", COLUMNS(worker_columns), .key_count = 2},
    [TABLE_WARNINGS] = {"warnings", COLUMNS(warning_columns), .key_count = 1},
    [TABLE_FACTS] = {"facts", COLUMNS(fact_columns), .key_count = 1},
    [TABLE_CHUNKS] = {"chunks", COLUMNS(chunk_columns), .key_count = 3, .bulky = true},
    [TABLE_BLOBS] = {"blobs", COLUMNS(blob_columns), .key_count = 1, .unique = "hash"},
    [TABLE_PIECES] = {"pieces", COLUMNS(piece_columns), .key_count = 2, .bulky = true},
    [TABLE_OUTPUT] = {"output", COLUMNS(output_columns), .key_count = 1, .bulky = true},
    [TABLE_FILES] = {"files", COLUMNS(file_columns), .key_count = 1},
    [TABLE_SEARCH] = {"search", COLUMNS(search_columns), .key_count = 1},
    [TABLE_FAILURES] = {"failures", COLUMNS(failure_columns), .key_count = 1},
    [TABLE_FAILURE_DETAILS] = {"failure_details", COLUMNS(failure_detail_columns), .key_count = 2},
    [TABLE_MARKS] = {"marks", COLUMNS(mark_columns), .key_count = 1},
    [TABLE_MARK_COUNT] = {"mark_count", COLUMNS(mark_count_columns), .key_count = 1},
};

static void append(struct buffer *sql, const char *first, const char *second)
{
    buffer_append(sql, first, strlen(first));
    buffer_append(sql, second, strlen(second));
}

char *table_definition(const struct table *table)
{
    static const char *const types[] = {
        [COLUMN_INTEGER] = " INTEGER, ", [COLUMN_TEXT] = " TEXT, ", [COLUMN_BLOB] = " BLOB, "};
    struct buffer sql = {0};
    append(&sql, "CREATE TABLE ", table->name);
    append(&sql, " (", "");
    for (int i = 0; i < table->column_count; i++)
        append(&sql, table->columns[i].name, types[table->columns[i].type]);
    append(&sql, "checksum INTEGER, ", "PRIMARY KEY (");
    for (int i = 0; i < table->key_count; i++)
        append(&sql, i ? ", " : "", table->columns[i].name);
    if (table->unique)
        append(&sql, "), UNIQUE (", table->unique);
    append(&sql, "))", table->bulky ? "" : " WITHOUT ROWID");
    return (char *)sql.data;
}

static bool within_bounds(const struct column *column, const void *row)
{
    if (column->type == COLUMN_INTEGER) {
        int64_t value = *row_integer(row, column);
        return value >= column->least && value <= column->most;
    }
    struct bytes bytes = *row_bytes(row, column);
    if (bytes.size < (size_t)column->least || bytes.size > (size_t)column->most)
        return false;
    return column->type != COLUMN_TEXT || !memchr(bytes.data, 0, bytes.size);
}

const struct column *row_fault(const struct table *table, const void *row)
{
    for (int i = 0; i < table->column_count; i++)
        if (!within_bounds(&table->columns[i], row))
            return &table->columns[i];
    return NULL;
}

uint64_t row_checksum(const struct table *table, const void *row)
{
    uint64_t checksum = XXH3_64bits(table->name, strlen(table->name));
    for (int i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        struct bytes value =
            column->type == COLUMN_INTEGER
                ? (struct bytes){.data = row_integer(row, column), .size = sizeof(int64_t)}
                : *row_bytes(row, column);
        uint64_t pair[2] = {checksum, XXH3_64bits(value.data, value.size)};
        checksum = XXH3_64bits(pair, sizeof pair);
    }
    return checksum;
}

size_t row_weight(const struct table *table, const void *row)
{
    enum { COLUMN_WEIGHT = 16 };
    size_t weight = (size_t)table->column_count * COLUMN_WEIGHT;
    for (int i = 0; i < table->column_count; i++)
        if (table->columns[i].type != COLUMN_INTEGER)
            weight += row_bytes(row, &table->columns[i])->size;
    return weight;
}

char *text_of_bytes(struct bytes bytes)
{
    return format_text("%.*s", (int)bytes.size, (const char *)bytes.data);
}

struct bytes short_bytes(const char *text)
{
    size_t size = strnlen(text, MAX_FAILURE_TEXT);
    while (size && (text[size] & 0xc0) == 0x80)
        size--;
    return (struct bytes){.data = text, .size = size};
}
