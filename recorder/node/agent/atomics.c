// Each operation of Atomics is done under the baton, so a replay does them in the same order, and a
// thread that spins on one lets the others run.
#include "recorder/node/agent/builtins.h"
#include "recorder/node/agent/tasks.h"
#include "recorder/node/agent/termination.h"
#include "recorder/syscalls/threads.h"

enum { OUTCOME_SIZE = 16 }; // of "ok", "not-equal" or "timed-out"

#define TAKES_A_TURN(name)                                                                         \
    WRAP_BUILTIN(name)                                                                             \
    {                                                                                              \
        bool was_computing = exclusive_begin(EVENT_ATOMICS);                                       \
        v8_object result = builtin_call_original(call);                                            \
        exclusive_end(was_computing);                                                              \
        return result;                                                                             \
    }

TAKES_A_TURN(atomics_load)
TAKES_A_TURN(atomics_store)
TAKES_A_TURN(atomics_add)
TAKES_A_TURN(atomics_sub)
TAKES_A_TURN(atomics_and)
TAKES_A_TURN(atomics_or)
TAKES_A_TURN(atomics_xor)
TAKES_A_TURN(atomics_exchange)
TAKES_A_TURN(atomics_compare_exchange)

// No thread really waits in a replay, so the number of woken threads comes from the tape.
NODE_HOOK(v8_object, atomics_notify, long a, long b, long c)
{
    if (!on_tape())
        return real_atomics_notify(a, b, c);
    bool was_computing = exclusive_begin(EVENT_ATOMICS);
    tasks_begin_visible();
    v8_object woken = real_atomics_notify(a, b, c);
    tasks_end_visible();
    tape_begin(EVENT_ATOMICS);
    int shift = layout.notify_returns_int ? 0 : SMI_SHIFT;
    woken = (v8_object)tape_integer((int32_t)(woken >> shift)) << shift;
    tape_end();
    exclusive_end(was_computing);
    return woken;
}

typedef v8_object waiter(struct isolate *, int, v8_handle, size_t, int64_t, double);

struct wait {
    struct isolate *isolate;
    int mode;
    v8_handle buffer;
    size_t offset;
    int64_t value;
    double timeout;
};

static v8_object really_wait(waiter *real, struct wait wait)
{
    return real(wait.isolate, wait.mode, wait.buffer, wait.offset, wait.value, wait.timeout);
}

static v8_object wait_synchronously(waiter *real, struct wait wait)
{
    HANDLE_SCOPE(wait.isolate);
    char text[OUTCOME_SIZE];
    tape_yield();
    v8_object result = replaying ? v8_thrown(wait.isolate) : OUTSIDE(really_wait(real, wait));
    const char *outcome =
        result == v8_thrown(wait.isolate)
            ? NULL
            : v8_text(wait.isolate, v8_local(wait.isolate, result), text, sizeof text);
    tape_begin(EVENT_WAIT);
    outcome = tape_text(outcome);
    tape_end();
    if (outcome)
        return *v8_string(wait.isolate, outcome);
    return replaying ? termination_throw(wait.isolate) : result;
}

static v8_object wait_for(waiter *real, struct wait wait)
{
    if (!on_tape())
        return really_wait(real, wait);
    if (wait.mode == WAIT_SYNCHRONOUSLY)
        return wait_synchronously(real, wait);
    bool was_computing = exclusive_begin(EVENT_ATOMICS);
    tasks_begin_visible();
    v8_object result = really_wait(real, wait);
    tasks_end_visible();
    exclusive_end(was_computing);
    return result;
}

#define WAITS(name)                                                                                \
    NODE_HOOK(v8_object, name, struct isolate *isolate, int mode, v8_handle buffer, size_t offset, \
              int64_t value, double timeout)                                                       \
    {                                                                                              \
        return wait_for(real_##name,                                                               \
                        (struct wait){isolate, mode, buffer, offset, value, timeout});             \
    }

WAITS(atomics_wait32)
WAITS(atomics_wait64)

// WebAssembly's wait gives a small integer.
#define WAITS_IN_WASM(name)                                                                        \
    NODE_HOOK(v8_object, name, struct isolate *isolate, void *buffer, size_t offset,               \
              int64_t value, int64_t timeout)                                                      \
    {                                                                                              \
        if (!on_tape() || !tape_has_rules(RULES_WITH_SHARED_MEMORY))                               \
            return real_##name(isolate, buffer, offset, value, timeout);                           \
        tape_yield();                                                                              \
        return end_wasm_wait(                                                                      \
            isolate,                                                                               \
            replaying ? 0 : OUTSIDE(real_##name(isolate, buffer, offset, value, timeout)));        \
    }

static v8_object end_wasm_wait(struct isolate *isolate, v8_object result)
{
    enum { TERMINATED = -1 };
    tape_begin(EVENT_WAIT);
    int64_t outcome =
        tape_integer(result == v8_thrown(isolate) ? TERMINATED : (int32_t)(result >> SMI_SHIFT));
    tape_end();
    if (outcome != TERMINATED)
        return (v8_object)outcome << SMI_SHIFT;
    return replaying ? termination_throw(isolate) : result;
}

WAITS_IN_WASM(wasm_wait32)
WAITS_IN_WASM(wasm_wait64)
