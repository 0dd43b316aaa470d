// A call's time is known only after the next clock reading, and its result maybe much later. So a
// strand's calls go into a temporary database, which lies on disk, and are told when it has ended.
#include "server/queries/jvm.h"
#include "server/queries/patterns.h"
#include "server/queries/times.h"
#include "server/queries/tracker.h"

#include <fnmatch.h>
#include <sqlite3.h>

#define NS_PER_MS 1e6

enum { BEGUN, ARGUMENTS, ENDED, OUTCOME, DEPTH };

static const char schema[] =
    "PRAGMA journal_mode = OFF; BEGIN;"
    "CREATE TABLE calls (number INTEGER PRIMARY KEY, parent, begun, arguments, ended, outcome);"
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
    const struct trace_wishes *wishes;
    void (*hear)(void *context, const struct call *call);
    void *context;
    bool any_chosen, any_told, has_origin;
    double origin;
    char *passed_over; // a library with a function of that name; or NULL

    struct tracker tracker;
    anchor_list anchors;
    int64_t last_work;
    sqlite3 *database;
    sqlite3_stmt *insert, *update;
    bool stuck;
};

static bool has_matching_name(const struct trace_wishes *wishes, const struct function *function)
{
    const char *dot = strrchr(function->name, '.');
    ARRAY_EACH (pattern, &wishes->names)
        if (!fnmatch(*pattern, function->name, 0) ||
            !fnmatch(*pattern, function->name + function->bare_name, 0) ||
            (dot && !fnmatch(*pattern, dot + 1, 0)))
            return true;
    return !wishes->names.count;
}

// A script's own body and a class's initialisers have no first block that would show their calls.
static bool choose(void *context, const struct function *function)
{
    struct tracing *tracing = context;
    const char *url = source_url(function->place.source);
    bool is_body = *function->name == '<' || (!function->where.id.start && *function->name == '(');
    if (is_body || !has_matching_name(tracing->wishes, function))
        return false;
    bool chosen = !tracing->wishes->files.count && is_users_url(url);
    ARRAY_EACH (pattern, &tracing->wishes->files)
        chosen |= url_matches(url, *pattern) || url_matches(function->code->url, *pattern);
    if (!chosen && !tracing->passed_over && tracing->wishes->names.count && *url)
        tracing->passed_over = copy_text(url);
    tracing->any_chosen |= chosen;
    return chosen;
}

static void store(struct tracing *tracing, sqlite3_stmt *statement, uint64_t number,
                  struct message response, const void *data, size_t head)
{
    sqlite3_bind_int64(statement, 1, (int64_t)number);
    sqlite3_bind_blob(statement, 2, data, (int)head, SQLITE_STATIC);
    sqlite3_bind_blob(statement, 3, (const char *)data + head, (int)(response.size - head + 1),
                      SQLITE_STATIC);
    tracing->stuck = tracing->stuck || sqlite3_step(statement) != SQLITE_DONE;
    if (!tracing->stuck) // or else it keeps its message
        sqlite3_reset(statement);
}

static void hear_report(void *context, struct message response, const void *data)
{
    struct tracing *tracing = context;
    struct traced_call call;
    struct traced_result result;
    anchors_hear(&tracing->anchors, response, data);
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

static json_t *arguments_in(sqlite3_stmt *row)
{
    json_t *list = json_array();
    const void *data = sqlite3_column_blob(row, ARGUMENTS);
    struct message response = {.size = (uint32_t)sqlite3_column_bytes(row, ARGUMENTS) - 1};
    size_t at = 0;
    for (const char *text; (text = next_text(response, data, &at));)
        json_array_append_new(list, json_text(text));
    return list;
}

// One that never ended lasts as long as anything is known.
static void tell_call(struct tracing *tracing, sqlite3_stmt *row)
{
    const struct strand *strand = tracing->tracker.strand;
    const anchor_list *anchors = &tracing->anchors;
    struct traced_call begun;
    struct traced_result ended = {.work = tracing->last_work};
    const char *outcome = sqlite3_column_blob(row, OUTCOME);
    memcpy(&begun, sqlite3_column_blob(row, BEGUN), sizeof begun);
    if (outcome)
        memcpy(&ended, sqlite3_column_blob(row, ENDED), sizeof ended);
    else if (anchors->count && anchors->items[anchors->count - 1].work > ended.work)
        ended.work = anchors->items[anchors->count - 1].work;
    const struct function *function = tracker_function(&tracing->tracker, begun.function);
    double start = recorded_time(anchors, (double)begun.work);
    double duration_ms = (recorded_time(anchors, (double)ended.work) - start) / NS_PER_MS;
    if (!function || duration_ms < tracing->wishes->least_ms)
        return;
    tracing->any_told = true;
    char point[POINT_SIZE];
    json_t *arguments = arguments_in(row);
    point_format(node_point(strand->process->id, strand->thread, begun.event_offset, NULL), point);
    tracing->hear(
        tracing->context,
        &(struct call){strand->process->id, strand->thread, sqlite3_column_int(row, DEPTH),
                       function->name, source_url(function->place.source), point,
                       function->place.spot.line + 1, (start - tracing->origin) / NS_PER_MS,
                       duration_ms, arguments, outcome, ended.threw, ended.awaited,
                       .attempt = begun.event_offset.attempt});
    json_decref(arguments);
}

static bool prepare(struct tracing *tracing, const char *text, sqlite3_stmt **statement)
{
    return sqlite3_prepare_v2(tracing->database, text, -1, statement, NULL) == SQLITE_OK;
}

static bool tell_calls(struct tracing *tracing)
{
    sqlite3_stmt *rows;
    int status = SQLITE_ERROR;
    if (!tracing->has_origin)
        tracing->origin = recorded_time(&tracing->anchors, 0);
    tracing->has_origin |= tracing->anchors.count > 0;
    if (prepare(tracing, tracing->wishes->as_tree ? depth_first : in_order, &rows))
        while ((status = sqlite3_step(rows)) == SQLITE_ROW)
            tell_call(tracing, rows);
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

// What was traced before a divergence is told too.
static bool trace_strand(struct tracing *tracing, struct strand *strand, struct error *error)
{
    tracing->tracker = (struct tracker){strand, choose, {hear_report, tracing}};
    tracing->anchors.count = 0;
    tracing->insert = tracing->update = NULL;
    tracing->stuck = !open_database(tracing);
    bool fine = tracker_start(&tracing->tracker, REQUEST_TRACE_CALLS, error);
    while (fine && !tracing->stuck && !tracing->tracker.over)
        fine = tracker_advance(&tracing->tracker, error);
    if (tracing->stuck || !tell_calls(tracing))
        fine = fail(error, "cannot keep the calls in a temporary file: %s",
                    sqlite3_errmsg(tracing->database));
    tracker_close(&tracing->tracker);
    sqlite3_finalize(tracing->insert);
    sqlite3_finalize(tracing->update);
    sqlite3_close(tracing->database);
    return fine;
}

bool answer_trace(const struct question *question, const struct trace_wishes *wishes,
                  void (*hear)(void *context, const struct call *call), void *context,
                  struct error *error)
{
    struct tracing tracing = {wishes, hear, context};
    strand_list strands = strands_asked_about(question);
    bool fine = true;
    ARRAY_EACH (strand, &strands) {
        fine = fine && trace_strand(&tracing, strand, error);
        strand_close(strand);
    }
    ARRAY_EACH (process, &reader_run(question->recorded.reader)->processes) {
        if (!runs_java(process) || (question->process && question->process != process->id))
            continue;
        fine = fine && answer_jvm_trace(question, process, wishes, hear, context, error);
        tracing.any_chosen = tracing.any_told = true;
    }
    if (fine && !tracing.any_chosen && tracing.passed_over)
        notify(question,
               "no such function was called in %s, but one was in %s; --in names the files",
               wishes->files.count ? "those files" : "your own code", tracing.passed_over);
    else if (fine && !tracing.any_chosen)
        notify(question, "no function that matches was called");
    else if (fine && !tracing.any_told && wishes->least_ms > 0)
        notify(question, "no call that matches took %.0f ms or more", wishes->least_ms);
    free(strands.items);
    free(tracing.anchors.items);
    free(tracing.passed_over);
    return fine;
}
