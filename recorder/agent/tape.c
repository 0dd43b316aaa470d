// Implements syscalls/tape.h for a recording, by writing every field into the ring.
#include "recorder/agent/recording.h"
#include "recorder/syscalls/calls.h"
#include "recorder/syscalls/marks.h"
#include "recorder/syscalls/threads.h"
#include "store/event.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

const bool replaying = false;

enum { FEWEST_CYCLES_A_MS = 1000000 };

enum { MOST_OUTPUT_A_RECORD = 1 << 20 }; // the launcher holds each record in memory

// A smaller library fits in the ring with no wait.
enum { SMALLEST_OFFERED_LIBRARY = 1 << 20 };

static THREAD_LOCAL int offered_library; // the launcher's number for it, or 0

enum { OUTPUT_FREE, OUTPUT_CLAIMED, OUTPUT_WANTED };

static bool baton_is_shared; // until there is a second thread, nobody takes it
static THREAD_LOCAL uint64_t last_sequence, cycles_at_event;
static THREAD_LOCAL bool has_output;
static THREAD_LOCAL char *next_worker; // its URL

bool tape_has_rules(int rules)
{
    (void)rules;
    return true;
}

static inline void put_field(struct field field)
{
    uint8_t head[1 + VARINT_MAX_SIZE];
    if (ring_fits(sizeof head))
        ring_cursor.at = encode_field_head(ring_cursor.at, field);
    else
        ring_put(head, (size_t)(encode_field_head(head, field) - head));
    if (field.type == FIELD_BYTES)
        ring_put(field.data, field.size);
}

static void put_record_head(uint64_t record, uint64_t sequence, uint64_t kind)
{
    uint8_t head[3 * VARINT_MAX_SIZE];
    uint8_t *start = ring_fits(sizeof head) ? ring_cursor.at : head;
    uint8_t *end = encode_varint(encode_varint(encode_varint(start, record), sequence), kind);
    if (start == head)
        ring_put(head, (size_t)(end - head));
    else
        ring_cursor.at = end;
}

static void put_event_head(enum event_kind kind)
{
    uint64_t sequence = ++tree->last_sequence;
    put_record_head(RECORD_THREAD + (uint64_t)self.id, sequence - last_sequence, kind);
    last_sequence = sequence;
}

uint64_t tape_ms_since_event(void)
{
    return (__builtin_ia32_rdtsc() - cycles_at_event) / FEWEST_CYCLES_A_MS;
}

// Records how long the thread computed before this event, so that a replay knows how long to wait
// for it. The thread may have been asleep, so its processor time bounds the figure too.
static void note_long_stretch(void)
{
    enum { LONG_CYCLES = 1 << 27 };
    static THREAD_LOCAL uint64_t last_used_ms;
    uint64_t now = __builtin_ia32_rdtsc(), cycles = now - cycles_at_event;
    cycles_at_event = now;
    struct timespec used;
    if (cycles < LONG_CYCLES || kernel_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &used) < 0)
        return;
    uint64_t used_ms = (uint64_t)(used.tv_sec * 1000 + used.tv_nsec / 1000000);
    uint64_t stretch_ms = MIN(used_ms - last_used_ms, cycles / FEWEST_CYCLES_A_MS);
    last_used_ms = used_ms;
    if (!stretch_ms)
        return;
    put_event_head(EVENT_STRETCH);
    tape_integer((int64_t)stretch_ms);
    put_field((struct field){.type = FIELD_END});
}

// Records the time now and then. Node reads the clock at each turn of its loop, but a JVM may never
// do so.
static void note_time(void)
{
    enum { CYCLES_APART = 1 << 20 };
    static uint64_t last_cycles;
    if (tape_abandoned)
        return;
    atomic_store_explicit(&ring->endings.computing_thread, self.id + 1, memory_order_relaxed);
    uint64_t now = __builtin_ia32_rdtsc();
    if (now - last_cycles < CYCLES_APART)
        return;
    last_cycles = now;
    struct timespec steady = {0};
    kernel_call(SYS_clock_gettime, CLOCK_MONOTONIC, &steady);
    put_event_head(EVENT_STRETCH);
    tape_integer(0);
    int64_t reading = tape_integer(steady.tv_sec * 1000000000 + steady.tv_nsec);
    atomic_store_explicit(&ring->endings.last_event_ns, reading, memory_order_relaxed);
    put_field((struct field){.type = FIELD_END});
}

static _Atomic unsigned warnings_wanted, warnings_given;

void tape_warn_soon(enum late_warning warning)
{
    if (turns_are_strict || warning > WARN_OF_MEMORY)
        warnings_wanted |= 1U << warning;
}

static void give_late_warnings(void)
{
    static const char *const texts[] = {
        [WARN_OF_STACK] = "a stack overflowed, which a replay's will do at another depth",
        [WARN_OF_MEMORY] = "its heap was full, which a replay's will be at another time",
        [WARN_OF_SHARED_MEMORY] =
            "it shares memory with other processes, whose writes are not kept",
        [WARN_OF_MANY_MAPPINGS] = "it mapped too many files to follow its own writes to them",
        [WARN_OF_IOCTL] = "it made an ioctl that may write more than its number says",
        [WARN_OF_VFORK] = "a child that shared its memory ended without starting a program",
        [WARN_OF_HANDLER] = "an addon's signal handler ran, which a replay does not run",
        [WARN_OF_CANCEL] = "it cancelled a thread, which a replay cannot do",
        [WARN_OF_LOOKUP] = "it looked up a host, user or service in a way that libc caches",
        [WARN_OF_LOST_TURN] = "native code ran for over 3 s, and other threads then ran beside it",
        [WARN_OF_MAPPED_CHANGE] = "a file that it had mapped changed, perhaps before that was seen",
        [WARN_OF_COUNTERS] = "it mapped a JVM's hsperfdata, whose later changes are not kept",
        [WARN_OF_UNORDERED_MEMORY] =
            "WebAssembly or native code ran for long, and threads then raced on its shared memory"};
    if (baton_is_shared)
        baton_take(); // or the process might end before the warnings are written
    unsigned wanted = warnings_wanted, fresh = wanted & ~atomic_fetch_or(&warnings_given, wanted);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (fresh >> i & 1)
            tape_warn(texts[i]);
}

void tape_begin(enum event_kind kind)
{
    if (warnings_wanted != warnings_given)
        give_late_warnings();
    self.parked = true;
    self.last_event = kind;
    if (uses_memory_lock)
        memory_lock_before_event(kind);
    if (kind == EVENT_THREAD_CREATE)
        baton_is_shared = true;
    if (baton_is_shared)
        baton_take();
    if (turns_are_strict) {
        urgency_after_taking_baton();
        note_time();
    } else {
        note_long_stretch();
    }
    put_event_head(kind);
    if (has_output && atomic_exchange(&tree->output, OUTPUT_FREE) == OUTPUT_WANTED)
        kernel_call(SYS_futex, &tree->output, FUTEX_WAKE, INT_MAX);
    has_output = false;
}

void tape_end(void)
{
    put_field((struct field){.type = FIELD_END});
    ring_publish();
    self.parked = false;
    if (!baton_is_shared)
        return;
    if (self.computing)
        baton_release();
    else
        baton_relax();
}

void tape_end_with_exit(int status)
{
    put_field((struct field){.type = FIELD_END});
    ring_publish();
    ring->exit_status = status + 1;
}

long tape_end_with_exec(const char *path, char *const *argv, char *const *environment)
{
    put_field((struct field){.type = FIELD_END});
    ring_publish();
    ring->is_replaced = true;
    long failure = OUTSIDE(exec_with_agent(path, argv, environment));
    ring->is_replaced = false;
    return failure;
}

void tape_yield_to_compute(void)
{
    if (turns_are_strict && !tape_abandoned && ring->endings.computing_thread == self.id + 1)
        atomic_store_explicit(&ring->endings.computing_thread, 0, memory_order_relaxed);
    self.parked = true;
    urgency_before_yield();
    baton_release();
}

void tape_yield(void)
{
    tape_yield_to_compute();
    if (uses_memory_lock)
        memory_lock_release();
}

int64_t tape_integer(int64_t value)
{
    put_field((struct field){.type = FIELD_INTEGER, .integer = value});
    return value;
}

size_t tape_size(size_t size, size_t limit)
{
    (void)limit;
    return (size_t)tape_integer((int64_t)size);
}

void tape_bytes(void *data, size_t size)
{
    put_field((struct field){.type = FIELD_BYTES, .data = data, .size = size});
}

const void *tape_view(const void *data, size_t *size)
{
    if (offered_library)
        put_field((struct field){.type = FIELD_BLOB, .integer = offered_library});
    else
        tape_bytes((void *)data, *size);
    offered_library = 0;
    return data;
}

// The NUL is recorded too, so that a replay can use the text in place, and so that NULL differs
// from "".
const char *tape_text(const char *text)
{
    tape_bytes((void *)text, text ? strlen(text) + 1 : 0);
    return text;
}

void tape_expect_integer(const char *what, int64_t value)
{
    (void)what;
    tape_integer(value);
}

void tape_expect_text(const char *what, const char *text)
{
    (void)what;
    tape_text(text);
}

void tape_expect_sent(const struct iovec *pieces, size_t size, int64_t hash)
{
    (void)pieces, (void)size;
    tape_integer(hash);
}

static bool is_sink(int descriptor, const struct stat *file, struct file_identity sink, int usual)
{
    return file->st_dev == sink.device && file->st_ino == sink.inode &&
           (!sink.shared || descriptor == usual);
}

// Compares the files and not the descriptors, because libuv opens a terminal anew, and a child
// inherits an output under any number.
static enum sink sink_of(int descriptor)
{
    struct stat file;
    if (kernel_call(SYS_fstat, descriptor, &file) < 0)
        return SINK_NONE;
    bool out = is_sink(descriptor, &file, agent_settings.stdout_file, STDOUT_FILENO);
    bool err = is_sink(descriptor, &file, agent_settings.stderr_file, STDERR_FILENO);
    if (err && (!out || descriptor == STDERR_FILENO))
        return SINK_STDERR;
    return out ? SINK_STDOUT : SINK_NONE;
}

// This is a cache, since asking the kernel would cost about as much as a small write.
static _Atomic bool is_no_sink[DESCRIPTORS_REMEMBERED];

void tape_descriptor_changed(long descriptor)
{
    if ((unsigned long)descriptor < COUNT_OF(is_no_sink))
        atomic_store_explicit(&is_no_sink[descriptor], false, memory_order_relaxed);
}

// The wait for another writer has a short timeout, since that one may be blocked or killed.
enum sink tape_claim_sink(int descriptor)
{
    static const struct timespec timeout = {.tv_nsec = 20000000};
    bool is_kept = (unsigned)descriptor < COUNT_OF(is_no_sink);
    if (is_kept && is_no_sink[descriptor])
        return SINK_NONE;
    enum sink sink = sink_of(descriptor);
    if (!sink) {
        if (is_kept && descriptor > STDERR_FILENO)
            is_no_sink[descriptor] = true;
        return sink;
    }
    if (atomic_exchange(&tree->output, OUTPUT_CLAIMED) != OUTPUT_FREE)
        while (atomic_exchange(&tree->output, OUTPUT_WANTED) != OUTPUT_FREE &&
               kernel_call(SYS_futex, &tree->output, FUTEX_WAIT, OUTPUT_WANTED, &timeout) !=
                   -ETIMEDOUT)
            continue;
    has_output = true;
    return sink;
}

void tape_end_with_output(enum sink sink, const struct iovec *pieces, size_t size)
{
    put_field((struct field){.type = FIELD_END});
    put_record_head(RECORD_OUTPUT, last_sequence, sink);
    for (size_t done = 0, room = MOST_OUTPUT_A_RECORD; size;) {
        if (!room) {
            put_field((struct field){.type = FIELD_END});
            put_record_head(RECORD_OUTPUT, last_sequence, sink);
            room = MOST_OUTPUT_A_RECORD;
        }
        size_t part = MIN(MIN(pieces->iov_len - done, size), room);
        tape_bytes((char *)pieces->iov_base + done, part);
        size -= part;
        room -= part;
        done += part;
        if (done == pieces->iov_len) {
            pieces++;
            done = 0;
        }
    }
    tape_end();
}

// Writes a record that is not an event. Do not call it inside an event.
static void put_note(uint64_t record, struct field first, struct field second)
{
    if (baton_is_shared)
        baton_take();
    put_record_head(record, 0, 0);
    put_field(first);
    put_field(second);
    tape_end();
}

static struct field text_field(const char *text)
{
    return (struct field){.type = FIELD_BYTES, .data = (const uint8_t *)text, .size = strlen(text)};
}

// The loader has a lock, so only one thread at a time waits for an answer.
void tape_offer_library(int descriptor, const struct stat *file)
{
    if (file->st_size < SMALLEST_OFFERED_LIBRARY)
        return;
    put_note(RECORD_LIBRARY, (struct field){.type = FIELD_INTEGER, .integer = descriptor},
             (struct field){.type = FIELD_INTEGER, .integer = (int64_t)file->st_ino});
    offered_library = ring_await_library();
}

void tape_warn(const char *text)
{
    put_note(RECORD_WARNING, text_field(text), (struct field){.type = FIELD_INTEGER});
}

// The URL is cut short, since a data: URL holds the whole program.
void tape_next_thread_is_worker(const char *url)
{
    enum { LONGEST_URL = 1024 };
    free(next_worker);
    next_worker = strndup(url, LONGEST_URL);
}

void tape_thread_created(int id)
{
    if (next_worker)
        put_note(RECORD_WORKER, text_field(next_worker),
                 (struct field){.type = FIELD_INTEGER, .integer = id});
    free(next_worker);
    next_worker = NULL;
}

void tape_note_script(const char *name, const char *map_url)
{
    put_note(RECORD_SCRIPT, text_field(name), text_field(map_url));
}

void tape_note_detached_map(const char *script, const char *map_url)
{
    put_note(RECORD_DETACHED_MAP, text_field(script), text_field(map_url));
}

void tape_note_class(const char *origin, const char *path)
{
    put_note(RECORD_CLASS, text_field(origin), text_field(path));
}

void tape_send_mark(struct sent_mark *mark, size_t size)
{
    struct timespec now = {0};
    (void)OUTSIDE(clock_gettime(CLOCK_MONOTONIC, &now));
    mark->event = last_sequence;
    mark->time_ns = now.tv_sec * 1000000000 + now.tv_nsec;
    put_note(RECORD_MARK,
             (struct field){.type = FIELD_BYTES, .data = (const uint8_t *)mark, .size = size},
             (struct field){.type = FIELD_INTEGER});
}

void tape_child_ended(int pid, int wait_status)
{
    put_note(RECORD_CHILD, (struct field){.type = FIELD_INTEGER, .integer = pid},
             (struct field){.type = FIELD_INTEGER, .integer = wait_status});
}

// The sender may be gone a moment later, so its name is read at once.
void tape_note_signal(int number, int sender)
{
    struct sender *note = &ring->senders[number];
    char path[sizeof "/proc/2147483647/comm"], *start = path + sizeof path - sizeof "/comm";
    if (note->known)
        return;
    *note = (struct sender){.known = true, .pid = sender};
    memcpy(start, "/comm", sizeof "/comm");
    for (unsigned left = (unsigned)sender; left; left /= 10)
        *--start = (char)('0' + left % 10);
    memcpy(start -= strlen("/proc/"), "/proc/", sizeof "/proc/" - 1);
    long file = sender > 0 ? kernel_call(SYS_open, start, O_RDONLY | O_CLOEXEC) : -1;
    if (file >= 0) {
        kernel_call(SYS_read, file, note->name, sizeof note->name);
        kernel_call(SYS_close, file);
    }
}

uint64_t tape_last_event(void)
{
    return last_sequence;
}

bool tape_next_is(enum event_kind kind)
{
    (void)kind;
    return false;
}

const char *tape_next_text(enum event_kind kind)
{
    (void)kind;
    return NULL;
}

int64_t tape_next_integer(int field)
{
    (void)field;
    return 0;
}

int64_t tape_look_ahead(enum event_kind kind)
{
    (void)kind;
    return 0;
}

void tape_abandon(const char *format, ...)
{
    if (__atomic_exchange_n(&tape_abandoned, true, __ATOMIC_SEQ_CST))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(ring->reason, sizeof ring->reason, format, arguments);
    va_end(arguments);
    ring->abandoned = true;
}

void tape_attach_thread(void)
{
    self.selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    if (!trap_this_thread(&self.selector))
        tape_abandon("the kernel would not trap the system calls of a new thread");
}

long call_outside(struct call *call)
{
    return call->number == SYS_futex ? baton_futex(call) : call_kernel(call);
}

void tape_detach_thread(void)
{
}
