#include "store/database.h"

#include "base/memory.h"
#include "store/page_file.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

enum {
    // Large enough that bulk data takes few system calls, small enough that a commit copies little.
    PAGE_SIZE = 16 << 10,
    // A writer comes back only to the last pages of each table, and fresh memory costs page faults.
    PAGES_CACHED = 48,

    // Loading the schema takes a few hundred of SQLite's instructions, and finding a row a few
    // dozen. A crafted tree could make either take for ever.
    PROGRESS_INTERVAL = 1000,
    MAX_INTERVALS_PER_ROW = 1000,
    MAX_SQL_SIZE = 16 << 10,
};

struct database {
    const char *path;
    bool writing;
    struct page_file *file;
    sqlite3 *connection;
    sqlite3_stmt *by_key[TABLE_COUNT]; // puts a row when writing, and else gets one
    sqlite3_stmt *find_blob, *count_pages;
    int intervals;
    uint64_t size; // or 0 if it has to be asked for
};

bool fail_damaged(struct error *error, const char *path, const char *part)
{
    return fail(error, "%s is damaged (in its %s); get another copy or record again", path, part);
}

static bool fail_sqlite(struct database *database, int code, const char *part, struct error *error)
{
    const char *path = database->path;
    const char *verb = database->writing ? "written" : "read";
    int cause = database->file ? page_file_errno(database->file) : 0;
    if (cause == ENOSPC || cause == EDQUOT)
        return fail(error, "%s cannot be written: %s; free some space or record elsewhere", path,
                    cause == ENOSPC ? "the disk is full" : "the disk quota is used up");
    if (cause)
        return fail(error, "%s cannot be %s: %s", path, verb, strerror(cause));
    if (code == SQLITE_NOMEM || database->writing)
        return fail(error, "%s cannot be %s: %s", path, verb, sqlite3_errstr(code));
    return fail_damaged(error, path, part);
}

static bool succeeded(struct database *database, int code, const char *part, struct error *error)
{
    return code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE ||
           fail_sqlite(database, code, part, error);
}

static bool execute(struct database *database, const char *sql, struct error *error)
{
    int code = sqlite3_exec(database->connection, sql, NULL, NULL, NULL);
    return succeeded(database, code, "schema", error);
}

static bool prepare(struct database *database, const char *sql, sqlite3_stmt **statement,
                    struct error *error)
{
    int code = sqlite3_prepare_v2(database->connection, sql, -1, statement, NULL);
    return succeeded(database, code, "schema", error);
}

static int step(struct database *database, sqlite3_stmt *statement)
{
    database->intervals = 0;
    return sqlite3_step(statement);
}

static int has_run_too_long(void *context)
{
    struct database *database = context;
    return ++database->intervals > MAX_INTERVALS_PER_ROW;
}

// `head` takes the table's name, and `item` that of each column in turn.
struct sql_pattern {
    const char *head, *item, *separator, *tail;
    bool key_only;
};

static const struct sql_pattern put_sql = {.head = "REPLACE INTO %s VALUES (",
                                           .item = ":%s",
                                           .separator = ", ",
                                           .tail = ", :checksum)",
                                           .key_only = false};
static const struct sql_pattern get_sql = {.head = "SELECT * FROM %s WHERE ",
                                           .item = "%s = ?",
                                           .separator = " AND ",
                                           .tail = "",
                                           .key_only = true};
static const struct sql_pattern scan_sql = {.head = "SELECT * FROM %s ORDER BY ",
                                            .item = "%s",
                                            .separator = ", ",
                                            .tail = "",
                                            .key_only = true};

static bool prepare_for_table(struct database *database, const struct table *table,
                              const struct sql_pattern *pattern, sqlite3_stmt **statement,
                              struct error *error)
{
    sqlite3_str *text = sqlite3_str_new(database->connection);
    sqlite3_str_appendf(text, pattern->head, table->name);
    int count = pattern->key_only ? table->key_count : table->column_count;
    for (int i = 0; i < count; i++) {
        sqlite3_str_appendf(text, pattern->item, table->columns[i].name);
        sqlite3_str_appendall(text, i + 1 < count ? pattern->separator : pattern->tail);
    }
    char *sql = sqlite3_str_finish(text);
    bool prepared = sql ? prepare(database, sql, statement, error)
                        : fail_sqlite(database, SQLITE_NOMEM, "schema", error);
    sqlite3_free(sql);
    return prepared;
}

static bool connect_to(struct database *database, int descriptor, struct error *error)
{
    database->file = page_file_open(descriptor);
    if (!database->file)
        return fail_sqlite(database, SQLITE_NOMEM, "header", error);
    if (!page_file_recover(database->file, database->writing))
        return fail_sqlite(database, SQLITE_IOERR, "pages", error);
    int flags = database->writing ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
    int code = sqlite3_open_v2("recording", &database->connection, flags | SQLITE_OPEN_NOMUTEX,
                               page_file_vfs(database->file));
    return succeeded(database, code, "header", error);
}

static bool create_table(struct database *database, enum table_id id, struct error *error)
{
    const struct table *table = &tables[id];
    char *definition = table_definition(table);
    bool created = execute(database, definition, error);
    free(definition);
    return created && prepare_for_table(database, table, &put_sql, &database->by_key[id], error);
}

static bool create_schema(struct database *database, struct error *error)
{
    // secure_delete wipes the last `run` row, which a changed pointer could otherwise revive.
    char *settings = format_text("PRAGMA page_size = %d; PRAGMA journal_mode = OFF;"
                                 "PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;"
                                 "PRAGMA auto_vacuum = NONE; PRAGMA secure_delete = ON;"
                                 "PRAGMA cache_size = %d; BEGIN;"
                                 "PRAGMA application_id = %d; PRAGMA user_version = %d",
                                 PAGE_SIZE, PAGES_CACHED, APPLICATION_ID, FORMAT_VERSION);
    bool created = execute(database, settings, error);
    free(settings);
    // The added tables come first, so that a schema which is cut short lacks one that must be
    // there.
    for (int i = 0; created && i < TABLE_COUNT; i++)
        created = create_table(database, (FIRST_ADDED_TABLE + i) % TABLE_COUNT, error);
    return created && prepare(database, "PRAGMA page_count", &database->count_pages, error) &&
           prepare(database, "SELECT id FROM blobs WHERE hash = ?", &database->find_blob, error);
}

struct database *database_create(const char *path, int descriptor, struct error *error)
{
    struct database *database = allocate(sizeof *database);
    *database = (struct database){.path = path, .writing = true};
    if (connect_to(database, descriptor, error) && create_schema(database, error))
        return database;
    database_close(database);
    return NULL;
}

static bool distrust(struct database *database, struct error *error)
{
    sqlite3 *connection = database->connection;
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, MAX_PACKED_SIZE);
    sqlite3_limit(connection, SQLITE_LIMIT_SQL_LENGTH, MAX_SQL_SIZE);
    sqlite3_progress_handler(connection, PROGRESS_INTERVAL, has_run_too_long, database);
    // The header may suggest a cache of any size.
    return execute(database,
                   "PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY;"
                   "PRAGMA cache_size = -2048; BEGIN",
                   error);
}

// With the definition exactly ours, no view, virtual table or generated column is in play.
static bool check_table(struct database *database, sqlite3_stmt *lookup, enum table_id id,
                        struct error *error)
{
    const struct table *table = &tables[id];
    char *definition = table_definition(table);
    sqlite3_bind_text(lookup, 1, definition, -1, free);
    int code = step(database, lookup);
    sqlite3_reset(lookup);
    if (code != SQLITE_ROW)
        return fail_sqlite(database, code, "schema", error);
    return prepare_for_table(database, table, database->writing ? &put_sql : &get_sql,
                             &database->by_key[id], error);
}

static bool lacks_added_tables(struct database *database, bool *lacks, struct error *error)
{
    sqlite3_stmt *lookup = NULL;
    if (!prepare(database, "SELECT 1 FROM sqlite_schema WHERE name = ?", &lookup, error))
        return false;
    int code = SQLITE_DONE;
    for (enum table_id id = FIRST_ADDED_TABLE; code == SQLITE_DONE && id < TABLE_COUNT; id++) {
        sqlite3_bind_text(lookup, 1, tables[id].name, -1, SQLITE_STATIC);
        code = step(database, lookup);
        sqlite3_reset(lookup);
    }
    sqlite3_finalize(lookup);
    *lacks = code == SQLITE_DONE;
    return succeeded(database, code, "schema", error);
}

// A file without the added tables reads as if they were empty, and gets them if it is amended.
static bool check_schema(struct database *database, struct error *error)
{
    sqlite3_stmt *lookup = NULL;
    bool is_older = false;
    bool sound = lacks_added_tables(database, &is_older, error) &&
                 prepare(database, "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND sql = ?",
                         &lookup, error);
    for (enum table_id id = 0; sound && id < TABLE_COUNT; id++) {
        if (!is_older || id < FIRST_ADDED_TABLE)
            sound = check_table(database, lookup, id, error);
        else if (database->writing)
            sound = create_table(database, id, error);
    }
    sqlite3_finalize(lookup);
    return sound;
}

bool database_has_table(const struct database *database, enum table_id id)
{
    return database->by_key[id];
}

static struct database *open_existing(const char *path, int descriptor, bool writing,
                                      struct error *error)
{
    struct database *database = allocate(sizeof *database);
    *database = (struct database){.path = path, .writing = writing};
    if (connect_to(database, descriptor, error) &&
        (!writing ||
         execute(database, "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF", error)) &&
        distrust(database, error) && check_schema(database, error))
        return database;
    database_close(database);
    return NULL;
}

struct database *database_open(const char *path, int descriptor, struct error *error)
{
    return open_existing(path, descriptor, false, error);
}

struct database *database_amend(const char *path, int descriptor, struct error *error)
{
    return open_existing(path, descriptor, true, error);
}

void database_close(struct database *database)
{
    if (!database)
        return;
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        sqlite3_finalize(database->by_key[id]);
    sqlite3_finalize(database->find_blob);
    sqlite3_finalize(database->count_pages);
    sqlite3_close(database->connection);
    page_file_close(database->file);
    free(database);
}

static int bind_column(sqlite3_stmt *statement, int index, const struct column *column,
                       const void *row)
{
    if (column->type == COLUMN_INTEGER)
        return sqlite3_bind_int64(statement, index, *row_integer(row, column));
    struct bytes bytes = *row_bytes(row, column);
    if (column->type == COLUMN_TEXT)
        return sqlite3_bind_text(statement, index, bytes.data, (int)bytes.size, SQLITE_STATIC);
    return sqlite3_bind_blob(statement, index, bytes.data, (int)bytes.size, SQLITE_STATIC);
}

static int bind_columns(sqlite3_stmt *statement, const struct table *table, int count,
                        const void *row)
{
    int code = SQLITE_OK;
    for (int i = 0; i < count && code == SQLITE_OK; i++)
        code = bind_column(statement, i + 1, &table->columns[i], row);
    return code;
}

bool database_put(struct database *database, enum table_id id, const void *row, struct error *error)
{
    const struct table *table = &tables[id];
    const struct column *fault = row_fault(table, row);
    if (fault)
        return fail(error, "%s cannot be written: %s.%s is outside the format's limits",
                    database->path, table->name, fault->name);

    database->size = 0;
    sqlite3_stmt *statement = database->by_key[id];
    sqlite3_bind_int64(statement, table->column_count + 1, (int64_t)row_checksum(table, row));
    int code = bind_columns(statement, table, table->column_count, row);
    if (code == SQLITE_OK)
        code = step(database, statement);
    sqlite3_reset(statement);
    return succeeded(database, code, table->name, error);
}

bool database_commit(struct database *database, struct error *error)
{
    // Publishing comes last, so that a failure always means that the file is as it was.
    return execute(database, "COMMIT; BEGIN", error) &&
           (page_file_publish(database->file) ||
            fail_sqlite(database, SQLITE_IOERR, "pages", error));
}

uint64_t database_size(struct database *database)
{
    if (database->size)
        return database->size;
    if (step(database, database->count_pages) == SQLITE_ROW)
        database->size = (uint64_t)sqlite3_column_int64(database->count_pages, 0) * PAGE_SIZE;
    sqlite3_reset(database->count_pages);
    return database->size;
}

bool database_find_blob(struct database *database, struct bytes hash, int64_t *id,
                        struct error *error)
{
    sqlite3_stmt *statement = database->find_blob;
    sqlite3_bind_blob(statement, 1, hash.data, (int)hash.size, SQLITE_STATIC);
    int code = step(database, statement);
    *id = code == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_reset(statement);
    return succeeded(database, code, "blobs", error);
}

static int read_column(sqlite3_stmt *statement, int index, const struct column *column, void *row)
{
    static const int types[] = {[COLUMN_INTEGER] = SQLITE_INTEGER,
                                [COLUMN_TEXT] = SQLITE_TEXT,
                                [COLUMN_BLOB] = SQLITE_BLOB};
    if (sqlite3_column_type(statement, index) != types[column->type])
        return SQLITE_CORRUPT;
    if (column->type == COLUMN_INTEGER) {
        *row_integer(row, column) = sqlite3_column_int64(statement, index);
        return SQLITE_OK;
    }
    const void *data = column->type == COLUMN_TEXT ? sqlite3_column_text(statement, index)
                                                   : sqlite3_column_blob(statement, index);
    if (!data && sqlite3_errcode(sqlite3_db_handle(statement)) == SQLITE_NOMEM)
        return SQLITE_NOMEM;
    *row_bytes(row, column) =
        (struct bytes){.data = data, .size = (size_t)sqlite3_column_bytes(statement, index)};
    return SQLITE_OK;
}

// Returns SQLITE_ROW only for a row that is sound.
static int next_row(struct database *database, sqlite3_stmt *statement, const struct table *table,
                    void *row)
{
    int code = step(database, statement);
    if (code != SQLITE_ROW)
        return code;
    for (int i = 0; i < table->column_count; i++) {
        code = read_column(statement, i, &table->columns[i], row);
        if (code != SQLITE_OK)
            return code;
    }
    uint64_t checksum = (uint64_t)sqlite3_column_int64(statement, table->column_count);
    bool sound = !row_fault(table, row) && checksum == row_checksum(table, row);
    return sound ? SQLITE_ROW : SQLITE_CORRUPT;
}

bool database_get(struct database *database, enum table_id id, void *row, struct error *error)
{
    const struct table *table = &tables[id];
    int64_t key[MAX_KEY_COLUMNS] = {0};
    for (int i = 0; i < table->key_count; i++)
        key[i] = *row_integer(row, &table->columns[i]);

    sqlite3_stmt *statement = database->by_key[id];
    sqlite3_reset(statement);
    int code = bind_columns(statement, table, table->key_count, row);
    if (code == SQLITE_OK)
        code = next_row(database, statement, table, row);

    // A damaged index can lead to a row that is sound, but another.
    for (int i = 0; i < table->key_count && code == SQLITE_ROW; i++)
        if (key[i] != *row_integer(row, &table->columns[i]))
            code = SQLITE_CORRUPT;
    return code == SQLITE_ROW || fail_sqlite(database, code, table->name, error);
}

bool database_scan(struct database *database, enum table_id id, void *row, row_visitor *visit,
                   void *context, struct error *error)
{
    const struct table *table = &tables[id];
    sqlite3_stmt *statement = NULL;
    if (!database_has_table(database, id))
        return true;
    if (!prepare_for_table(database, table, &scan_sql, &statement, error))
        return false;
    int code;
    do
        code = next_row(database, statement, table, row);
    while (code == SQLITE_ROW && visit(context, id, row, error));
    sqlite3_finalize(statement);
    return code != SQLITE_ROW && succeeded(database, code, table->name, error);
}
