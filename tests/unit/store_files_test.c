// Paths, modes and replacement, and the message for each wrong file or wrong call.
#include "tests/unit/store_support.h"

#include "store/schema.h"

#include <sys/stat.h>
#include <unistd.h>

static struct error error;

static struct writer *create(const char *path, bool overwrite)
{
    return writer_create(path, overwrite, &(struct run){0}, &error);
}

static void assert_content(const char *path, const char *expected)
{
    struct buffer content = read_file(path);
    assert_string_equal(content.data, expected);
    free(content.data);
}

static void every_path_is_a_plain_path(void **state)
{
    const char *paths[] = {"two words", "caf\xc3\xa9", "a?mode=ro#b", "file:c%41", ":memory:"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        finish_recording(start_recording(paths[i]));
        finish_recording(start_recording(paths[i]));
        assert_succeeds(fingerprint(paths[i], &(uint64_t){0}, &error));
        assert_int_equal(access(paths[i], F_OK), 0);
        assert_int_equal(count_files(), i + 1);
    }
}

static void only_the_owner_may_read(void **state)
{
    mode_t mask = umask(0);
    write_file("old", "", 0);
    const char *paths[] = {"new", "old"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        finish_recording(start_recording(paths[i]));
        struct stat status;
        assert_int_equal(stat(paths[i], &status), 0);
        assert_int_equal(status.st_mode & 07777, 0600);
    }
    umask(mask);
}

static void an_old_file_lasts_until_the_first_flush(void **state)
{
    write_file("tape", "old", 3);
    assert_fails(create("tape", false), "tape already exists; pass --force to replace it");
    writer_close(start_recording("tape"));
    writer_discard(start_recording("tape"));
    assert_int_equal(count_files(), 1);

    struct writer *writer = start_recording("tape");
    assert_content("tape", "old");
    assert_succeeds(writer_flush(writer, 0, &error));
    assert_content("tape", "SQLite format 3");
    assert_int_equal(count_files(), 1);
    writer_discard(writer);
    assert_int_equal(count_files(), 0);
}

static void a_link_is_followed_only_to_replace(void **state)
{
    assert_int_equal(symlink("target", "link"), 0);
    assert_fails(create("link", false), "link already exists; pass --force to replace it");
    assert_int_equal(count_files(), 1);
    write_file("target", "old", 3);
    finish_recording(start_recording("link"));
    assert_content("target", "SQLite format 3");
}

static void the_writer_names_a_wrong_place(void **state)
{
    assert_int_equal(mkdir("folder", 0700) || mkfifo("pipe", 0600), 0);
    assert_fails(create("no/tape", true),
                 "no/tape cannot be created: its directory does not exist");
    assert_fails(create("folder", true), "folder is a directory; name a file to write");
    assert_fails(create("pipe", true), "pipe is not a regular file; name a file to write");
}

static void missing_permission_is_named(void **state)
{
    enum { NOBODY = 65534 };
    finish_recording(start_recording("tape"));
    assert_int_equal(chmod("tape", 0) || chmod(".", 0555), 0);
    uid_t user = geteuid();
    if (user == 0 && seteuid(NOBODY) != 0)
        skip();
    struct error reading;
    bool opened = reader_open("tape", &reading), created = create("new", false);
    assert_int_equal(seteuid(user) || chmod(".", 0700), 0);
    assert_false(opened || created);
    assert_string_equal(reading.text,
                        "tape cannot be read: permission denied; ask its owner for access");
    assert_string_equal(error.text,
                        "new cannot be created: no permission to write in its directory");
}

static void the_reader_names_a_wrong_file(void **state)
{
    assert_int_equal(mkdir("folder", 0700) || mkfifo("pipe", 0600), 0);
    write_file("empty", "", 0);
    write_file("text", "hello\n", 6);
    run_sql("other", "CREATE TABLE run (id)");
    finish_recording(start_recording("newer"));
    run_sql("newer", "PRAGMA user_version = 9999");
    const char *cases[][2] = {
        {"missing", "missing does not exist"},
        {"folder", "folder is a directory, not a recording"},
        {"pipe", "pipe is not a regular file; save the recording to one first"},
        {"empty", "empty is empty; get another copy or record again"},
        {"text", "text is not a recording; make one with `reprise record`"},
        {"other", "other is not a recording, but another program's SQLite database"},
        {"newer", "newer has format version 9999, which is newer than the version 1 that this "
                  "reprise reads; upgrade reprise"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(reader_open(cases[i][0], &error), cases[i][1]);
}

static void a_cut_file_is_named(void **state)
{
    finish_recording(start_recording("tape"));
    struct buffer whole = read_file("tape");
    const size_t sizes[] = {1, 16, 99, 100, 5000, whole.size / 2, whole.size - 1};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        write_file("cut", whole.data, sizes[i]);
        assert_fails(reader_open("cut", &error), "cut is cut short; copy or download it again");
    }
    free(whole.data);
}

#define assert_refused(call, reason)                                                               \
    do {                                                                                           \
        struct writer *writer = start_recording("tape");                                           \
        assert_fails(call, "tape cannot be written: " reason);                                     \
        writer_discard(writer);                                                                    \
    } while (0)

static bool add_raw(struct writer *writer, uint64_t sequence, const char *fields, size_t size)
{
    struct event event = {
        .sequence = sequence, .kind = 1, .fields = (const uint8_t *)fields, .size = size};
    return writer_add_event(writer, 1, 0, &event, &error);
}

static void the_writer_refuses_what_a_reader_would(void **state)
{
    assert_refused(add_raw(writer, 2, "", 1) && add_raw(writer, 2, "", 1),
                   "an event came out of order");
    assert_refused(add_raw(writer, 1, "\2\5", 3), "an event is malformed");
    assert_refused(add_raw(writer, 1, "\0", 2), "an event is malformed");
    assert_refused(add_raw(writer, 1, "\3\1", 3), "a blob was used before it was added");
    assert_refused(add_bytes_event(writer, 2, 0, 1, "", 0, &error),
                   "a process was used before it was added");
    assert_refused(add_bytes_event(writer, 1, MAX_THREADS, 1, "", 0, &error),
                   "a thread's number is outside the format's limits");
    assert_refused(writer_add_process(writer, &(struct process){.id = 3}, &error),
                   "a process was added out of order");
    char *text = memset(allocate(MAX_TEXT_SIZE + 2), 'x', MAX_TEXT_SIZE + 1);
    assert_refused(writer_add_warning(writer, 0, text, &error),
                   "warnings.text is outside the format's limits");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_path_is_a_plain_path),
        SCRATCH_TEST(only_the_owner_may_read),
        SCRATCH_TEST(an_old_file_lasts_until_the_first_flush),
        SCRATCH_TEST(a_link_is_followed_only_to_replace),
        SCRATCH_TEST(the_writer_names_a_wrong_place),
        SCRATCH_TEST(missing_permission_is_named),
        SCRATCH_TEST(the_reader_names_a_wrong_file),
        SCRATCH_TEST(a_cut_file_is_named),
        SCRATCH_TEST(the_writer_refuses_what_a_reader_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
