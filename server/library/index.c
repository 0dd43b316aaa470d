#include "server/library/index.h"

#include "base/json_text.h"
#include "base/memory.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

enum {
    INDEX_APPLICATION_ID = 0x5250524c, // "RPRL"
    BUSY_MS = 2000, // how long to wait while an administrator has the index locked
};

// Step n turns version n into n + 1. A released step never changes: add another.
static const char *const upgrades[] = {
    "CREATE TABLE recordings ("
    "  number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,"
    "  project TEXT NOT NULL, commit_id TEXT NOT NULL, pushed_ms INTEGER NOT NULL,"
    "  size INTEGER NOT NULL, sha256 TEXT NOT NULL, command JSON NOT NULL, runtime TEXT NOT NULL,"
    "  status INTEGER, complete BOOLEAN NOT NULL, started_ms INTEGER NOT NULL,"
    "  duration_ms INTEGER NOT NULL, searched BOOLEAN NOT NULL DEFAULT 0, trouble TEXT,"
    "  failure_count INTEGER NOT NULL DEFAULT 0, UNIQUE (sha256, project, commit_id));"
    "CREATE INDEX by_project ON recordings (project, number, size);"
    "CREATE INDEX by_age ON recordings (pushed_ms);"
    "CREATE TABLE failures ("
    "  recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,"
    "  position INTEGER NOT NULL, test TEXT, message TEXT NOT NULL, point TEXT,"
    "  PRIMARY KEY (recording, position)) WITHOUT ROWID;",
};

struct index {
    char *path;
    sqlite3 *connection;
};

static bool fail_sqlite(const struct index *index, struct error *error)
{
    return fail(error, "the index %s cannot be used: %s", index->path,
                sqlite3_errmsg(index->connection));
}

static bool execute(struct index *index, const char *sql, struct error *error)
{
    return sqlite3_exec(index->connection, sql, NULL, NULL, NULL) == SQLITE_OK ||
           fail_sqlite(index, error);
}

static bool end_transaction(struct index *index, bool fine, struct error *error)
{
    if (fine && execute(index, "COMMIT", error))
        return true;
    sqlite3_exec(index->connection, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

static int bind_value(sqlite3_stmt *statement, int place, const json_t *value)
{
    if (json_is_string(value))
        return sqlite3_bind_text(statement, place, json_string_value(value), -1, SQLITE_STATIC);
    if (json_is_array(value))
        return sqlite3_bind_text(statement, place, json_dumps(value, JSON_COMPACT), -1, free);
    if (json_is_integer(value) || json_is_boolean(value))
        return sqlite3_bind_int64(statement, place,
                                  json_integer_value(value) + json_is_true(value));
    return SQLITE_OK;
}

static json_t *read_value(sqlite3_stmt *statement, int column)
{
    const char *declared = sqlite3_column_decltype(statement, column);
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_INTEGER) {
        int64_t value = sqlite3_column_int64(statement, column);
        return declared && !strcmp(declared, "BOOLEAN") ? json_boolean(value) : json_integer(value);
    }
    const char *text = (const char *)sqlite3_column_text(statement, column);
    if (!text)
        return json_null();
    return declared && !strcmp(declared, "JSON") ? json_loads(text, 0, NULL) : json_text(text);
}

// Runs a statement, and returns its rows. Each :name in it stands for that member of `values`,
// which is released.
static json_t *query(struct index *index, const char *sql, json_t *values, struct error *error)
{
    sqlite3_stmt *statement = NULL;
    json_t *rows = json_array();
    int code = sqlite3_prepare_v2(index->connection, sql, -1, &statement, NULL);
    for (int place = 1; !code && place <= sqlite3_bind_parameter_count(statement); place++)
        code =
            bind_value(statement, place,
                       json_object_get(values, sqlite3_bind_parameter_name(statement, place) + 1));
    if (!code)
        code = sqlite3_step(statement);
    for (; code == SQLITE_ROW; code = sqlite3_step(statement)) {
        json_t *row = json_object();
        for (int column = 0; column < sqlite3_column_count(statement); column++)
            json_object_set_new(row, sqlite3_column_name(statement, column),
                                read_value(statement, column));
        json_array_append_new(rows, row);
    }
    if (code != SQLITE_DONE) {
        fail_sqlite(index, error);
        json_decref(rows);
        rows = NULL;
    }
    sqlite3_finalize(statement);
    json_decref(values);
    return rows;
}

static bool change(struct index *index, const char *sql, json_t *values, struct error *error)
{
    json_t *rows = query(index, sql, values, error);
    bool changed = rows != NULL;
    json_decref(rows);
    return changed;
}

static bool read_version(struct index *index, size_t *version, struct error *error)
{
    json_t *rows = query(index,
                         "SELECT *, (SELECT count(*) FROM sqlite_schema) AS tables"
                         " FROM pragma_application_id, pragma_user_version",
                         NULL, error);
    if (!rows)
        return false;
    const json_t *row = json_array_get(rows, 0);
    bool is_ours =
        integer_at(row, "application_id") == INDEX_APPLICATION_ID || !integer_at(row, "tables");
    *version = (size_t)integer_at(row, "user_version");
    json_decref(rows);
    if (!is_ours)
        return fail(error, "%s is not a library's index; choose another directory", index->path);
    return *version <= COUNT_OF(upgrades) ||
           fail(error,
                "%s has version %zu, which is newer than the version %zu that this reprise reads; "
                "upgrade reprise",
                index->path, *version, COUNT_OF(upgrades));
}

static bool upgrade_from(struct index *index, size_t version, struct error *error)
{
    char *sql = format_text("BEGIN; %s PRAGMA application_id = %d; PRAGMA user_version = %zu",
                            upgrades[version], INDEX_APPLICATION_ID, version + 1);
    bool upgraded = end_transaction(index, execute(index, sql, error), error);
    free(sql);
    return upgraded;
}

static bool connect_and_upgrade(struct index *index, struct error *error)
{
    static const char settings[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                                   "PRAGMA foreign_keys = ON; PRAGMA secure_delete = FAST;"
                                   "PRAGMA cache_size = -32768";
    if (sqlite3_open(index->path, &index->connection) != SQLITE_OK)
        return fail_sqlite(index, error);
    sqlite3_busy_timeout(index->connection, BUSY_MS);
    size_t version = 0;
    if (!read_version(index, &version, error) || !execute(index, settings, error))
        return false;
    for (; version < COUNT_OF(upgrades); version++)
        if (!upgrade_from(index, version, error))
            return false;
    return true;
}

struct index *index_open(const char *path, struct error *error)
{
    struct index *index = allocate(sizeof *index);
    index->path = copy_text(path);
    if (connect_and_upgrade(index, error))
        return index;
    index_close(index);
    return NULL;
}

void index_close(struct index *index)
{
    if (!index)
        return;
    sqlite3_close(index->connection);
    free(index->path);
    free(index);
}

static json_t *with_number(json_t *values, int64_t number)
{
    json_t *copy = json_copy(values);
    json_object_set_new(copy, "number", json_integer(number));
    return copy;
}

static bool put_findings(struct index *index, int64_t number, json_t *findings, struct error *error)
{
    return change(index,
                  "UPDATE recordings SET searched = :searched, trouble = :trouble,"
                  " failure_count = coalesce(:failureCount, 0) WHERE number = :number",
                  with_number(findings, number), error) &&
           change(index,
                  "REPLACE INTO failures SELECT number, key, json_extract(value, '$.test'),"
                  " json_extract(value, '$.message'), json_extract(value, '$.point')"
                  " FROM recordings, json_each(:failures) WHERE number = :number",
                  with_number(findings, number), error);
}

bool index_set_findings(struct index *index, int64_t number, json_t *findings, struct error *error)
{
    return execute(index, "BEGIN IMMEDIATE", error) &&
           end_transaction(index, put_findings(index, number, findings, error), error);
}

bool index_add(struct index *index, json_t *recording, struct error *error)
{
    static const char sql[] =
        "INSERT INTO recordings (id, project, commit_id, pushed_ms, size, sha256, command, runtime,"
        " status, complete, started_ms, duration_ms) VALUES (:id, :project, :commit, :pushedMs,"
        " :size, :sha256, :command, :runtime, :status, :complete, :startedMs, :durationMs)";
    if (!execute(index, "BEGIN IMMEDIATE", error))
        return false;
    bool added =
        change(index, sql, json_incref(recording), error) &&
        put_findings(index, sqlite3_last_insert_rowid(index->connection), recording, error);
    return end_transaction(index, added, error);
}

bool index_remove(struct index *index, const char *id, struct error *error)
{
    return change(index, "DELETE FROM recordings WHERE id = :id", json_pack("{ss}", "id", id),
                  error);
}

json_t *index_renew_duplicate(struct index *index, json_t *recording, struct error *error)
{
    return query(index,
                 "UPDATE recordings SET pushed_ms = :pushedMs WHERE sha256 = :sha256"
                 " AND project = :project AND commit_id = :commit RETURNING id",
                 json_incref(recording), error);
}

// Returns a pattern for LIKE that matches `start`, then the text literally, and then anything.
static json_t *pattern_of(const char *start, const char *text)
{
    if (!text)
        return NULL;
    struct buffer pattern = {0};
    buffer_append(&pattern, start, strlen(start));
    for (; *text; text++) {
        if (strchr("%_\\", *text))
            buffer_append(&pattern, "\\", 1);
        buffer_append(&pattern, text, 1);
    }
    buffer_append(&pattern, "%", 1);
    return json_take_text((char *)pattern.data);
}

static json_t *values_of(const struct index_filter *filter)
{
    return json_pack("{so* so* so* so* so* sI si si}", "id",
                     filter->id ? json_text(filter->id) : NULL, "project",
                     filter->project ? json_text(filter->project) : NULL, "commit",
                     pattern_of("", filter->commit), "test", pattern_of("%", filter->test),
                     "failure", pattern_of("%", filter->failure), "before",
                     (json_int_t)(filter->before ? filter->before : INT64_MAX), "limit",
                     filter->limit, "failures", filter->failures);
}

#define FAILURE_MATCHES                                                                            \
    "((:test IS NULL OR test LIKE :test ESCAPE '\\')"                                              \
    " AND (:failure IS NULL OR message LIKE :failure ESCAPE '\\'))"

// Only the conditions in use are named, so that SQLite can choose an index by them.
static char *list_sql(const struct index_filter *filter)
{
    const char *status = !filter->status                     ? ""
                         : !strcmp(filter->status, "passed") ? " AND status IS 0"
                                                             : " AND status IS NOT 0";
    return format_text(
        "SELECT id, number, project, commit_id AS 'commit', pushed_ms AS pushedMs, size, sha256,"
        " command, runtime, status, complete, started_ms AS startedMs, duration_ms AS durationMs,"
        " searched, trouble, failure_count AS failureCount"
        " FROM recordings WHERE number < :before%s%s%s%s%s ORDER BY number DESC LIMIT :limit",
        filter->id ? " AND id = :id" : "", filter->project ? " AND project = :project" : "",
        filter->commit ? " AND commit_id LIKE :commit ESCAPE '\\'" : "", status,
        filter->test || filter->failure
            ? " AND EXISTS (SELECT 1 FROM failures WHERE recording = number AND " FAILURE_MATCHES
              ")"
            : "");
}

static bool add_failures(struct index *index, json_t *row, json_t *values, struct error *error)
{
    static const char sql[] = "SELECT test, message, point FROM failures WHERE recording = :number"
                              " ORDER BY " FAILURE_MATCHES " DESC, position LIMIT :failures";
    json_t *failures =
        integer_at(row, "failureCount")
            ? query(index, sql, with_number(values, integer_at(row, "number")), error)
            : json_array();
    return json_object_set_new(row, "failures", failures) == 0;
}

json_t *index_list(struct index *index, const struct index_filter *filter, struct error *error)
{
    char *sql = list_sql(filter);
    json_t *values = values_of(filter);
    json_t *rows = query(index, sql, json_incref(values), error);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (!add_failures(index, json_array_get(rows, i), values, error)) {
            json_decref(rows);
            rows = NULL;
        }
    }
    json_decref(values);
    free(sql);
    return rows;
}

json_t *index_projects(struct index *index, struct error *error)
{
    return query(index,
                 "SELECT project AS name, count(*) AS count, sum(size) AS size FROM recordings"
                 " GROUP BY project ORDER BY project",
                 NULL, error);
}

json_t *index_pushed_before(struct index *index, int64_t ms, int limit, struct error *error)
{
    return query(index, "SELECT id, size FROM recordings WHERE pushed_ms < :ms LIMIT :limit",
                 json_pack("{sI si}", "ms", (json_int_t)ms, "limit", limit), error);
}

json_t *index_next_unsearched(struct index *index, int64_t after, struct error *error)
{
    return query(index,
                 "SELECT id, number FROM recordings WHERE number > :after AND NOT searched"
                 " ORDER BY number LIMIT 1",
                 json_pack("{sI}", "after", (json_int_t)after), error);
}
