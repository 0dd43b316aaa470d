#include "tests/unit/store_support.h"

#include <dirent.h>
#include <ftw.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int enter_scratch(void **state)
{
    const char *parent = getenv("TMPDIR");
    *state = format_text("%s/reprise-test-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(*state) ? chdir(*state) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return remove(path);
}

int leave_scratch(void **state)
{
    int result = chdir("/") || nftw(*state, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

int count_files(void)
{
    DIR *directory = opendir(".");
    int count = 0;
    for (struct dirent *entry; (entry = readdir(directory));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(directory);
    return count;
}

struct buffer read_file(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    struct buffer content = {0};
    FILE *file = fopen(path, "r");
    size_t size = (size_t)status.st_size;
    assert_int_equal(fread(buffer_extend(&content, size), 1, size, file), size);
    fclose(file);
    return content;
}

void write_file(const char *path, const void *data, size_t size)
{
    // Truncating an old file would make some file systems wait for the disk.
    unlink(path);
    FILE *file = fopen(path, "w");
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void run_sql(const char *path, const char *sql)
{
    sqlite3 *connection;
    sqlite3_open(path, &connection);
    sqlite3_exec(connection, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
    sqlite3_exec(connection, sql, NULL, NULL, NULL);
    assert_string_equal(sqlite3_errmsg(connection), "not an error");
    sqlite3_close(connection);
}

int64_t query_integer(const char *path, const char *sql)
{
    sqlite3 *connection;
    sqlite3_stmt *statement;
    sqlite3_open_v2(path, &connection, SQLITE_OPEN_READONLY, NULL);
    sqlite3_prepare_v2(connection, sql, -1, &statement, NULL);
    assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
    int64_t result = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    sqlite3_close(connection);
    return result;
}

uint64_t next_random(uint64_t *seed)
{
    unsigned short state[3] = {*seed, *seed >> 16, *seed >> 32};
    uint64_t high = (uint32_t)jrand48(state), low = (uint32_t)jrand48(state);
    memcpy(seed, state, sizeof state);
    return high << 32 | low;
}

uint8_t *random_bytes(uint64_t seed, size_t size)
{
    uint8_t *data = allocate(size + sizeof(uint64_t));
    for (size_t i = 0; i < size; i += sizeof(uint64_t))
        memcpy(data + i, &(uint64_t){next_random(&seed)}, sizeof(uint64_t));
    return data;
}

bool add_bytes_event(struct writer *writer, int process, int thread, uint64_t sequence,
                     const void *data, size_t size, struct error *error)
{
    struct buffer fields = {0};
    append_field(&fields, (struct field){.type = FIELD_BYTES, .data = data, .size = size});
    append_field(&fields, (struct field){.type = FIELD_INTEGER, .integer = -(int64_t)sequence});
    append_field(&fields, (struct field){.type = FIELD_END});
    struct event event = {
        .sequence = sequence, .kind = sequence % 7, .fields = fields.data, .size = fields.size};
    bool added = writer_add_event(writer, process, thread, &event, error);
    free(fields.data);
    return added;
}

bool collect(void *buffer, const uint8_t *data, size_t size, struct error *error)
{
    buffer_append(buffer, data, size);
    return true;
}

struct writer *start_recording(const char *path)
{
    struct error error;
    struct writer *writer;
    assert_succeeds(writer = writer_create(path, true, &(struct run){0}, &error));
    assert_succeeds(writer_add_process(writer, &(struct process){.id = 1}, &error));
    return writer;
}

void finish_recording(struct writer *writer)
{
    struct error error;
    assert_succeeds(writer_end_process(writer, 1, 0, true, &error));
    assert_succeeds(writer_finish(writer, 1, 0, true, &error));
    writer_close(writer);
}
