// What is written comes back.
#include "tests/unit/store_support.h"

#include "store/schema.h"

static struct error error;

static struct reader *open_reader(const char *path)
{
    struct reader *reader;
    assert_succeeds(reader = reader_open(path, &error));
    return reader;
}

static void assert_sample_process(const struct process *process)
{
    assert_int_equal(process->id, 2);
    assert_int_equal(process->parent, 1);
    assert_int_equal(process->pid, 1002);
    assert_int_equal(process->rules, 5);
    assert_string_equal(process->runtime, "node v20.20.2");
    assert_string_equal(process->directory, "/home/ada");
    assert_int_equal(process->argv.count, 3);
    assert_string_equal(process->argv.items[1], "");
    assert_int_equal(process->environment.count, 2);
    assert_string_equal(process->environment.items[0], "HOME=/home/ada");
    assert_int_equal(process->modules.count, 2);
    assert_string_equal(process->modules.items[0].build_id, "c0ffee");
    assert_int_equal(process->modules.items[0].blob, 0);
    assert_int_equal(process->modules.items[1].role, MODULE_LIBRARY);
    assert_string_equal(process->modules.items[1].path, "/lib/libc.so.6");
    assert_int_equal(process->modules.items[1].blob, 1);
    assert_int_equal(process->threads, 3);
    assert_int_equal(process->events, 1);
    assert_int_equal(process->status, 137);
    assert_true(process->complete);
}

static void the_description_of_a_run_comes_back(void **state)
{
    assert_succeeds(write_sample("tape", SAMPLE_STAGES, &(int){0}, &error));
    struct reader *reader = open_reader("tape");
    const struct run *run = reader_run(reader);
    assert_string_equal(reader_path(reader), "tape");
    assert_int_equal(reader_file_size(reader),
                     query_integer("tape", "SELECT page_count * page_size "
                                           "FROM pragma_page_count, pragma_page_size"));
    assert_int_equal(run->command.count, 3);
    assert_string_equal(run->command.items[2], "caf\xc3\xa9 \xff");
    assert_string_equal(run->recorder, "reprise 0.1.0");
    assert_int_equal(run->started_ms, 1700000000000);
    assert_int_equal(run->duration_ms, 1234);
    assert_int_equal(run->status, 3);
    assert_true(run->complete);
    assert_int_equal(run->warnings.count, 3);
    assert_int_equal(run->warnings.items[2].process, 2);
    assert_string_equal(run->warnings.items[2].text, "something was missed");
    assert_int_equal(run->processes.count, 3);
    assert_sample_process(&run->processes.items[1]);
    assert_fails(reader_read_stream(reader, 1, 3, collect, NULL, &error),
                 "tape has no thread 3 in process 1");
    reader_close(reader);
    assert_true(query_integer("tape", "SELECT integrity_check = 'ok' FROM pragma_integrity_check"));
}

static void assert_stream(struct reader *reader, int thread, int threads, uint64_t events,
                          const uint8_t *data)
{
    struct buffer stream = {0};
    assert_succeeds(reader_read_stream(reader, 1, thread, collect, &stream, &error));
    struct decoder decoder = {.at = stream.data, .end = stream.data + stream.size};
    struct event event = {0};
    for (uint64_t sequence = thread + 1; sequence <= events; sequence += threads) {
        assert_true(decode_event(&decoder, &event));
        assert_int_equal(event.sequence, sequence);
        assert_int_equal(event.kind, sequence % 7);
        struct decoder fields = event_fields(&event);
        struct field bytes = decode_field(&fields);
        assert_int_equal(bytes.size, sequence % 200);
        assert_memory_equal(bytes.data, data + sequence, bytes.size);
        assert_int_equal(decode_field(&fields).integer, -(int64_t)sequence);
    }
    assert_ptr_equal(decoder.at, decoder.end);
    free(stream.data);
}

static void streams_come_back_across_chunks_and_flushes(void **state)
{
    enum { EVENTS = 30000, THREADS = 3 };
    uint8_t *data = random_bytes(1, EVENTS + 200);
    struct writer *writer = start_recording("tape");
    for (int sequence = 1; sequence <= EVENTS; sequence++) {
        assert_succeeds(add_bytes_event(writer, 1, (sequence - 1) % THREADS, sequence,
                                        data + sequence, sequence % 200, &error));
        if (sequence % 11000 == 0)
            assert_succeeds(writer_flush(writer, 0, &error));
    }
    finish_recording(writer);
    assert_in_range(query_integer("tape", "SELECT count(*) FROM chunks"), 12, 20);

    struct reader *reader = open_reader("tape");
    for (int thread = 0; thread < THREADS; thread++)
        assert_stream(reader, thread, THREADS, EVENTS, data);
    reader_close(reader);
    free(data);
}

static void blobs_of_any_size_come_back(void **state)
{
    const size_t sizes[] = {0, 1, PIECE_SIZE - 1, PIECE_SIZE, PIECE_SIZE + 1, 3 * PIECE_SIZE};
    uint8_t *data = random_bytes(2, 3 * PIECE_SIZE);
    struct writer *writer = start_recording("tape");
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        int64_t id;
        assert_succeeds(writer_add_blob(writer, data, sizes[i % COUNT_OF(sizes)], &id, &error));
        assert_int_equal(id, i % COUNT_OF(sizes) + 1);
    }
    finish_recording(writer);

    struct reader *reader = open_reader("tape");
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct buffer content = {0};
        assert_succeeds(reader_read_blob(reader, (int64_t)i + 1, collect, &content, &error));
        assert_int_equal(content.size, sizes[i]);
        assert_memory_equal(content.data, data, sizes[i]);
        free(content.data);
    }
    reader_close(reader);
    free(data);
}

static void large_fields_share_one_blob(void **state)
{
    uint8_t *data = random_bytes(3, BLOB_THRESHOLD);
    struct writer *writer = start_recording("tape");
    for (int sequence = 1; sequence <= 3; sequence++)
        assert_succeeds(add_bytes_event(writer, 1, 0, sequence, data,
                                        BLOB_THRESHOLD - (sequence == 1), &error));
    finish_recording(writer);
    assert_int_equal(query_integer("tape", "SELECT count(*) FROM pieces"), 1);

    struct reader *reader = open_reader("tape");
    struct buffer stream = {0};
    assert_succeeds(reader_read_stream(reader, 1, 0, collect, &stream, &error));
    struct decoder decoder = {.at = stream.data, .end = stream.data + stream.size};
    struct event event = {0};
    for (int sequence = 1; sequence <= 3; sequence++) {
        assert_true(decode_event(&decoder, &event));
        struct decoder fields = event_fields(&event);
        struct field field = decode_field(&fields);
        assert_int_equal(field.type, sequence == 1 ? FIELD_BYTES : FIELD_BLOB);
        assert_true(sequence == 1 || field.integer == 1);
    }
    reader_close(reader);
    free(stream.data);
    free(data);
}

static void after_many_blobs_only_known_or_larger_content_is_shared(void **state)
{
    enum { MANY = 100000, LARGER = 32 << 10 };
    uint8_t *data = random_bytes(3, LARGER);
    struct writer *writer = start_recording("tape");
    assert_succeeds(add_bytes_event(writer, 1, 0, 1, data, BLOB_THRESHOLD, &error));
    for (int i = 1; i < MANY; i++)
        assert_succeeds(writer_add_blob(writer, &i, sizeof i, &(int64_t){0}, &error));
    const size_t sizes[] = {BLOB_THRESHOLD, BLOB_THRESHOLD + 1, LARGER};
    const int64_t blobs[] = {1, 0, MANY + 1};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_succeeds(add_bytes_event(writer, 1, 0, i + 2, data, sizes[i], &error));
    finish_recording(writer);

    struct reader *reader = open_reader("tape");
    struct buffer stream = {0};
    assert_succeeds(reader_read_stream(reader, 1, 0, collect, &stream, &error));
    struct decoder decoder = {.at = stream.data, .end = stream.data + stream.size};
    struct event event = {0};
    assert_true(decode_event(&decoder, &event));
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_true(decode_event(&decoder, &event));
        struct decoder fields = event_fields(&event);
        struct field field = decode_field(&fields);
        assert_int_equal(field.type, blobs[i] ? FIELD_BLOB : FIELD_BYTES);
        if (blobs[i])
            assert_int_equal(field.integer, blobs[i]);
        else
            assert_memory_equal(field.data, data, sizes[i]);
    }
    reader_close(reader);
    free(stream.data);
    free(data);
}

static void long_output_is_split_into_rows(void **state)
{
    uint8_t *data = random_bytes(4, PIECE_SIZE + 1);
    struct writer *writer = start_recording("tape");
    assert_succeeds(writer_add_output(writer, 1, 9, SINK_STDERR, data, PIECE_SIZE + 1, &error));
    finish_recording(writer);
    assert_int_equal(query_integer("tape", "SELECT sum(length(data)) FROM output "
                                           "WHERE process = 1 AND sequence = 9 AND sink = 2"),
                     PIECE_SIZE + 1);
    free(data);
}

static bool give_up(void *calls, const uint8_t *data, size_t size, struct error *reason)
{
    ++*(int *)calls;
    return fail(reason, "enough");
}

static void a_consumer_can_end_a_read(void **state)
{
    assert_succeeds(write_sample("tape", SAMPLE_STAGES, &(int){0}, &error));
    struct reader *reader = open_reader("tape");
    int calls = 0;
    assert_fails(reader_read_stream(reader, 1, 0, give_up, &calls, &error), "enough");
    assert_fails(reader_read_blob(reader, 1, give_up, &calls, &error), "enough");
    assert_int_equal(calls, 2);
    reader_close(reader);
}

static void assert_copy_holds_one_event(void)
{
    struct buffer copy = read_file("tape");
    write_file("copy", copy.data, copy.size);
    free(copy.data);
    assert_int_equal(count_files(), 2);
    assert_succeeds(fingerprint("copy", &(uint64_t){0}, &error));
    struct reader *reader = open_reader("copy");
    const struct run *run = reader_run(reader);
    assert_false(run->complete || run->processes.items[0].complete);
    assert_int_equal(run->status, STATUS_UNKNOWN);
    assert_int_equal(run->duration_ms, 500);
    assert_int_equal(run->processes.items[0].events, 1);
    reader_close(reader);
}

static void a_copy_opens_as_the_last_flush_left_it(void **state)
{
    enum { MORE_THAN_THE_CACHE = 8 << 20 };
    uint8_t *data = random_bytes(5, MORE_THAN_THE_CACHE);
    struct writer *writer = start_recording("tape");
    assert_succeeds(add_bytes_event(writer, 1, 0, 1, data, BLOB_THRESHOLD, &error));
    assert_succeeds(writer_flush(writer, 500, &error));
    assert_copy_holds_one_event();
    assert_succeeds(add_bytes_event(writer, 1, 0, 2, data, MORE_THAN_THE_CACHE, &error));
    assert_copy_holds_one_event();
    writer_close(writer);
    assert_copy_holds_one_event();
    free(data);
}

static void a_run_with_an_unfinished_tape_is_incomplete(void **state)
{
    struct writer *writer = start_recording("tape");
    assert_succeeds(writer_add_process(writer, &(struct process){.id = 2}, &error));
    finish_recording(writer);
    assert_false(query_integer("tape", "SELECT complete FROM run"));
}

static bool keep_one_failure(struct reader *reader)
{
    failure_list failures = {0};
    ARRAY_PUSH(&failures, (struct failure){.process = 1,
                                           .kind = FAILURE_TEST,
                                           .test = copy_text("sums"),
                                           .message = copy_text("4 != 5"),
                                           .point = copy_text("1.0.2.3.4"),
                                           .file = copy_text("sums.test.js"),
                                           .line = 4,
                                           .test_file = copy_text("sums.test.js"),
                                           .test_line = 3});
    return reader_keep_failures(reader, failures, &error);
}

static void failures_are_added_once_the_recorder_is_done(void **state)
{
    struct writer *writer = start_recording("tape");
    assert_succeeds(writer_flush(writer, 500, &error));
    struct reader *reader = reader_open("tape", &error);
    assert_false(keep_one_failure(reader));
    reader_close(reader);
    finish_recording(writer);

    reader = reader_open("tape", &error);
    assert_false(reader_run(reader)->searched);
    assert_succeeds(keep_one_failure(reader));
    reader_close(reader);
    assert_int_equal(count_files(), 1);

    reader = reader_open("tape", &error);
    const failure_list *failures = &reader_run(reader)->failures;
    assert_int_equal(failures->count, 1);
    assert_string_equal(failures->items->message, "4 != 5");
    reader_close(reader);

    run_sql("tape", "DELETE FROM failures");
    assert_fails(reader_open("tape", &error),
                 "tape is damaged (in its failures); get another copy or record again");
}

// The dump stands for recordings that people have kept. Never regenerate it to make this pass.
static void a_file_of_version_1_still_opens(void **state)
{
    struct buffer dump = read_file(SOURCE_DIRECTORY "/format-1.sql");
    run_sql("tape", (char *)dump.data);
    uint64_t hash = 0;
    assert_succeeds(fingerprint("tape", &hash, &error));
    assert_int_equal(hash, sample_fingerprint(SAMPLE_STAGES));
    free(dump.data);
}

static void a_file_of_version_1_takes_failures_with_their_details(void **state)
{
    struct buffer dump = read_file(SOURCE_DIRECTORY "/format-1.sql");
    run_sql("tape", (char *)dump.data);
    free(dump.data);
    struct reader *reader = open_reader("tape");
    assert_int_equal(reader_marks(reader, &error)->count, 0);
    assert_succeeds(keep_one_failure(reader));
    reader_close(reader);

    reader = open_reader("tape");
    const struct failure *failure = reader_run(reader)->failures.items;
    assert_string_equal(failure->file, "sums.test.js");
    assert_int_equal(failure->line, 4);
    assert_int_equal(failure->test_line, 3);
    reader_close(reader);
}

static void marks_come_back_and_a_missing_one_is_noticed(void **state)
{
    struct writer *writer = start_recording("tape");
    struct mark mark = {.process = 1,
                        .attempt = 7,
                        .name = "sums",
                        .file = "sums.test.js",
                        .line = 3,
                        .variant = "",
                        .message = ""};
    assert_succeeds(writer_add_mark(writer, &mark, &error));
    mark.kind = MARK_FAIL;
    assert_succeeds(writer_add_mark(writer, &mark, &error));
    finish_recording(writer);

    struct reader *reader = open_reader("tape");
    const mark_list *marks = reader_marks(reader, &error);
    assert_int_equal(marks->count, 2);
    assert_string_equal(marks->items[0].name, "sums");
    assert_int_equal(marks->items[1].kind, MARK_FAIL);
    assert_int_equal(marks->items[1].attempt, 7);
    reader_close(reader);

    run_sql("tape", "DELETE FROM marks WHERE id = 2");
    reader = open_reader("tape");
    assert_fails(reader_marks(reader, &error),
                 "tape is damaged (in its marks); get another copy or record again");
    reader_close(reader);

    run_sql("tape", "DROP TABLE marks");
    assert_fails(reader_open("tape", &error),
                 "tape is damaged (in its schema); get another copy or record again");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_description_of_a_run_comes_back),
        SCRATCH_TEST(streams_come_back_across_chunks_and_flushes),
        SCRATCH_TEST(blobs_of_any_size_come_back),
        SCRATCH_TEST(large_fields_share_one_blob),
        SCRATCH_TEST(after_many_blobs_only_known_or_larger_content_is_shared),
        SCRATCH_TEST(long_output_is_split_into_rows),
        SCRATCH_TEST(a_consumer_can_end_a_read),
        SCRATCH_TEST(a_copy_opens_as_the_last_flush_left_it),
        SCRATCH_TEST(a_run_with_an_unfinished_tape_is_incomplete),
        SCRATCH_TEST(failures_are_added_once_the_recorder_is_done),
        SCRATCH_TEST(a_file_of_version_1_still_opens),
        SCRATCH_TEST(a_file_of_version_1_takes_failures_with_their_details),
        SCRATCH_TEST(marks_come_back_and_a_missing_one_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
