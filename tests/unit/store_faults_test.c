// Allocations, reads and writes of the store and of SQLite under it fail in turn. It tries a sample
// of them, or with EVERY_FAULT set, as by `./dev stress`, each one.
#include "tests/unit/store_support.h"

#include "store/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static struct error error;

// Strikes at the nth use after it is set, and then at each later use if it is lasting.
struct fault {
    int countdown;
    bool lasting, struck;
};

static struct fault allocation_fault, own_allocation_fault, read_fault, write_fault;
static int write_errno;
static void (*before_write)(void);
static sqlite3_mem_methods real_memory;
static uint64_t after_stages[SAMPLE_STAGES + 1];

// Returns how far one use that fails is from the next.
static int stride(const struct fault *fault)
{
    if (getenv("EVERY_FAULT"))
        return 1;
    if (fault == &read_fault) // There are few of these.
        return 1;
    return fault == &write_fault ? 3 : 29;
}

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

int __real_ftruncate64(int descriptor, off_t size);

int __wrap_ftruncate64(int descriptor, off_t size)
{
    if (before_write)
        before_write();
    if (!strikes(&write_fault))
        return __real_ftruncate64(descriptor, size);
    errno = write_errno;
    return -1;
}

#define FAULTY(type, failure, name, parameters, ...)                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return strikes(&own_allocation_fault) ? (failure) : __real_##name(__VA_ARGS__);            \
    }

FAULTY(void *, NULL, calloc, (size_t count, size_t size), count, size)
FAULTY(void *, NULL, reallocarray, (void *old, size_t count, size_t size), old, count, size)
FAULTY(char *, NULL, strdup, (const char *text), text)
FAULTY(int, -1, vasprintf, (char **text, const char *format, va_list list), text, format, list)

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
    for (int use = 1;; use += stride(fault)) {
        *fault = (struct fault){.countdown = use, .lasting = lasting};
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
    for (int use = 1;; use += stride(fault)) {
        *fault = (struct fault){.countdown = use, .lasting = lasting};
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
    for (int lasting = 0; lasting <= 1; lasting++)
        write_under(
            &write_fault, lasting,
            "tape cannot be written: the disk is full; free some space or record elsewhere");
}

static void using_a_failing_disk(void **state)
{
    write_errno = EIO;
    write_under(&write_fault, false, "tape cannot be written: Input/output error");
    write_under(&read_fault, false, "tape cannot be written: Input/output error");
    read_under(&read_fault, false, "tape cannot be read: Input/output error");
}

// Each rewrites the sample, and leaves it with the same fingerprint.
static bool copy_in_place(void)
{
    struct reader *reader = reader_open("tape", &error);
    struct writer *writer =
        reader ? copy_recording(reader, "tape", true, &(struct edits){0}, &error) : NULL;
    bool copied = writer && writer_flush(writer, reader_run(reader)->duration_ms, &error);
    writer_close(writer);
    reader_close(reader);
    return copied;
}

static bool add_a_failure(void)
{
    struct reader *reader = reader_open("tape", &error);
    failure_list failures = {0};
    if (reader)
        ARRAY_PUSH(&failures, (struct failure){.process = 1,
                                               .kind = FAILURE_TEST,
                                               .test = copy_text("sums"),
                                               .message = copy_text("wrong"),
                                               .point = copy_text(""),
                                               .file = copy_text("sums.test.js"),
                                               .line = 4,
                                               .test_file = copy_text("sums.test.js"),
                                               .test_line = 3});
    bool kept = reader && reader_keep_failures(reader, failures, &error);
    reader_close(reader);
    return kept;
}

static void change_under(struct fault *fault, bool lasting, bool (*change)(void), int step)
{
    assert_succeeds(write_sample("tape", SAMPLE_STAGES, &(int){0}, &error));
    int failures = 0, use = 0;
    for (bool struck = true; struck;) {
        *fault = (struct fault){.countdown = use += step, .lasting = lasting};
        failures += !change();
        struck = disarm(fault);
        assert_file_holds(SAMPLE_STAGES);
    }
    assert_true(failures > 3);
    assert_succeeds(change());
}

static void changing_a_file_under_faults(void **state)
{
    write_errno = EIO;
    for (int lasting = 0; lasting <= 1; lasting++) {
        change_under(&write_fault, lasting, copy_in_place, stride(&write_fault));
        change_under(&write_fault, lasting, add_a_failure, 1);
    }
    // Most of these are the reader's and the writer's, which the other tests go through.
    int step = getenv("EVERY_FAULT") ? 1 : 61;
    change_under(&allocation_fault, false, copy_in_place, step);
    change_under(&allocation_fault, false, add_a_failure, step);
}

static bool holds_a_stage(void)
{
    uint64_t hash = 0;
    assert_succeeds(fingerprint("tape", &hash, &error));
    for (int stages = 1; stages <= SAMPLE_STAGES; stages++)
        if (hash == after_stages[stages])
            return true;
    return false;
}

// The store's own allocations end the process when they fail.
static void running_out_of_memory(void **state)
{
    enum { OUT_OF_MEMORY = 125 };
    int use = 1, status;
    for (;; use += stride(&own_allocation_fault)) {
        unlink("tape");
        fflush(NULL);
        if (fork() == 0) {
            dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
            own_allocation_fault.countdown = use;
            _exit(!(write_sample("tape", SAMPLE_STAGES, &(int){0}, &error) && copy_in_place() &&
                    add_a_failure()));
        }
        wait(&status);
        assert_true(WIFEXITED(status));
        assert_true(count_files() == 0 || holds_a_stage());
        if (WEXITSTATUS(status) != OUT_OF_MEMORY)
            break;
    }
    assert_int_equal(status, 0);
    assert_true(use > 300);
}

static struct {
    uint64_t before;
    int looks, with_log;
} kills;

// The file as it is between two writes is what a kill would leave.
static void look_as_if_killed(void)
{
    uint64_t hash = 0;
    before_write = NULL;
    assert_succeeds(fingerprint("tape", &hash, &error));
    assert_int_equal(hash, kills.before);
    struct buffer file = read_file("tape");
    if (file.size % 2) {
        write_file("mended", file.data, file.size);
        struct reader *reader = reader_open("mended", &error);
        assert_succeeds(reader && reader_keep_failures(reader, (failure_list){0}, &error));
        reader_close(reader);
        assert_succeeds(fingerprint("mended", &hash, &error));
        assert_int_equal(hash, kills.before);
        assert_int_equal(query_integer("mended", "SELECT count(*) FROM search"), 1);
        kills.with_log++;
    }
    free(file.data);
    kills.looks++;
    before_write = look_as_if_killed;
}

static void a_kill_leaves_the_last_commit(void **state)
{
    enum { SIZE = 3 << 20 };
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
    assert_int_not_equal(hash, kills.before);
    assert_true(kills.looks > 350 && kills.with_log > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writing_without_memory),        cmocka_unit_test(reading_without_memory),
        cmocka_unit_test(writing_to_a_full_disk),        cmocka_unit_test(using_a_failing_disk),
        cmocka_unit_test(changing_a_file_under_faults),  cmocka_unit_test(running_out_of_memory),
        cmocka_unit_test(a_kill_leaves_the_last_commit),
    };
    return cmocka_run_group_tests(tests, prepare, leave_scratch);
}
