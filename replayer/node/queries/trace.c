// A call's time is known only after the next clock reading, and its result maybe much later. So a
// thread's calls go into a temporary database, which lies on disk, and are reported when it has
// ended.
#include "replayer/node/queries/queries.h"
#include "replayer/node/queries/tracer.h"
#include "replayer/queries/patterns.h"
#include "replayer/queries/recorded_time.h"

#include <fnmatch.h>
#include <sqlite3.h>

#define NS_PER_MS 1e6

enum { BEGUN, ARGUMENTS, ENDED, OUTCOME, DEPTH };

// Unless `parent` has the type of `number`, SQLite cannot use its index to join the two.
static const char schema[] =
    "PRAGMA journal_mode = OFF; BEGIN;"
    "CREATE TABLE calls (number INTEGER PRIMARY KEY, parent INTEGER, begun, arguments, ended,"
    " outcome);"
    "CREATE INDEX children ON calls (parent);";
static const char in_order[] =
    "SELECT begun, arguments, ended, outcome, 0 FROM calls ORDER BY number";

// Without its LIMIT, some versions of SQLite drop the ORDER BY.
static const char depth_first[] =
    "WITH RECURSIVE tree (number, depth) AS (SELECT number, 0 FROM calls WHERE parent = 0"
    " UNION ALL SELECT calls.number, depth + 1 FROM tree JOIN calls ON parent = tree.number"
    " ORDER BY 2 DESC, 1 LIMIT -1)"
    "SELECT begun, arguments, ended, outcome, depth FROM tree CROSS JOIN calls USING (number)";

struct tracing {
    const struct trace_options *options;
    bool has_origin;
    double origin; // the recorded time at which the first thread started

    struct tracer tracer;
    clock_sample_list clock;
    int64_t last_work;
    sqlite3 *database;
    sqlite3_stmt *insert, *update;
    bool has_database_error;
};

static bool has_matching_name(const struct trace_options *options,
                              const struct traced_function *function)
{
    const char *dot = strrchr(function->name, '.');
    ARRAY_EACH (pattern, &options->names)
        if (!fnmatch(*pattern, function->name, 0) ||
            !fnmatch(*pattern, function->name + function->bare_name, 0) ||
            (dot && !fnmatch(*pattern, dot + 1, 0)))
            return true;
    return !options->names.count;
}

// A script's own body and a class's initialisers have no first block that would show their calls.
static bool choose(void *context, const struct traced_function *function)
{
    struct tracing *tracing = context;
    const char *url = source_url(function->original.source);
    bool is_body =
        *function->name == '<' || (!function->generated.id.start && *function->name == '(');
    if (is_body || !has_matching_name(tracing->options, function))
        return false;
    bool chosen = !tracing->options->files.count && js_url_is_users(url);
    ARRAY_EACH (pattern, &tracing->options->files)
        chosen |= pattern_matches_url(*pattern, url) ||
                  pattern_matches_url(*pattern, function->code->url);
    if (!chosen)
        tracing->options->on_other_file(tracing->options->context, url);
    return chosen;
}

static void store(struct tracing *tracing, sqlite3_stmt *statement, uint64_t number,
                  struct message response, const void *data, size_t head)
{
    sqlite3_bind_int64(statement, 1, (int64_t)number);
    sqlite3_bind_blob(statement, 2, data, (int)head, SQLITE_STATIC);
    sqlite3_bind_blob(statement, 3, (const char *)data + head, (int)(response.size - head + 1),
                      SQLITE_STATIC);
    tracing->has_database_error =
        tracing->has_database_error || sqlite3_step(statement) != SQLITE_DONE;
    if (!tracing->has_database_error) // A reset would clear the error's message.
        sqlite3_reset(statement);
}

static void take_response(void *context, struct message response, const void *data)
{
    struct tracing *tracing = context;
    struct traced_call call;
    struct traced_result result;
    recorded_time_add_sample(&tracing->clock, response, data);
    if (response.type == RESPONSE_CALL) {
        memcpy(&call, data, sizeof call);
        sqlite3_bind_int64(tracing->insert, 4,
                           call.parent < call.number ? (int64_t)call.parent : 0);
        store(tracing, tracing->insert, call.number, response, data, sizeof call);
        tracing->last_work = call.work;
    } else if (response.type == RESPONSE_RESULT) {
        memcpy(&result, data, sizeof result);
        store(tracing, tracing->update, result.number, response, data, sizeof result);
        tracing->last_work = result.work;
    }
}

// A call that never ended lasts as long as anything is known.
static void report_call(struct tracing *tracing, sqlite3_stmt *row)
{
    const struct js_thread *thread = tracing->tracer.thread;
    const clock_sample_list *clock = &tracing->clock;
    struct traced_call begun;
    struct traced_result ended = {.work = tracing->last_work};
    const char *outcome = sqlite3_column_blob(row, OUTCOME);
    memcpy(&begun, sqlite3_column_blob(row, BEGUN), sizeof begun);
    if (outcome)
        memcpy(&ended, sqlite3_column_blob(row, ENDED), sizeof ended);
    else if (clock->count && clock->items[clock->count - 1].work > ended.work)
        ended.work = clock->items[clock->count - 1].work;
    const struct traced_function *function = tracer_function(&tracing->tracer, begun.function);
    double start = recorded_time_at(clock, (double)begun.work);
    if (!function)
        return;
    struct function_call call = {
        .point = node_point(thread->process->id, thread->number, begun.event_offset, NULL),
        .attempt = begun.event_offset.attempt,
        .thread = thread->number,
        .depth = sqlite3_column_int(row, DEPTH),
        .name = function->name,
        .url = source_url(function->original.source),
        .line = function->original.spot.line + 1,
        .start_ms = (start - tracing->origin) / NS_PER_MS,
        .duration_ms = (recorded_time_at(clock, (double)ended.work) - start) / NS_PER_MS,
        .arguments = sqlite3_column_blob(row, ARGUMENTS),
        .arguments_size = (size_t)sqlite3_column_bytes(row, ARGUMENTS) - 1,
        .outcome = outcome,
        .threw = ended.threw,
        .awaited = ended.awaited,
    };
    tracing->options->on_call(tracing->options->context, &call);
}

static bool prepare(struct tracing *tracing, const char *text, sqlite3_stmt **statement)
{
    return sqlite3_prepare_v2(tracing->database, text, -1, statement, NULL) == SQLITE_OK;
}

static bool report_calls(struct tracing *tracing)
{
    sqlite3_stmt *rows;

    if (!tracing->has_origin)
        tracing->origin = recorded_time_at(&tracing->clock, 0);
    tracing->has_origin |= tracing->clock.count > 0;
    if (!prepare(tracing, tracing->options->as_tree ? depth_first : in_order, &rows))
        return false;
    int status = sqlite3_step(rows);
    for (; status == SQLITE_ROW; status = sqlite3_step(rows))
        report_call(tracing, rows);
    sqlite3_finalize(rows);
    return status == SQLITE_DONE;
}

static bool open_database(struct tracing *tracing)
{
    return sqlite3_open("", &tracing->database) == SQLITE_OK &&
           sqlite3_exec(tracing->database, schema, NULL, NULL, NULL) == SQLITE_OK &&
           prepare(tracing, "INSERT OR IGNORE INTO calls VALUES (?1, ?4, ?2, ?3, NULL, NULL)",
                   &tracing->insert) &&
           prepare(tracing, "UPDATE calls SET ended = ?2, outcome = ?3 WHERE number = ?1",
                   &tracing->update);
}

// What was traced before a divergence is reported too.
static bool trace_thread(struct tracing *tracing, struct js_thread *thread, struct error *error)
{
    tracing->tracer = (struct tracer){.thread = thread,
                                      .choose = choose,
                                      .observer = {.handle = take_response, .context = tracing}};
    tracing->clock.count = 0;
    tracing->insert = tracing->update = NULL;
    tracing->has_database_error = !open_database(tracing);
    bool ok = tracer_start(&tracing->tracer, REQUEST_TRACE_CALLS, error);
    while (ok && !tracing->has_database_error && !tracing->tracer.is_over)
        ok = tracer_advance(&tracing->tracer, error);
    if (tracing->has_database_error || !report_calls(tracing))
        ok = fail(error, "cannot keep the calls in a temporary file: %s",
                  sqlite3_errmsg(tracing->database));
    tracer_close(&tracing->tracer);
    sqlite3_finalize(tracing->insert);
    sqlite3_finalize(tracing->update);
    sqlite3_close(tracing->database);
    return ok;
}

bool node_query_trace(const struct query_scope *scope, const struct trace_options *options,
                      struct error *error)
{
    struct tracing tracing = {.options = options};
    js_thread_list threads = js_threads_in(scope);
    bool ok = true;
    ARRAY_EACH (thread, &threads)
        ok = ok && trace_thread(&tracing, thread, error);
    free(threads.items);
    free(tracing.clock.items);
    return ok;
}
