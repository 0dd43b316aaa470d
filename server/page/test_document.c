#include "server/page/test_document.h"

#include "base/json_text.h"
#include "base/log.h"
#include "replayer/failures/failures.h"
#include "server/queries/test_json.h"

#include <inttypes.h>
#include <stdio.h>

// The rows are printed one by one, since a tree of all their values would cost most of the time.
struct writer {
    FILE *out;
    const struct run *run;
    struct test_log log;
    json_t *files, *file_indexes;
};

static void put_json(FILE *out, json_t *json)
{
    json_dumpf(json, out, JSON_ENCODE_ANY | JSON_COMPACT);
    json_decref(json);
}

static enum test_status status_of(const struct writer *writer, const struct test_attempt *attempt)
{
    const struct test *test = &writer->log.tests.items[attempt->test];
    if (!attempt->end)
        return attempt == test_last_attempt(&writer->log, test) ? test->status : TEST_UNFINISHED;
    return attempt->end->kind == MARK_PASS   ? TEST_PASSED
           : attempt->end->kind == MARK_SKIP ? TEST_SKIPPED
                                             : TEST_FAILED;
}

static void put_attempt(const struct writer *writer, const struct test_attempt *attempt)
{
    FILE *out = writer->out;
    const struct mark *first = attempt->start, *last = attempt->end;
    struct point point = test_edge(writer->run, attempt, false);
    char start[POINT_SIZE], end[POINT_SIZE];
    point_format(point, start);
    point_format(test_edge(writer->run, attempt, true), end);

    fprintf(out, "[\"%s\",", test_status_name(status_of(writer, attempt)));
    if (last && first->time_ns)
        fprintf(out, "%.0fe-3,", ((double)last->time_ns - (double)first->time_ns) / 1e3);
    else
        fputs("null,", out);
    fprintf(out, "%d,%d,%" PRIu64 ",", point.process, point.thread, first->event);
    if (last)
        fprintf(out, "%" PRIu64 ",", last->event);
    else
        fputs("null,", out);
    fprintf(out, "\"%s\",\"%s\",", start, end);
    const struct mark *error = attempt->errors.count ? attempt->errors.items[0] : last;
    put_json(out, json_text(error ? error->message : ""));
    fputc(']', out);
}

static size_t index_of_file(const struct writer *writer, const char *file)
{
    const json_t *known = json_object_get(writer->file_indexes, file);
    if (known)
        return (size_t)json_integer_value(known);
    size_t index = json_array_size(writer->files);
    json_object_set_new_nocheck(writer->file_indexes, file, json_integer((json_int_t)index));
    json_array_append_new(writer->files, json_text(file));
    return index;
}

static void put_test(const struct writer *writer, const struct test *test)
{
    FILE *out = writer->out;
    fputc('[', out);
    put_json(out, json_text(test->name));
    fprintf(out, ",%zu,%d,\"%s\",[", index_of_file(writer, test->file), test->line,
            test_status_name(test->status));
    ARRAY_EACH (index, &test->attempts) {
        if (index > test->attempts.items)
            fputc(',', out);
        put_attempt(writer, &writer->log.attempts.items[*index]);
    }
    fputs("]]", out);
}

char *test_document_make(const struct reader *reader)
{
    char *text;
    size_t size;
    struct writer writer = {.out = open_memstream(&text, &size),
                            .run = reader_run(reader),
                            .files = json_array(),
                            .file_indexes = json_object()};
    ASSERT(writer.out);
    struct error error;
    struct reader *own = reader_reopen(reader, &error);
    bool is_read = own && failures_read_tests(own, (struct failure_options){.without_replay = true},
                                              &writer.log, &error);
    fputs("{\"tests\":[", writer.out);
    ARRAY_EACH (test, &writer.log.tests) {
        if (test > writer.log.tests.items)
            fputc(',', writer.out);
        put_test(&writer, test);
    }
    fputs("],\"files\":", writer.out);
    put_json(writer.out, writer.files);
    fputs(",\"trouble\":", writer.out);
    put_json(writer.out, is_read ? json_null() : json_text(error.text));
    fputc('}', writer.out);
    fclose(writer.out);
    json_decref(writer.file_indexes);
    test_log_free(&writer.log);
    reader_close(own);
    return text;
}
