// A changed file gives an error or the same results, never other results.
#include "tests/unit/store_support.h"

#include "store/compression.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

static struct error error;

// Most of the sample is unused space, where a change shows nothing.
static size_t pick_used_offset(const struct buffer *file, uint64_t *seed)
{
    for (;;) {
        size_t offset = 1 + next_random(seed) % (file->size - 2);
        if (file->data[offset - 1] || file->data[offset] || file->data[offset + 1])
            return offset;
    }
}

static void a_changed_byte_never_changes_the_results(void **state)
{
    // Set TRIALS in the environment for a longer search.
    int trials = getenv("TRIALS") ? atoi(getenv("TRIALS")) : 1500, refused = 0;
    uint64_t seed = 1, expected = sample_fingerprint(SAMPLE_STAGES);
    assert_succeeds(write_sample("tape", SAMPLE_STAGES, &(int){0}, &error));
    struct buffer file = read_file("tape");
    int descriptor = open("tape", O_WRONLY);
    for (int trial = 0; trial < trials; trial++) {
        size_t offset = pick_used_offset(&file, &seed);
        uint64_t random = next_random(&seed) >> 32, hash;
        uint8_t changed = file.data[offset] ^ (trial % 2 ? 1u << random % 8 : 1 + random % 255);
        assert_int_equal(pwrite(descriptor, &changed, 1, (off_t)offset), 1);
        if (!fingerprint("tape", &hash, &error)) {
            assert_memory_equal(error.text, "tape ", 5);
            refused++;
        } else if (hash != expected) {
            print_error("byte %zu set to %d gave other results\n", offset, changed);
            assert_int_equal(hash, expected);
        }
        assert_int_equal(pwrite(descriptor, &file.data[offset], 1, (off_t)offset), 1);
    }
    assert_in_range(refused, trials / 2, trials);
    assert_int_equal(count_files(), 1);
    close(descriptor);
    free(file.data);
}

static void assert_damaged_by(const char *sql, const char *part)
{
    assert_succeeds(write_sample("tape", SAMPLE_STAGES, &(int){0}, &error));
    run_sql("tape", sql);
    char *message =
        format_text("tape is damaged (in its %s); get another copy or record again", part);
    assert_fails(fingerprint("tape", &(uint64_t){0}, &error), message);
    free(message);
}

static void missing_rows_are_noticed(void **state)
{
    const char *whole = "description of the run";
    assert_damaged_by("DELETE FROM run", "run");
    assert_damaged_by("DELETE FROM arguments WHERE position = 2", whole);
    assert_damaged_by("DELETE FROM environment", whole);
    assert_damaged_by("DELETE FROM modules WHERE position = 1", whole);
    assert_damaged_by("DELETE FROM streams WHERE thread = 2", whole);
    assert_damaged_by("DELETE FROM warnings WHERE id = 3", whole);
    assert_damaged_by("DELETE FROM processes WHERE id = 2", "processes");
    assert_damaged_by("DELETE FROM chunks WHERE position = 2", "chunks");
    assert_damaged_by("DELETE FROM blobs WHERE id = 2", "blobs");
    assert_damaged_by("DELETE FROM pieces WHERE blob = 2", "pieces");
}

static void moved_and_changed_rows_are_noticed(void **state)
{
    assert_damaged_by("UPDATE run SET status = 0", "run");
    assert_damaged_by("UPDATE processes SET pid = 'text'", "processes");
    assert_damaged_by("UPDATE arguments SET text = zeroblob(2000000)", "arguments");
    assert_damaged_by("REPLACE INTO environment SELECT * FROM arguments", "environment");
    assert_damaged_by("UPDATE OR REPLACE pieces SET blob = 2 WHERE blob = 3", "pieces");
    assert_damaged_by("UPDATE OR REPLACE chunks SET thread = 0 WHERE thread = 2", "chunks");
}

static void a_row_from_an_earlier_flush_is_noticed(void **state)
{
    assert_succeeds(write_sample("earlier", 2, &(int){0}, &error));
    assert_damaged_by("ATTACH 'earlier' AS old; REPLACE INTO processes SELECT * FROM old.processes;"
                      "REPLACE INTO streams SELECT * FROM old.streams",
                      "description of the run");
}

static void only_real_tables_are_read(void **state)
{
    assert_damaged_by("ALTER TABLE run RENAME TO kept; CREATE VIEW run AS SELECT * FROM kept",
                      "schema");
    assert_damaged_by("ALTER TABLE run ADD COLUMN extra AS (zeroblob(1000000))", "schema");
    assert_damaged_by("DROP TABLE chunks", "schema");
    assert_damaged_by("PRAGMA user_version = 0", "header");
}

static void other_tables_and_a_vacuum_do_no_harm(void **state)
{
    uint64_t hash = 0;
    assert_succeeds(write_sample("tape", SAMPLE_STAGES, &(int){0}, &error));
    run_sql("tape", "CREATE TABLE notes (text); PRAGMA page_size = 512; VACUUM");
    assert_succeeds(fingerprint("tape", &hash, &error));
    assert_int_equal(hash, sample_fingerprint(SAMPLE_STAGES));
}

// Replaces the only chunk, which has the events 1 and 2, and gives it a valid checksum.
static bool reads_with_chunk(const char *events, size_t size, int64_t claimed_size)
{
    struct writer *writer = start_recording("tape");
    for (int sequence = 1; sequence <= 2; sequence++)
        assert_succeeds(add_bytes_event(writer, 1, 0, sequence, "", 0, &error));
    finish_recording(writer);

    struct buffer scratch = {0};
    struct chunk_row row = {.process = 1,
                            .thread = 0,
                            .position = 0,
                            .first_sequence = 1,
                            .last_sequence = 2,
                            .size = claimed_size,
                            .data = compression_pack(&scratch, events, size)};
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendf(text, "UPDATE chunks SET size = %lld, checksum = %lld, data = x'",
                        claimed_size, row_checksum(&tables[TABLE_CHUNKS], &row));
    for (size_t i = 0; i < row.data.size; i++)
        sqlite3_str_appendf(text, "%02x", scratch.data[i]);
    sqlite3_str_appendall(text, "'");
    char *sql = sqlite3_str_finish(text);
    run_sql("tape", sql);
    sqlite3_free(sql);
    free(scratch.data);
    return fingerprint("tape", &(uint64_t){0}, &error);
}

static void a_valid_checksum_does_not_excuse_a_bad_chunk(void **state)
{
    const char *message = "tape is damaged (in its chunks); get another copy or record again";
    assert_succeeds(reads_with_chunk("\1\0\0\1\0\0", 6, 6));
    assert_fails(reads_with_chunk("\1\0\0\1\0\0", 6, 5), message);
    assert_fails(reads_with_chunk("\1\0\0\1\0\0", 6, 7), message);
    assert_fails(reads_with_chunk("\1\0\0\1\0\0", 6, INT64_MAX), message);
    assert_fails(reads_with_chunk("\1\0\0\1\0\2\177", 7, 7), message);
    assert_fails(reads_with_chunk("\1\0\0\2\0\0", 6, 6), message);
    assert_fails(reads_with_chunk("\2\0\0\0\0\0", 6, 6), message);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_changed_byte_never_changes_the_results),
        SCRATCH_TEST(missing_rows_are_noticed),
        SCRATCH_TEST(moved_and_changed_rows_are_noticed),
        SCRATCH_TEST(a_row_from_an_earlier_flush_is_noticed),
        SCRATCH_TEST(only_real_tables_are_read),
        SCRATCH_TEST(other_tables_and_a_vacuum_do_no_harm),
        SCRATCH_TEST(a_valid_checksum_does_not_excuse_a_bad_chunk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
