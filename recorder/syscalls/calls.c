// Makes, records and replays system calls, as the rows of the table in calls.h say.
#include "recorder/syscalls/calls.h"

#include "recorder/syscalls/chaos.h"
#include "recorder/syscalls/mapped_changes.h"
#include "recorder/syscalls/modules.h"
#include "recorder/syscalls/write_trap.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { CALL_NUMBERS = 512 };

const struct chaos *chaos;
THREAD_LOCAL bool sends_addresses;
void (*after_recorded_call)(const struct call *call);

static const struct call_row *row_of[CALL_NUMBERS];

// What the current event wrote to one of the command's outputs.
static THREAD_LOCAL struct {
    enum sink claimed, sink;
    const struct iovec *pieces;
    struct iovec only;
    size_t size;
} written;

void calls_index(void)
{
    const struct call_table tables[] = {file_calls,  control_calls, wait_calls,    socket_calls,
                                        queue_calls, memory_calls,  process_calls, signal_calls};
    for (size_t table = 0; table < COUNT_OF(tables); table++)
        for (size_t row = 0; row < tables[table].count; row++)
            row_of[tables[table].rows[row].number] = &tables[table].rows[row];
}

static const struct call_row *find_row(uint64_t number)
{
    return number < CALL_NUMBERS ? row_of[number] : NULL;
}

const char *event_kind_name(uint64_t kind)
{
    static const char *const descriptions[EVENT_SYSTEM_CALL] = {
#define X(number, name, description) [number] = (description),
        EVENT_KINDS(X)
#undef X
    };
    const struct call_row *row = find_row(kind - EVENT_SYSTEM_CALL);
    if (row)
        return row->name;
    return kind < EVENT_SYSTEM_CALL && descriptions[kind] ? descriptions[kind] : "an unknown event";
}

long call_kernel(const struct call *call)
{
    const long *a = call->arguments;
    return kernel_call6(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

long call_refused(struct call *call)
{
    (void)call;
    return -ENOSYS;
}

long call_unrecordable(struct call *call)
{
    tape_abandon("it called %s, which reprise cannot record", row_of[call->number]->name);
    return call_untrapped(call);
}

bool call_is_from_addon(const struct call *call)
{
    return call->context &&
           modules_loaded_late((void *)call->context->uc_mcontext.gregs[REG_RIP]) &&
           has_native_rules();
}

static size_t total_size(const struct iovec *pieces, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += pieces[i].iov_len;
    return total;
}

static uint64_t digest(const struct iovec *pieces, size_t count, size_t size)
{
    if (pieces->iov_len >= size)
        return XXH3_64bits(pieces->iov_base, size);
    XXH3_state_t state;
    XXH3_64bits_reset(&state);
    for (size_t i = 0; i < count; i++) {
        size_t part = pieces[i].iov_len < size ? pieces[i].iov_len : size;
        XXH3_64bits_update(&state, pieces[i].iov_base, part);
        size -= part;
    }
    return XXH3_64bits_digest(&state);
}

void transfer_sent(const struct iovec *pieces, size_t count, long result)
{
    if (result <= 0 || !pieces)
        return;
    size_t offered = total_size(pieces, count);
    tape_expect_integer("the number of bytes offered", (int64_t)offered);
    written.size = (size_t)result < offered ? (size_t)result : offered;
    tape_expect_sent(pieces, written.size,
                     sends_addresses ? 0 : (int64_t)digest(pieces, count, written.size));
    written.sink = tape_size(written.claimed, SINK_STDERR);
    written.only = *pieces;
    written.pieces = count == 1 ? &written.only : pieces;
}

void transfer_filled(const struct iovec *pieces, size_t count, long result)
{
    size_t left = result > 0 && pieces ? (size_t)result : 0;
    for (size_t i = 0; i < count && left; i++) {
        size_t part = pieces[i].iov_len < left ? pieces[i].iov_len : left;
        tape_bytes(pieces[i].iov_base, part);
        left -= part;
    }
}

static void transfer_end(void)
{
    if (written.sink)
        tape_end_with_output(written.sink, written.pieces, written.size);
    else
        tape_end();
    written.sink = SINK_NONE;
}

// `room` is what a socklen_t held before the call.
static void transfer_sized(void *data, socklen_t *size, socklen_t room)
{
    *size = (socklen_t)tape_integer(*size);
    tape_bytes(data, *size < room ? *size : room);
}

static void transfer_argument(const struct call *call, struct argument argument, int index,
                              socklen_t room)
{
    static const char *const names[] = {"argument 1", "argument 2", "argument 3",
                                        "argument 4", "argument 5", "argument 6"};
    void *data = pointer_argument(call, index);
    size_t count = (size_t)call->arguments[argument.count];
    bool writes = data && call->result >= 0;

    switch ((enum argument_type)argument.type) {
    case ARGUMENT_IGNORED:
        break;
    case ARGUMENT_INT:
        tape_expect_integer(names[index], (int)call->arguments[index]);
        break;
    case ARGUMENT_LONG:
        tape_expect_integer(names[index], call->arguments[index]);
        break;
    case ARGUMENT_TEXT:
        tape_expect_text(names[index], data);
        break;
    case ARGUMENT_SENT:
        transfer_sent(&(struct iovec){data, count}, 1, call->result);
        break;
    case ARGUMENT_SENT_VECTOR:
        transfer_sent(data, (unsigned)count, call->result);
        break;
    case ARGUMENT_FILLED:
        if (writes)
            transfer_filled(&(struct iovec){data, count * argument.size}, 1,
                            call->result * argument.size);
        break;
    case ARGUMENT_FILLED_VECTOR:
        transfer_filled(data, (unsigned)count, call->result);
        break;
    case ARGUMENT_OUT:
    case ARGUMENT_OUT_ALWAYS:
        if (writes || (data && argument.type == ARGUMENT_OUT_ALWAYS))
            tape_bytes(data, argument.size);
        break;
    case ARGUMENT_OUT_ARRAY:
        if (writes)
            tape_bytes(data, (size_t)(unsigned)count * argument.size);
        break;
    case ARGUMENT_OUT_SIZED:
        if (writes && count)
            transfer_sized(data, (socklen_t *)count, room);
        break;
    }
}

static socklen_t room_before(const struct call *call, const struct call_row *row)
{
    for (int i = 0; i < 6; i++) {
        const socklen_t *size = pointer_argument(call, row->arguments[i].count);
        if (row->arguments[i].type == ARGUMENT_OUT_SIZED && call->arguments[i] && size)
            return *size;
    }
    return 0;
}

static bool is_write(const struct call_row *row)
{
    return row->arguments[1].type == ARGUMENT_SENT ||
           row->arguments[1].type == ARGUMENT_SENT_VECTOR || row->number == SYS_sendmsg;
}

static long make_call(struct call call, const struct call_row *row)
{
    tape_yield();
    if (chaos)
        chaos->before_call(&call);
    written.claimed = is_write(row) ? tape_claim_sink((int)call.arguments[0]) : SINK_NONE;
    bool may_fill = !ends_wait(EVENT_SYSTEM_CALL + row->number) && row->number != SYS_futex;
    if (may_fill)
        write_trap_begin_call();
    self.stage = CALL_MAKING;
    call.result = call_kernel(&call);
    self.stage = CALL_MADE;
    if (may_fill)
        write_trap_end_call();
    if (chaos)
        chaos->after_call(&call);
    return call.result;
}

long call_recorded(struct call *call)
{
    const struct call_row *row = row_of[call->number];
    socklen_t room = room_before(call, row);
    if (!replaying)
        call->result = make_call(*call, row);
    tape_begin(EVENT_SYSTEM_CALL + row->number);
    call->result = tape_integer(call->result);
    if (call->result != -EFAULT) {
        for (int i = 0; i < 6; i++)
            if (row->arguments[i].type)
                transfer_argument(call, row->arguments[i], i, room);
        if (row->transfer)
            row->transfer(call);
    }
    if (after_recorded_call)
        after_recorded_call(call);
    transfer_end();
    if (call->result > 0 && row->arguments[1].type == ARGUMENT_SENT)
        shared_files_written(call,
                             &(struct iovec){pointer_argument(call, 1), (size_t)call->result});
    else if (call->result > 0 && row->arguments[1].type == ARGUMENT_SENT_VECTOR)
        shared_files_written(call, pointer_argument(call, 1));
    mapped_changes_catch_up();
    self.stage = CALL_NONE;
    if (self.deferred_signals) {
        uint64_t signals = self.deferred_signals;
        self.deferred_signals = 0;
        if (!call->context) // the return from a trap does this
            kernel_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &signals, NULL, sizeof signals);
    }
    return call->result;
}

long call_dispatch(struct call *call)
{
    const struct call_row *row = find_row(call->number);
    if (!on_tape())
        return replaying ? call_outside(call) : call_untrapped(call);
    if (loader_is_file_call(call))
        return loader_file_call(call);
    if (!row) {
        tape_abandon("it made system call %ld, which reprise cannot record", call->number);
        return call_untrapped(call);
    }
    return row->perform ? row->perform(call) : call_recorded(call);
}

bool call_needs_no_trap(long number)
{
    const struct call_row *row = find_row(number);
    return row && !row->perform;
}

long call_directly(struct call *call)
{
    long result;
    if (on_tape()) {
        const struct call_row *row = row_of[call->number];
        int saved_errno = errno;
        result = row->perform ? row->perform(call) : call_recorded(call);
        errno = saved_errno;
    } else {
        result = replaying ? call_outside(call) : call_kernel(call);
    }
    if (!kernel_failed(result))
        return result;
    errno = (int)-result;
    return -1;
}
