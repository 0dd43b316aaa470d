// What the agents need of HotSpot that it does not export. The launcher finds it, and it goes on
// the tape.
#pragma once

#include "recorder/syscalls/patches.h"

enum jvm_symbol {
    // The functions in which a Java thread waits for another, whatever it waits for.
    JVM_PARK_EVENT,
    JVM_PARK_EVENT_TIMED,
    JVM_PARK,
    JVM_WAITS,

    JVM_DISCOVERER = JVM_WAITS, // the virtual table through which collectors find weak references
    JVM_SIGNATURE_LOADER, // loads classes for C2, on a Java thread, whenever a method gets hot
    JVM_ALWAYS_CLEAR,     // points to the policy that spares no soft reference
    JVM_NEEDED_SYMBOLS,

    // In JDK 20 to 22 these wait for another thread's class on a lock of HotSpot's own.
    JVM_INITIALIZER = JVM_NEEDED_SYMBOLS,
    JVM_LINK_WAIT,
    JVM_SYMBOLS,
};

// internals.h uses these. If one of the first group is missing, it uses none of them.
enum jvm_internal {
    // These four throw the kinds of stack overflow that overflows.h has.
    JVM_THROW_AT_CALL,
    JVM_THROW_AT_ENTRY,
    JVM_THROW_AFTER_CALL,
    JVM_THROW_AT_RETURN,
    JVM_HAS_STACK_ROOM,
    JVM_FIND_HANDLER,
    JVM_LOAD_AT_TRAP,
    JVM_FIND_CALLER,
    JVM_IS_IGNORED_FRAME,
    JVM_FIND_CODE,
    JVM_LEAVE_NATIVE,
    JVM_BEGIN_HANDLES,
    JVM_END_HANDLES,
    JVM_REPORT_NO_MEMORY,
    JVM_REPORT_CRASH,
    JVM_NEEDED_INTERNALS,

    // Tapes have these from rules 3 on, and each may be missing by itself.
    JVM_READ_LAST_COLLECTION = JVM_NEEDED_INTERNALS,
    JVM_READ_OPTIONS,
    JVM_VERIFY_CLASS,
    JVM_VERIFY_METHOD,
    JVM_RESOLVE_CLASS,
    JVM_LOAD_CLASS,
    JVM_RESTORE_POOL,
    JVM_ADJUST_CALLS,
    JVM_ADD_READS,

    // In these a thread waits for another to finish with a class, as while it is in a transformer.
    JVM_AWAIT_LOADED_CLASS,
    JVM_AWAIT_PARALLEL_LOAD,
    JVM_AWAIT_DEFINED_CLASS,
    JVM_AWAIT_REDEFINITION,
    JVM_INTERNALS,
};

struct jvm_map {
    struct {
        uint64_t offset, size;
    } sites[JVM_SYMBOLS];
    struct patch_site internals[JVM_INTERNALS];
};

#define JVM_LIBRARY "libjvm.so"
#define JVM_IN_HOME "/lib/server/" JVM_LIBRARY

enum { OLDEST_JDK = 17, NEWEST_JDK = 25 };
