#include "server/library/examine.h"

#include "base/json_text.h"
#include "base/log.h"
#include "replayer/failures/failures.h"
#include "replayer/runtime.h"
#include "server/library/access.h"
#include "server/library/quotas.h"
#include "server/library/storage.h"
#include "store/allowance.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { READ_SIZE = 256 << 10, LONGEST_POINT = 100 };

// Errors call the recording this, because the server's paths mean nothing to the user.
#define FILE_NAME "the file"

struct blob_check {
    struct reader *reader;
    ARRAY(int64_t) blobs; // the blobs that the recording refers to
};

static bool ignore_piece(void *context, const uint8_t *data, size_t size, struct error *error)
{
    (void)context, (void)data, (void)size, (void)error;
    return true;
}

static void note_blob(struct blob_check *checker, int64_t blob)
{
    if (blob)
        ARRAY_PUSH(&checker->blobs, blob);
}

static bool note_events(void *checker, const uint8_t *data, size_t size, struct error *error)
{
    (void)error;
    struct decoder events = {.at = data, .end = data + size};
    for (struct event event = {0}; events.at < events.end && decode_event(&events, &event);) {
        struct decoder fields = event_fields(&event);
        for (struct field field = decode_field(&fields); field.type != FIELD_END;
             field = decode_field(&fields))
            if (field.type == FIELD_BLOB)
                note_blob(checker, field.integer);
    }
    return true;
}

static bool note_row(void *checker, enum table_id table, const void *row, struct error *error)
{
    (void)error;
    if (table == TABLE_FILES)
        note_blob(checker, ((const struct file_row *)row)->blob);
    return true;
}

static int compare_blobs(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static bool read_blobs(struct blob_check *checker, struct error *error)
{
    int64_t last = 0;
    if (checker->blobs.count)
        qsort(checker->blobs.items, checker->blobs.count, sizeof last, compare_blobs);
    ARRAY_EACH (blob, &checker->blobs) {
        if (*blob != last && !reader_read_blob(checker->reader, *blob, ignore_piece, NULL, error))
            return false;
        last = *blob;
    }
    return true;
}

// The reader checks what it hands out, so damage is found by asking for everything.
static bool read_everything(struct reader *reader, struct error *error)
{
    struct blob_check checker = {.reader = reader};
    bool sound = reader_read_output(reader, note_row, &checker, error) &&
                 reader_read_files(reader, note_row, &checker, error) &&
                 reader_marks(reader, error);
    ARRAY_EACH (process, &reader_run(reader)->processes) {
        ARRAY_EACH (module, &process->modules)
            note_blob(&checker, module->blob);
        for (int thread = 0; sound && thread < process->threads; thread++)
            sound = reader_read_stream(reader, process->id, thread, note_events, &checker, error);
    }
    sound = sound && read_blobs(&checker, error);
    free(checker.blobs.items);
    return sound;
}

static bool hash_file(const char *path, char *digits, struct error *error)
{
    static uint8_t piece[READ_SIZE];
    uint8_t hash[SHA256_DIGEST_LENGTH];
    EVP_MD_CTX *hasher = EVP_MD_CTX_new();
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool fine = file >= 0 && hasher && EVP_DigestInit(hasher, EVP_sha256());
    while (fine) {
        ssize_t size = read(file, piece, sizeof piece);
        if (size == 0)
            break;
        fine = size > 0 && EVP_DigestUpdate(hasher, piece, (size_t)size);
    }
    fine = fine && EVP_DigestFinal(hasher, hash, NULL);
    if (fine)
        write_hex(digits, hash, sizeof hash);
    else
        fail_errno(error, FILE_NAME " cannot be read");
    EVP_MD_CTX_free(hasher);
    if (file >= 0)
        close(file);
    return fine;
}

// Returns at most `most` bytes of a text, cut between characters.
static json_t *json_start_of(const char *text, size_t most)
{
    size_t size = strnlen(text, most);
    while (size && (text[size] & 0xc0) == 0x80)
        size--;
    return json_take_text(format_text("%.*s%s", (int)size, text, text[size] ? "…" : ""));
}

static json_t *describe_findings(const failure_list *failures, bool searched)
{
    json_t *list = json_array();
    for (size_t i = 0; i < failures->count && i < INDEXED_FAILURES; i++) {
        const struct failure *failure = &failures->items[i];
        char *message = format_text("%s%s", failure->guessed ? GUESS_LABEL : "", failure->message);
        json_array_append_new(
            list, json_pack("{so* so so*}", "test",
                            *failure->test ? json_start_of(failure->test, INDEXED_TEXT) : NULL,
                            "message", json_start_of(message, INDEXED_TEXT), "point",
                            *failure->point ? json_start_of(failure->point, LONGEST_POINT) : NULL));
        free(message);
    }
    return json_pack("{sb si so}", "searched", searched, "failureCount", (int)failures->count,
                     "failures", list);
}

// Lists the failures that are known without a replay. A search adds their points later. Even a run
// that passed needs that search if a test was retried.
static json_t *describe_known_failures(struct reader *reader)
{
    const struct run *run = reader_run(reader);
    if (run->searched)
        return describe_findings(&run->failures, true);
    failure_list failures;
    struct error error;
    bool listed =
        failures_find(reader, (struct failure_options){.without_replay = true}, &failures, &error);
    if (!listed) // The run stays unsearched, so the search meets this error again and reports it.
        LOG("library", "cannot list the failures of an upload: %s", error.text);
    json_t *findings = describe_findings(&failures, listed && !run->status && !failures.count);
    failure_list_free(&failures);
    return findings;
}

static json_t *describe_run(struct reader *reader, const char *hash)
{
    const struct run *run = reader_run(reader);
    json_t *command = json_array();
    for (size_t i = 0; i < run->command.count && i <= INDEXED_WORDS; i++)
        json_array_append_new(
            command, json_start_of(i < INDEXED_WORDS ? run->command.items[i] : "…", INDEXED_TEXT));
    const char *runtime = run->processes.count ? run->processes.items->runtime : "";
    json_t *report = describe_known_failures(reader);
    json_object_update_new(
        report, json_pack("{ss so so so* sb sI sI}", "sha256", hash, "command", command, "runtime",
                          json_start_of(runtime, INDEXED_TEXT), "status",
                          run->status == STATUS_UNKNOWN ? NULL : json_integer(run->status),
                          "complete", run->complete, "startedMs", (json_int_t)run->started_ms,
                          "durationMs", (json_int_t)run->duration_ms));
    return report;
}

// The report is the last line of the child's output. Without one, this prints the error.
static void print_report(json_t *report, const struct error *error)
{
    if (!report)
        report = json_pack("{so}", "fault", json_text(error->text));
    char *text = json_finish(report);
    dprintf(STDOUT_FILENO, "\n%s", text);
    free(text);
}

void examine_upload(const char *path)
{
    struct error error;
    char hash[2 * SHA256_DIGEST_LENGTH + 1];
    struct reader *reader = reader_open_as(FILE_NAME, path, &error);
    bool sound = reader && runtime_check_known(reader_run(reader), FILE_NAME, &error) &&
                 read_everything(reader, &error) && hash_file(path, hash, &error) &&
                 storage_sync_file(path, FILE_NAME, &error);
    print_report(sound ? describe_run(reader, hash) : NULL, &error);
    reader_close(reader);
}

void examine_failures(const char *path, uint64_t memory)
{
    struct error error;
    failure_list failures = {0};
    allowance_set(memory);
    struct reader *reader = reader_open_as(FILE_NAME, path, &error);
    bool found =
        reader && runtime_check_known(reader_run(reader), FILE_NAME, &error) &&
        failures_find(reader, (struct failure_options){.memory = memory}, &failures, &error);
    // What the recording alone says is worth listing, even if the search has to be made again.
    json_t *findings = found || failures.count ? describe_findings(&failures, found) : NULL;
    if (findings && !found)
        json_object_set_new(findings, "trouble", json_text(error.text));
    print_report(findings, &error);
    failure_list_free(&failures);
    reader_close(reader);
}

json_t *examine_parse_report(const char *output, int signal, struct error *error)
{
    const char *line = strrchr(output, '\n');
    json_t *report = line ? json_loads(line, 0, NULL) : NULL;
    if (json_is_object(report) && !text_at(report, "fault"))
        return report;
    if (text_at(report, "fault"))
        fail(error, "%s", text_at(report, "fault"));
    else if (signal == SIGALRM)
        fail(error, "the file took longer to examine than the library allows");
    else
        fail(error, "the file could not be examined: %s", signal ? strsignal(signal) : output);
    json_decref(report);
    return NULL;
}
