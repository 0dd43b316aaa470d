// The kinds of event. These numbers, and the fields that each kind carries, are the tape's *rules*.
// A released number never changes its meaning, and any change to what is on the tape raises that
// runtime's rules number. An agent also replays the tapes of every lower number.
#pragma once

#include "recorder/syscalls/call_numbers.h"

#include <stdbool.h>
#include <stdint.h>

enum { NODE_RULES = 4, JVM_RULES = 3 };

// From these rules on, the recording has the marks of its tests.
enum { RULES_WITH_MARKS = 2 };

// From these rules on, a JVM's tape has the addresses of HotSpot's internals, and its stack
// overflows.
enum { RULES_WITH_JVM_INTERNALS = 2 };

// From these rules on, a JVM's tape follows Java agents, and has the files of its boot class path.
enum { RULES_WITH_JAVA_AGENTS = 3 };

// From these rules on, a JVM's tape has its files of options and the size of its heap, and the
// agent reads the options in its environment.
enum { RULES_WITH_ALL_OPTIONS = 3 };

// From these rules on, a JVM starts with the thread that serves tools such as jcmd.
enum { RULES_WITH_ATTACH_LISTENER = 3 };

// From these rules on, a tape has more of what native code does: children and threads from a
// trapped call, libc's inner clocks, and writes that show in a mapped file.
enum { RULES_WITH_NATIVE_CODE = 2 };

// From these rules on, a counted tape of Node orders the threads that share memory, and any tape
// has WebAssembly's waits.
enum { RULES_WITH_SHARED_MEMORY = 3 };

// From these rules on, a JVM's tape has the order of reflected methods, the references that the
// collector cleared, and all readings of JMX. Its classes are verified.
enum { RULES_WITH_METHOD_ORDER = 3, RULES_WITH_CLEARINGS = 3, RULES_WITH_JMX = 3 };
enum { RULES_WITH_VERIFICATION = 3 };
// From these rules on, a JVM's tape has any native library, and its native memory is placed.
enum { RULES_WITH_FOREIGN_LIBRARIES = 3 };

// From these rules on, a JVM's ticks are inside its methods, and in some of the JDK's too. Only
// some of their checks are events, and the program sees none of their frames.
enum { RULES_WITH_INLINE_TICKS = 3 };

// From these rules on, a class field in Node always replaces a property of its name.
enum { RULES_WITH_STEADY_FIELDS = 4 };

#define EVENT_KINDS(X)                                                                             \
    X(1, CLOCK, "a clock reading")                                                                 \
    X(2, DATE, "a reading of Date")                                                                \
    X(3, RANDOM, "random bytes")                                                                   \
    X(4, REJOIN, "a return from computing")                                                        \
    X(5, LOCK, "a lock")                                                                           \
    X(6, WAIT, "a wait for another thread")                                                        \
    X(7, WAKE, "a wake-up of an event loop")                                                       \
    X(8, THREAD_CREATE, "the creation of a thread")                                                \
    X(9, THREAD_START, "the start of a thread")                                                    \
    X(10, FORK, "the creation of a process")                                                       \
    X(11, LAST_WORDS, "a call that may end the process")                                           \
    X(12, LIBC, "a call of the C library")                                                         \
    X(13, SIGNALS, "libuv's signals")                                                              \
    X(14, WEAK_DEREF, "WeakRef.deref")                                                             \
    X(15, COLLECTED, "news from the collector")                                                    \
    X(16, FINALIZE, "a FinalizationRegistry callback")                                             \
    X(17, ENGINE_STATE, "a reading of the engine's state")                                         \
    X(18, CODE_CACHE, "the verdict on a code cache")                                               \
    X(19, ADDRESS, "the making of an object whose address matters")                                \
    X(20, ATOMICS, "an operation of Atomics")                                                      \
    X(21, ADDON, "a call into an addon")                                                           \
    X(22, STOP, "a request to stop JavaScript")                                                    \
    X(23, TERMINATED, "the stopping of JavaScript")                                                \
    X(24, RELEASED, "the collection of native objects")                                            \
    X(25, COLLECTION, "a timed collection")                                                        \
    X(26, LIBRARY, "the loading of a library")                                                     \
    X(27, INSPECTOR, "a message from the inspector")                                               \
    X(28, SWEPT, "the collection of an addon's Buffer")                                            \
    X(29, SETTINGS, "the settings of the recording")                                               \
    X(30, FORCED_THROW, "a throw or an interrupt at a counted block")                              \
    X(31, OVERFLOW, "a stack overflow")                                                            \
    X(32, OUT_OF_MEMORY, "a Worker running out of memory")                                         \
    X(33, NOTICE, "a late message from the inspector")                                             \
    X(34, STRETCH, "the time that passed before an event")                                         \
    X(35, ADDON_CLOCK, "an addon's clock reading")                                                 \
    X(36, TRAFFIC, "a message of a debugger's session")                                            \
    X(37, PORT, "the opening of a debugger's port")                                                \
    X(38, EXIT, "a call of process.exit")                                                          \
    X(39, VERSIONS, "the versions of the runtime's parts")                                         \
    X(40, TURN, "a chance for another thread")                                                     \
    X(41, PROPERTY, "a system property's name or value")                                           \
    X(42, SIGNAL, "a signal for Java code to handle")                                              \
    X(43, DEEP_CALL, "a call that overflows the stack")                                            \
    X(44, PREEMPTED, "the end of a thread's slice")                                                \
    X(45, RESUMED, "the start of a thread's slice")                                                \
    X(46, JAVA_AGENT, "the work of a Java agent")                                                  \
    X(47, SWITCH, "a switch of threads at a tick")                                                 \
    X(48, LIBC_WAIT, "a wait for a lock of the C library")                                         \
    X(49, JAVA_OVERFLOW, "a stack overflow")                                                       \
    X(50, MAPPED_CHANGE, "a change of a mapped file")                                              \
    X(51, EARLY_RELEASE, "the collection of native objects between two polls")                     \
    X(52, EARLY_COLLECTED, "news from the collector between two polls")                            \
    X(53, HEAP_SIZE, "the size of the heap")                                                       \
    X(54, SERIALIZED, "the serializing of a value")                                                \
    X(55, TOOL_REQUEST, "a command from a tool such as jcmd")                                      \
    X(56, METHOD_ORDER, "a listing of methods or constructors")                                    \
    X(57, CLEARING, "the clearing of weak references")                                             \
    X(58, HOOK_LIST, "the list of methods that tell of tests")                                     \
    X(59, HOOK, "a call of a method that tells of tests")                                          \
    X(61, EXEC, "the start of another program in this process")                                    \
    X(62, MAPPED_WRITE, "a write that shows in a mapped file")                                     \
    X(63, REMAPPED, "the resizing of a mapped file")

enum event_kind {
#define X(number, name, description) EVENT_##name = (number),
    EVENT_KINDS(X)
#undef X
        EVENT_SYSTEM_CALL = 64, // plus the call's number
};

const char *event_kind_name(uint64_t kind);

static inline bool ends_wait(uint64_t kind)
{
    switch (kind) {
    case EVENT_WAIT:
    case EVENT_SYSTEM_CALL + SYS_epoll_pwait:
    case EVENT_SYSTEM_CALL + SYS_epoll_pwait2:
    case EVENT_SYSTEM_CALL + SYS_epoll_wait:
    case EVENT_SYSTEM_CALL + SYS_poll:
    case EVENT_SYSTEM_CALL + SYS_ppoll:
    case EVENT_SYSTEM_CALL + SYS_wait4:
    case EVENT_SYSTEM_CALL + SYS_nanosleep:
    case EVENT_SYSTEM_CALL + SYS_clock_nanosleep:
        return true;
    default:
        return false;
    }
}
