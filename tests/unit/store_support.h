// What the store's tests share: a scratch directory, a sample recording, and a way to compare
// files.
#pragma once

#include "store/reader.h"
#include "store/writer.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

// cmocka's macro of this name would hide the store's function.
#include <cmocka.h>
#undef fail

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

// Both expect a `struct error error` in scope.
#define assert_succeeds(call) assert_string_equal((call) ? "" : error.text, "")
#define assert_fails(call, message) assert_string_equal((call) ? "success" : error.text, message)

// Each test runs in an empty working directory of its own.
int enter_scratch(void **state);
int leave_scratch(void **state);
int count_files(void);

struct buffer read_file(const char *path);
void write_file(const char *path, const void *data, size_t size);
void run_sql(const char *path, const char *sql);
int64_t query_integer(const char *path, const char *sql);

// The same seed always gives the same numbers.
uint64_t next_random(uint64_t *seed);
uint8_t *random_bytes(uint64_t seed, size_t size);

bool add_bytes_event(struct writer *writer, int process, int thread, uint64_t sequence,
                     const void *data, size_t size, struct error *error);

// A piece_consumer that appends to a struct buffer.
bool collect(void *buffer, const uint8_t *data, size_t size, struct error *error);

// Gives a writer that has process 1 and nothing else.
struct writer *start_recording(const char *path);
void finish_recording(struct writer *writer);

// The sample uses every table that the recorder fills. Stage 0 creates it, each stage ends in a
// commit, and the last one finishes it. This runs up to `stages` of them, and counts those that
// succeed in `*done`.
enum { SAMPLE_STAGES = 4 };
bool write_sample(const char *path, int stages, int *done, struct error *error);

// Hashes all that a reader hands out for the file.
bool fingerprint(const char *path, uint64_t *hash, struct error *error);

// The fingerprint of the sample after that many stages.
uint64_t sample_fingerprint(int stages);
