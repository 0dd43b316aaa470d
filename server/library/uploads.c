#include "server/library/uploads.h"

#include "server/library/access.h"
#include "server/library/children.h"
#include "server/library/examine.h"
#include "server/library/labels.h"
#include "server/library/quotas.h"
#include "server/library/searches.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

struct upload {
    struct exchange *exchange;
    char id[ID_LENGTH + 1];
    char *project, *commit; // or NULL
    char *path;             // its path in pending/, until the storage takes the file over
    int file;
    uint64_t size;   // the bytes that are reserved for it
    bool is_waiting; // it is in the library's `unchecked` queue
    TAILQ_ENTRY(upload) link;
    struct child *checker;
};

static double megabytes(uint64_t bytes)
{
    return (double)bytes / (1 << 20);
}

static void discard(struct exchange *exchange)
{
    struct upload *upload = exchange->upload;
    struct library *library = library_of(exchange->connection);
    library->uploads--;
    library->storage.bytes -= upload->size;
    if (upload->is_waiting)
        TAILQ_REMOVE(&library->unchecked, upload, link);
    if (upload->checker) {
        child_abandon(upload->checker);
        library->checks--;
    }
    if (upload->file >= 0)
        close(upload->file);
    if (upload->path)
        unlink(upload->path);
    free(upload->path);
    free(upload->project);
    free(upload->commit);
    free(upload);
    exchange->upload = NULL;
}

static bool read_size(struct exchange *exchange, uint64_t *size)
{
    char *length = http_header(exchange->connection, WSI_TOKEN_HTTP_CONTENT_LENGTH);
    bool is_known = length && !length[strspn(length, "0123456789")] &&
                    !lws_hdr_total_length(exchange->connection, WSI_TOKEN_HTTP_TRANSFER_ENCODING);
    *size = is_known ? strtoull(length, NULL, 10) : 0;
    free(length);
    if (!is_known)
        return exchange_refuse(exchange, HTTP_STATUS_LENGTH_REQUIRED,
                               "an upload needs a Content-Length");
    return *size || exchange_refuse(exchange, HTTP_UNPROCESSABLE, "the file is empty");
}

static bool reserve_room(struct exchange *exchange, struct library *library, uint64_t size)
{
    const struct library_options *options = library->options;
    if (size > options->largest_upload)
        return exchange_refuse(
            exchange, HTTP_STATUS_REQ_ENTITY_TOO_LARGE,
            "the file has %.1f MB, and the library takes at most %.1f MB (its --max-upload)",
            megabytes(size), megabytes(options->largest_upload));
    if (library->uploads > MOST_UPLOADS) {
        exchange_add_header(exchange, "Retry-After: 1");
        return exchange_refuse(exchange, HTTP_STATUS_SERVICE_UNAVAILABLE,
                               "the library is taking %d uploads already; try again", MOST_UPLOADS);
    }
    if (library->storage.bytes + size > options->most_bytes)
        return exchange_refuse(
            exchange, HTTP_INSUFFICIENT_STORAGE,
            "the library is full: %.1f MB of its %.1f MB are in use, and the file has "
            "%.1f MB; delete recordings, or raise its --max-disk",
            megabytes(library->storage.bytes), megabytes(options->most_bytes), megabytes(size));
    exchange->upload->size = size;
    library->storage.bytes += size;
    return true;
}

static bool refuse_for_errno(struct exchange *exchange)
{
    struct error error;
    bool is_full = errno == ENOSPC || errno == EDQUOT;
    fail_errno(&error, "the library cannot store the file");
    if (!is_full)
        return library_respond_internal_error(exchange, &error);
    library_of(exchange->connection)->options->say("%s", error.text);
    return exchange_refuse(exchange, HTTP_INSUFFICIENT_STORAGE, "%s", error.text);
}

static bool create_file(struct exchange *exchange, const struct storage *storage)
{
    struct upload *upload = exchange->upload;
    struct error error;
    if (!write_random_hex(upload->id, ID_LENGTH / 2, &error))
        return library_respond_internal_error(exchange, &error);
    upload->path = storage_pending_path(storage, upload->id);
    upload->file = open(upload->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
    if (upload->file < 0)
        return refuse_for_errno(exchange);
    // Reserving the space now finds a full disk before the client has sent the file.
    if (fallocate(upload->file, 0, 0, (off_t)upload->size) != 0 && errno != EOPNOTSUPP)
        return refuse_for_errno(exchange);
    return true;
}

static bool read_labels(struct exchange *exchange)
{
    struct upload *upload = exchange->upload;
    struct error error;
    upload->project = http_argument(exchange->connection, "project");
    upload->commit = http_argument(exchange->connection, "commit");
    return (label_check("project", upload->project, &error) &&
            label_check("commit", upload->commit, &error)) ||
           exchange_refuse(exchange, HTTP_STATUS_BAD_REQUEST, "%s", error.text);
}

void upload_begin(struct exchange *exchange)
{
    struct library *library = library_of(exchange->connection);
    uint64_t size;
    exchange->upload = allocate(sizeof *exchange->upload);
    *exchange->upload = (struct upload){.exchange = exchange, .file = -1};
    library->uploads++;
    if (read_labels(exchange) && read_size(exchange, &size) &&
        reserve_room(exchange, library, size) && create_file(exchange, &library->storage))
        exchange_invite_body(exchange);
    else
        upload_drop(exchange);
}

void upload_take(struct exchange *exchange, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(exchange->upload->file, (const char *)data + done, size - done);
        if (written < 0) {
            refuse_for_errno(exchange);
            upload_drop(exchange);
            return;
        }
        done += (size_t)written;
    }
}

static void answer_with(struct exchange *exchange, int status, const char *id)
{
    struct error error;
    json_t *row = storage_find(&library_of(exchange->connection)->storage, id, &error);
    if (row)
        exchange_respond_json(exchange, status, row);
    else
        library_respond_internal_error(exchange, &error);
}

// Adds a checked upload. A push that is repeated, say because its response was lost, gets the same
// link.
static void add_upload(struct exchange *exchange, json_t *recording)
{
    struct library *library = library_of(exchange->connection);
    struct upload *upload = exchange->upload;
    struct error error;
    json_object_update_new(recording,
                           json_pack("{ss ss ss sI sI}", "id", upload->id, "project",
                                     upload->project ? upload->project : "", "commit",
                                     upload->commit ? upload->commit : "", "size",
                                     (json_int_t)upload->size, "pushedMs", (json_int_t)wall_ms()));
    json_t *duplicates = index_renew_duplicate(library->storage.index, recording, &error);
    if (json_array_size(duplicates)) {
        answer_with(exchange, HTTP_STATUS_OK, text_at(json_array_get(duplicates, 0), "id"));
    } else if (duplicates) {
        free(upload->path);
        upload->path = NULL;
        if (storage_add(&library->storage, recording, &error))
            answer_with(exchange, HTTP_CREATED, upload->id);
        else
            library_respond_internal_error(exchange, &error);
        searches_start_next(library);
    } else {
        library_respond_internal_error(exchange, &error);
    }
    json_decref(duplicates);
}

static void check(void *context)
{
    const struct exchange *exchange = context;
    examine_upload(exchange->upload->path);
}

static void on_checked(void *context, const char *output, int signal)
{
    struct exchange *exchange = context;
    struct error error;
    exchange->upload->checker = NULL;
    library_of(exchange->connection)->checks--;
    json_t *recording = examine_parse_report(output, signal, &error);
    if (recording)
        add_upload(exchange, recording);
    else
        exchange_refuse(exchange, HTTP_UNPROCESSABLE, "%s", error.text);
    json_decref(recording);
    upload_drop(exchange);
}

static void start_checks(struct library *library)
{
    while (library->checks < MOST_CHECKS && !TAILQ_EMPTY(&library->unchecked)) {
        struct upload *upload = TAILQ_FIRST(&library->unchecked);
        TAILQ_REMOVE(&library->unchecked, upload, link);
        upload->is_waiting = false;
        struct error error;
        struct child_job job = {.work = check,
                                .context = upload->exchange,
                                .seconds = CHECK_SECONDS,
                                .on_end = on_checked};
        upload->checker = child_start(library, job, &error);
        if (upload->checker) {
            library->checks++;
        } else {
            library_respond_internal_error(upload->exchange, &error);
            discard(upload->exchange);
        }
    }
}

void upload_finish(struct exchange *exchange)
{
    struct library *library = library_of(exchange->connection);
    exchange->upload->is_waiting = true;
    TAILQ_INSERT_TAIL(&library->unchecked, exchange->upload, link);
    start_checks(library);
}

void upload_drop(struct exchange *exchange)
{
    if (!exchange->upload)
        return;
    discard(exchange);
    start_checks(library_of(exchange->connection));
}
