#include "recorder/node/agent/start.h"

#include "recorder/node/agent/class_fields.h"
#include "recorder/node/agent/dates.h"
#include "recorder/node/agent/forced_throws.h"
#include "recorder/node/agent/live_debuggers.h"
#include "recorder/node/agent/overflows.h"
#include "recorder/node/agent/shared_memory.h"
#include "recorder/node/agent/stack_limit.h"
#include "recorder/node/agent/tests/tests.h"
#include "recorder/node/agent/weak.h"
#include "recorder/syscalls/threads.h"

#include <gnu/libc-version.h>
#include <sys/auxv.h>

NODE_ADDRESS(uint64_t, start_time);
NODE_ADDRESS(double, start_date);
NODE_FUNCTION(const char *, v8_version, void);
NODE_FUNCTION(const char *, uv_version, void);
NODE_FUNCTION(const char *, openssl_version, int);

// Where Node is a shared library, its constructors have read the clocks before ours ran.
void tape_settings(bool counting)
{
    tape_begin(EVENT_SETTINGS);
    counted = tape_integer(counting);
    tape_bytes(start_time, sizeof *start_time);
    tape_bytes(start_date, sizeof *start_date);
    enum { SEED_SIZE = 16 }; // that the kernel gives each program, and that Go's runtime uses
    if (has_native_rules())
        tape_bytes((void *)getauxval(AT_RANDOM), SEED_SIZE);
    tape_end();
}

// Records pairs of a name and a version, only to be shown.
static void note_versions(void)
{
    const char *const texts[] = {"v8",      v8_version(),       "uv",    uv_version(),
                                 "openssl", openssl_version(0), "glibc", gnu_get_libc_version()};
    tape_begin(EVENT_VERSIONS);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        tape_text(texts[i]);
    tape_end();
}

NODE_HOOK(v8_handle, start_execution, void *environment, void *callback)
{
    static THREAD_LOCAL bool begun;
    if (on_tape() && !begun) {
        begun = true;
        if (self.id == 0) {
            note_versions();
            dates_start();
            class_fields_start();
        }
        live_debuggers_start(environment);
        stack_limit_start();
        overflows_start();
        if (counted) {
            if (self.id == 0)
                shared_memory_prepare();
            counter_start();
            forced_throws_start();
        }
        javascript_begins();
    }
    return real_start_execution(environment, callback);
}

// A std::string starts with the address of its text. Node starts the thread straight afterwards.
NODE_HOOK(void, construct_worker, void *worker, void *environment, v8_handle object,
          const char *const *url, long e, long f, long g, long h, long i, long j)
{
    if (on_tape()) {
        tape_next_thread_is_worker(*url);
        next_thread_extra_stack = stack_limit_extra();
    }
    real_construct_worker(worker, environment, object, url, e, f, g, h, i, j);
}

// A pool may start a Worker for each test file, so nothing of one may stay behind.
NODE_HOOK(void, run_worker, void *worker)
{
    real_run_worker(worker);
    weak_handles_end_thread();
    weak_references_end_thread();
    tests_end_thread();
}
