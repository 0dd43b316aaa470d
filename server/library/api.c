#include "server/library/api.h"

#include "server/library/labels.h"
#include "server/library/quotas.h"
#include "server/library/replays.h"
#include "store/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

void api_describe_library(struct exchange *exchange, const char *id)
{
    (void)id;
    const struct library *library = library_of(exchange->connection);
    const struct library_options *options = library->options;
    struct error error;
    json_t *projects = index_projects(library->storage.index, &error);
    if (!projects) {
        library_respond_internal_error(exchange, &error);
        return;
    }
    exchange_respond_json(
        exchange, HTTP_STATUS_OK,
        json_pack("{so sI sI so?}", "projects", projects, "size",
                  (json_int_t)library->storage.bytes, "maxSize", (json_int_t)options->most_bytes,
                  "retentionMs",
                  options->retention_ms ? json_integer(options->retention_ms) : NULL));
}

// Leaves the number alone if there is no such argument.
static bool read_number(struct lws *connection, const char *name, int64_t most, int64_t *number,
                        struct error *error)
{
    char *text = http_argument(connection, name), *end;
    if (!text)
        return true;
    errno = 0;
    *number = strtoll(text, &end, 10);
    bool fits = !errno && !*end && *number >= 1 && *number <= most;
    free(text);
    return fits || fail(error, "%s takes a number from 1 to %" PRId64, name, most);
}

// Reads the filter from the query string. Its texts are added to `texts`, which owns them.
static bool read_filter(struct lws *connection, struct index_filter *filter, text_list *texts,
                        struct error *error)
{
    const struct {
        const char *name, **value;
    } fields[] = {{"project", &filter->project},
                  {"commit", &filter->commit},
                  {"test", &filter->test},
                  {"failure", &filter->failure},
                  {"status", &filter->status}};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        *fields[i].value = ARRAY_PUSH(texts, http_argument(connection, fields[i].name));
        if (!label_check(fields[i].name, *fields[i].value, error))
            return false;
    }
    if (filter->status && strcmp(filter->status, "passed") != 0 &&
        strcmp(filter->status, "failed") != 0)
        return fail(error, "status takes passed or failed");
    int64_t limit = USUAL_PAGE;
    bool fine = read_number(connection, "limit", LONGEST_PAGE, &limit, error) &&
                read_number(connection, "before", INT64_MAX, &filter->before, error);
    filter->limit = (int)limit;
    return fine;
}

void api_list(struct exchange *exchange, const char *id)
{
    (void)id;
    struct index_filter filter = {.failures = LISTED_FAILURES};
    text_list texts = {0};
    struct error error;
    struct index *index = library_of(exchange->connection)->storage.index;
    bool is_valid = read_filter(exchange->connection, &filter, &texts, &error);
    json_t *rows = is_valid ? index_list(index, &filter, &error) : NULL;
    if (!is_valid)
        exchange_refuse(exchange, HTTP_STATUS_BAD_REQUEST, "%s", error.text);
    else if (rows)
        exchange_respond_json(exchange, HTTP_STATUS_OK, rows);
    else
        library_respond_internal_error(exchange, &error);
    text_list_free(&texts);
}

// Returns a recording's row. If there is none, it responds with an error and returns NULL.
static json_t *find(struct exchange *exchange, const char *id)
{
    struct error error;
    json_t *row = storage_find(&library_of(exchange->connection)->storage, id, &error);
    if (json_is_object(row))
        return row;
    if (row)
        exchange_refuse(
            exchange, HTTP_STATUS_NOT_FOUND,
            "the library has no such recording; it may have been deleted, or have expired");
    else
        library_respond_internal_error(exchange, &error);
    return NULL;
}

void api_describe(struct exchange *exchange, const char *id)
{
    json_t *row = find(exchange, id);
    if (row)
        exchange_respond_json(exchange, HTTP_STATUS_OK, row);
}

void api_download(struct exchange *exchange, const char *id)
{
    json_t *row = find(exchange, id);
    if (!row)
        return;
    struct error error;
    char *path = storage_path(&library_of(exchange->connection)->storage, id);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        exchange_add_header(exchange, "Content-Disposition: attachment; filename=\"%s\"",
                            basename(path));
        exchange_respond_file(exchange, file, (uint64_t)integer_at(row, "size"));
    } else {
        fail_errno(&error, "%s cannot be read", path);
        library_respond_internal_error(exchange, &error);
    }
    free(path);
    json_decref(row);
}

void api_delete(struct exchange *exchange, const char *id)
{
    struct library *library = library_of(exchange->connection);
    json_t *row = find(exchange, id);
    if (!row)
        return;
    struct error error;
    replay_stop(library, id);
    if (storage_remove(&library->storage, row, &error))
        exchange_respond_json(exchange, HTTP_STATUS_OK, json_object());
    else
        library_respond_internal_error(exchange, &error);
    json_decref(row);
}

void api_replay(struct exchange *exchange, const char *id)
{
    json_t *row = find(exchange, id);
    if (!row)
        return;
    json_decref(row);
    struct error error;
    enum replay_state state = replay_request(library_of(exchange->connection), id, &error);
    if (state == REPLAY_NO_ROOM)
        exchange_refuse(exchange, HTTP_STATUS_SERVICE_UNAVAILABLE, "%s", error.text);
    else if (state == REPLAY_FAILED)
        exchange_refuse(exchange, HTTP_UNPROCESSABLE, "%s", error.text);
    else
        exchange_respond_json(exchange, state == REPLAY_READY ? HTTP_STATUS_OK : HTTP_ACCEPTED,
                              json_pack("{sb}", "ready", state == REPLAY_READY));
}
