// Turns on JVMTI's events of entry and exit only while the tracer needs them. HotSpot interprets
// all code while they are on, which would make a library's work take a hundred times as long.
//
// The events go off after many calls in which nothing was traced. A breakpoint then turns them on
// again at each way into or out of a traced method: its first bytecode, its returns, and any throw.
#include "recorder/jvm/agent/bytecodes.h"
#include "replayer/jvm/agent/debugger.h"

#include <classfile_constants.h>

// This many calls take about as long as it does to turn the events off and on.
enum { MOST_IDLE_CALLS = 5000 };

static bool are_on, stay_on;
static int idle_calls;

// A thread that has turned the events on may lose its turn before it gets the one that it needs.
static THREAD_LOCAL bool is_expecting;
static int expecting_threads;

static void turn(bool on)
{
    if (on == are_on)
        return;
    are_on = on;
    jvmtiEventMode mode = on ? JVMTI_ENABLE : JVMTI_DISABLE;
    JVMTI(SetEventNotificationMode, mode, JVMTI_EVENT_METHOD_ENTRY, NULL);
    JVMTI(SetEventNotificationMode, mode, JVMTI_EVENT_METHOD_EXIT, NULL);
}

// A jump back to the first bytecode has a breakpoint too, so that it is not taken for a call.
static bool needs_breakpoint(const uint8_t *code, size_t at, size_t size)
{
    if (!at || (code[at] >= JVM_OPC_ireturn && code[at] <= JVM_OPC_return))
        return true;
    return bytecode_is_branch(code[at]) ? !bytecode_branch_target(code, at)
                                        : bytecode_jumps_back(code, at, size);
}

// A native method has no bytecodes, and the compiler replaces some of the JDK's with its own code.
void call_events_watch(jmethodID method)
{
    jint size = 0;
    OWNED unsigned char *code = NULL;
    if (method_info_of(method)->is_boot || JVMTI(GetBytecodes, method, &size, &code)) {
        stay_on = true;
        turn(true);
        return;
    }
    EACH_INSTRUCTION (at, code, 0, (size_t)size)
        if (needs_breakpoint(code, at, at_size))
            hooks_set_breakpoint(method, (jlocation)at);
}

bool call_events_expect(void)
{
    bool were_on = are_on;
    expecting_threads += !is_expecting;
    is_expecting = true;
    turn(true);
    return were_on;
}

void call_events_note_entry(bool is_traced)
{
    expecting_threads -= is_expecting;
    is_expecting = false;
    idle_calls = is_traced ? 0 : idle_calls + (idle_calls < MOST_IDLE_CALLS);
    if (idle_calls == MOST_IDLE_CALLS && !expecting_threads && !stay_on) {
        idle_calls = 0;
        turn(false);
    }
}
