// The table of system calls. Each row says how a call is handled and what its arguments are, and
// both modes read the same row. A call with no row ends the recording, by name.
#pragma once

#include "recorder/syscalls/tape.h"

#include <ucontext.h>

struct call {
    long number;
    long arguments[6];
    long result;
    ucontext_t *context; // of the code that made it, if it was trapped
};

enum argument_type {
    ARGUMENT_IGNORED,
    ARGUMENT_INT,
    ARGUMENT_LONG,
    ARGUMENT_TEXT,
    ARGUMENT_SENT,          // bytes that go out, as many as the result says
    ARGUMENT_SENT_VECTOR,   // the same, through iovecs
    ARGUMENT_FILLED,        // items that come in, as many as the result says
    ARGUMENT_FILLED_VECTOR, // the same, through iovecs
    ARGUMENT_OUT,           // a struct that is written on success
    ARGUMENT_OUT_ALWAYS,    // one that is written on failure too
    ARGUMENT_OUT_ARRAY,     // items that are all written
    ARGUMENT_OUT_SIZED,     // bytes whose count is in a socklen_t that the kernel updates
};

struct argument {
    uint8_t type;
    uint8_t count; // the argument that holds its count
    uint16_t size; // of one item
};

struct call_row {
    const char *name;
    int number;
    struct argument arguments[6];

    // Transfers what `arguments` cannot describe. To *transfer* is to write to the tape while
    // recording, and to read from it in a replay.
    void (*transfer)(const struct call *call);

    // Handles the whole call. If it is NULL, call_recorded() does.
    long (*perform)(struct call *call);
};

struct call_table {
    const struct call_row *rows;
    size_t count;
};

// clang-format off
#define ANY {ARGUMENT_IGNORED}
#define INT {ARGUMENT_INT}
#define LONG {ARGUMENT_LONG}
#define TEXT {ARGUMENT_TEXT}
#define SENT(count) {ARGUMENT_SENT, count}
#define SENT_VECTOR(count) {ARGUMENT_SENT_VECTOR, count}
#define FILLED(count, type) {ARGUMENT_FILLED, count, sizeof(type)}
#define FILLED_VECTOR(count) {ARGUMENT_FILLED_VECTOR, count}
#define OUT(type) {ARGUMENT_OUT, 0, sizeof(type)}
#define OUT_ALWAYS(type) {ARGUMENT_OUT_ALWAYS, 0, sizeof(type)}
#define OUT_ARRAY(count, type) {ARGUMENT_OUT_ARRAY, count, sizeof(type)}
#define OUT_SIZED(count) {ARGUMENT_OUT_SIZED, count}

// A replay takes its result from the tape.
#define RECORDED(call, ...) {#call, SYS_##call, {__VA_ARGS__}}
#define RECORDED_WITH(function, call, ...) {#call, SYS_##call, {__VA_ARGS__}, .transfer = (function)}
// The call concerns only the process itself, so both modes make it, off the tape.
#define EXECUTED(call) {#call, SYS_##call, .perform = call_outside}
// The call would bypass the tape, so it fails with ENOSYS. Its callers cope with a kernel that
// lacks it.
#define REFUSED(call) {#call, SYS_##call, .perform = call_refused}
// The call stops the recording. It has a row only so that the warning can name it.
#define UNRECORDABLE(call) {#call, SYS_##call, .perform = call_unrecordable}
#define SPECIAL(function, call, ...) {#call, SYS_##call, {__VA_ARGS__}, .perform = (function)}
#define SPECIAL_WITH(function, extra, call, ...) {#call, SYS_##call, {__VA_ARGS__}, extra, function}

#define CALL_TABLE(name, rows) const struct call_table name = {rows, COUNT_OF(rows)}
// clang-format on

extern const struct call_table file_calls, control_calls, wait_calls, socket_calls, queue_calls,
    memory_calls, process_calls, signal_calls;

void calls_index(void);

// Makes a call for the calling thread, on or off the tape.
long call_dispatch(struct call *call);

// Does the same for a call that was not trapped. It fails as libc's wrappers do, with -1 and errno.
long call_directly(struct call *call);

// Says whether a call can be handled without the context of a trap.
bool call_needs_no_trap(long number);

long call_kernel(const struct call *call);
long call_recorded(struct call *call);
long call_refused(struct call *call);
long call_unrecordable(struct call *call); // only for one that was trapped

// A replay may set this. It sees each recorded call with its results, before its event ends.
extern void (*after_recorded_call)(const struct call *call);

// Whether an addon made the call with an instruction of its own, and not through libc.
bool call_is_from_addon(const struct call *call);

// Makes a call that is not on the tape. A recording passes it to the kernel, and a replay may
// imitate it.
long call_outside(struct call *call);

// These handle the dynamic loader's own calls on files. See loader.c.
bool call_is_from_loader(const struct call *call);
bool loader_is_file_call(const struct call *call);
long loader_file_call(struct call *call);
extern bool has_loaded_library; // a library, such as an addon, has been loaded on the tape

// Makes a trapped call again in its own context, with the thread no longer trapped.
long call_untrapped(struct call *call);

// A row's `transfer` function may use these.
void transfer_sent(const struct iovec *pieces, size_t count, long result);
void transfer_filled(const struct iovec *pieces, size_t count, long result);

// A pipe through which the process sends addresses to itself. What is read from it is translated.
struct pointer_pipe {
    int descriptor;
    void (*translate)(void *context, void *bytes, size_t size);
    void *context;
};
extern THREAD_LOCAL struct pointer_pipe pointer_pipe;

// While it is set, what this thread writes holds addresses, and only its size is checked.
extern THREAD_LOCAL bool sends_addresses;

extern THREAD_LOCAL int last_descriptor_read;
void note_descriptor_read(const struct call *call);

static inline void *pointer_argument(const struct call *call, int index)
{
    return (void *)call->arguments[index];
}
