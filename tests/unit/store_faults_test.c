// Each of SQLite's allocations, reads and writes fails in turn.
#include "tests/unit/store_support.h"

#include <errno.h>
#include <sqlite3.h>
#include <unistd.h>

static struct error error;

// Strikes at the nth use after it is set, and then at each later use if it is lasting.
struct fault {
    int countdown;
    bool lasting, struck;
};

static struct fault allocation_fault, read_fault, write_fault;
static int write_errno;
static void (*before_write)(void);
static sqlite3_mem_methods real_memory;
static uint64_t after_stages[SAMPLE_STAGES + 1];

static bool strikes(struct fault *fault)
{
    if (fault->countdown > 0 && --fault->countdown == 0)
        return fault->struck = true;
    return fault->struck && fault->lasting;
}

static bool disarm(struct fault *fault)
{
    bool struck = fault->struck;
    *fault = (struct fault){0};
    return struck;
}

static void *faulty_malloc(int size)
{
    return strikes(&allocation_fault) ? NULL : real_memory.xMalloc(size);
}

static void *faulty_realloc(void *memory, int size)
{
    return strikes(&allocation_fault) ? NULL : real_memory.xRealloc(memory, size);
}

// The linker sends the store's calls here.
ssize_t __real_pread64(int descriptor, void *data, size_t size, off_t offset);
ssize_t __real_pwrite64(int descriptor, const void *data, size_t size, off_t offset);

ssize_t __wrap_pread64(int descriptor, void *data, size_t size, off_t offset)
{
    if (!strikes(&read_fault))
        return __real_pread64(descriptor, data, size, offset);
    errno = EIO;
    return -1;
}

// Each page takes two calls, so that a fault can also leave one half written.
ssize_t __wrap_pwrite64(int descriptor, const void *data, size_t size, off_t offset)
{
    enum { HALF_A_PAGE = 8 << 10 };
    if (before_write)
        before_write();
    if (!strikes(&write_fault))
        return __real_pwrite64(descriptor, data, size < HALF_A_PAGE ? size : HALF_A_PAGE, offset);
    errno = write_errno;
    return -1;
}

static int prepare(void **state)
{
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &real_memory);
    sqlite3_mem_methods memory = real_memory;
    memory.xMalloc = faulty_malloc;
    memory.xRealloc = faulty_realloc;
    // Without the lookaside pool, each allocation comes through here.
    if (sqlite3_config(SQLITE_CONFIG_MALLOC, &memory) ||
        sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0) || enter_scratch(state))
        return -1;
    for (int stages = 1; stages <= SAMPLE_STAGES; stages++)
        after_stages[stages] = sample_fingerprint(stages);
    return 0;
}

static void assert_file_holds(int stages)
{
    assert_int_equal(count_files(), stages > 0);
    if (stages == 0)
        return;
    uint64_t hash = 0;
    assert_succeeds(fingerprint("tape", &hash, &error));
    assert_int_equal(hash, after_stages[stages]);
}

static void write_under(struct fault *fault, bool lasting, const char *message)
{
    int failures = 0;
    for (int use = 1;; use++) {
        *fault = (struct fault){use, lasting};
        int done;
        bool written = write_sample("tape", SAMPLE_STAGES, &done, &error);
        bool struck = disarm(fault);
        if (!written) {
            assert_string_equal(error.text, message);
            failures++;
        }
        assert_file_holds(done);
        assert_int_equal(sqlite3_memory_used(), 0);
        if (!struck)
            break;
    }
    assert_true(failures >= SAMPLE_STAGES);
}

static void read_under(struct fault *fault, bool lasting, const char *message)
{
    assert_succeeds(write_sample("tape", SAMPLE_STAGES, &(int){0}, &error));
    int failures = 0;
    for (int use = 1;; use++) {
        *fault = (struct fault){use, lasting};
        uint64_t hash;
        bool read = fingerprint("tape", &hash, &error);
        bool struck = disarm(fault);
        if (read)
            assert_int_equal(hash, after_stages[SAMPLE_STAGES]);
        else
            assert_string_equal(error.text, message);
        failures += !read;
        assert_int_equal(sqlite3_memory_used(), 0);
        if (!struck)
            break;
    }
    assert_true(failures > 10);
}

static void writing_without_memory(void **state)
{
    write_under(&allocation_fault, false, "tape cannot be written: out of memory");
    write_under(&allocation_fault, true, "tape cannot be written: out of memory");
}

static void reading_without_memory(void **state)
{
    read_under(&allocation_fault, false, "tape cannot be read: out of memory");
    read_under(&allocation_fault, true, "tape cannot be read: out of memory");
}

static void writing_to_a_full_disk(void **state)
{
    write_errno = ENOSPC;
    write_under(&write_fault, false,
                "tape cannot be written: the disk is full; free some space or record elsewhere");
}

static void using_a_failing_disk(void **state)
{
    write_errno = EIO;
    write_under(&write_fault, false, "tape cannot be written: Input/output error");
    write_under(&read_fault, false, "tape cannot be written: Input/output error");
    read_under(&read_fault, false, "tape cannot be read: Input/output error");
}

static struct {
    uint64_t before, after;
    int as_before, as_after, refused;
} kills;

// The file as it is between two writes is what a kill would leave.
static void look_as_if_killed(void)
{
    uint64_t hash;
    if (!fingerprint("tape", &hash, &(struct error){0})) {
        kills.refused++;
    } else if (hash == kills.before) {
        kills.as_before++;
    } else {
        assert_true(!kills.after || hash == kills.after);
        kills.after = hash;
        kills.as_after++;
    }
}

static void a_kill_spoils_the_file_only_while_a_few_pages_change(void **state)
{
    enum { SIZE = 6 << 20, WRITES_PER_PAGE = 2 };
    uint8_t *data = random_bytes(1, SIZE);
    unlink("tape");
    struct writer *writer = start_recording("tape");
    assert_succeeds(writer_flush(writer, 0, &error) && fingerprint("tape", &kills.before, &error));
    before_write = look_as_if_killed;
    assert_succeeds(add_bytes_event(writer, 1, 0, 1, data, SIZE, &error));
    assert_succeeds(writer_flush(writer, 500, &error));
    before_write = NULL;
    writer_close(writer);
    free(data);

    uint64_t hash = 0;
    assert_succeeds(fingerprint("tape", &hash, &error));
    assert_true(!kills.as_after || kills.after == hash);
    assert_true(kills.as_before > 700);
    assert_in_range(kills.refused, 0, 10 * WRITES_PER_PAGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writing_without_memory),
        cmocka_unit_test(reading_without_memory),
        cmocka_unit_test(writing_to_a_full_disk),
        cmocka_unit_test(using_a_failing_disk),
        cmocka_unit_test(a_kill_spoils_the_file_only_while_a_few_pages_change),
    };
    return cmocka_run_group_tests(tests, prepare, leave_scratch);
}
