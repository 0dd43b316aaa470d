// C mirrors of V8's debugger, its inspector and a few other internal classes, in every release that
// reprise supports.
//
// Paths are in V8's source tree. Where a name ends in _WORDS, it is more than the class needs.
#pragma once

#include "recorder/node/versions/v8_api.h"

// A std::vector of handles, and one of bytes, in libstdc++'s bits/stl_vector.h.
struct handle_vector {
    v8_handle *begin, *end, *limit;
};

struct byte_vector {
    char *begin, *end, *limit;
};

// The offsets in Isolate of its StackGuard, and of that guard's real_jslimit_, in
// src/execution/isolate-data.h and stack-guard.h.
enum { ISOLATE_STACK_GUARD = 8, ISOLATE_STACK_LIMIT = 16 };

// FutexEmulation::WaitMode, in src/execution/futex-emulation.h.
enum { WAIT_SYNCHRONOUSLY, WAIT_ASYNCHRONOUSLY };

// AlignedCachedData, in src/snapshot/code-serializer.h.
struct aligned_cached_data {
    bool owns_data : 1;
    bool rejected : 1;
    const void *data;
    int size;
};

// The vtable of HeapObjectAllocationTracker, in src/heap/heap.h.
struct tracker_methods {
    void (*allocated)(void *tracker, uintptr_t address, int size);
    void (*moved)(void *tracker, uintptr_t from, uintptr_t to, int size);
    void (*resized)(void);
};

// The interpreter's dispatch table, in src/interpreter/interpreter.h, has a row of handlers for
// each width of operands.
enum { DISPATCH_ROWS = 3, DISPATCH_COLUMNS = 256 };

// Names of bytecodes, in src/interpreter/bytecodes.h. Those that can write to the heap, or call
// native code that does, start with one of these, unless they only store to a register.
#define WRITING_BYTECODES "Sta", "Set", "Define", "Delete", "Call", "Construct"
#define REGISTER_BYTECODE "Star"
#define LAST_BYTECODE "Illegal"

// The bytecodes that count a block, and that leave a function.
#define COUNTING_BYTECODE "IncBlockCounter"
#define RETURN_BYTECODE "Return"

// BytecodeNode and its BytecodeSourceInfo, in src/interpreter/bytecode-node.h and
// bytecode-source-info.h. Older releases end before `is_breakable`.
struct bytecode_node {
    uint8_t bytecode;
    uint32_t operands[5];
    int operand_count;
    uint8_t operand_size;
    struct {
        uint8_t type;
        int offset;
        bool is_breakable;
    } source;
};

enum { STATEMENT_POSITION = 2 };

// IsCompiledScope, in src/objects/shared-function-info.h.
enum { COMPILED_SCOPE_WORDS = 4 };

// SharedFunctionInfo::ScriptIterator, in src/objects/shared-function-info.h, and Script::Iterator,
// in src/objects/script.h.
enum { SCRIPT_ITERATOR_WORDS = 8 };

// CoverageMode and DebugAsyncActionType, in src/debug/interface-types.h.
enum { COVERAGE_BEST_EFFORT = 0, COVERAGE_BLOCK_COUNT = 3 };
enum { ASYNC_AWAIT, ASYNC_THEN, ASYNC_CATCH, ASYNC_FINALLY, ASYNC_WILL_RUN, ASYNC_HAS_RUN };

// AsyncEventDelegate, in src/debug/debug-interface.h.
struct async_delegate {
    const struct async_delegate_methods {
        void *destructors[2];
        void (*on_event)(struct async_delegate *delegate, int action, int id, bool hidden);
    } * methods;
};

// The ids of promises' tasks wrap round at this, by async_task_id in src/objects/js-promise.tq.
enum { PROMISE_IDS = 1 << 22 };

// ScopeIterator::ScopeType, in src/debug/debug-interface.h.
enum {
    GLOBAL_SCOPE = 0,
    LOCAL_SCOPE = 1,
    WITH_SCOPE = 2,
    CATCH_SCOPE = 4,
    BLOCK_SCOPE = 5,
    MODULE_SCOPE = 8,
};

// FrameInspector, in src/debug/debug-frames.h.
enum { FRAME_INSPECTOR_WORDS = 256 };

// DebugScopeIterator, and the word at which it holds its ScopeIterator, in
// src/debug/debug-scope-iterator.h.
enum { SCOPE_ITERATOR_WORDS = 256, INNER_SCOPE_ITERATOR = 1 };

// DebugBreakType, ExceptionBreakType and Debug::BreakPointKind, in src/debug/debug.h.
enum { BREAK_IN_SLOT = 3, BREAK_AT_RETURN = 5, BREAK_AT_SUSPEND = 6 };
enum { BREAK_ON_CAUGHT, BREAK_ON_UNCAUGHT };
enum { REGULAR_BREAKPOINT = 0 };

// BreakLocation, in the same file.
struct break_location {
    v8_handle code;
    int offset, type, position, generator_register, suspend_id;
};

// StringView and StringBuffer, in include/v8-inspector.h.
struct string_view {
    bool is_8_bit;
    size_t length;
    const void *characters;
};

struct string_buffer {
    const struct string_buffer_methods {
        void (*destructors[2])(void);
        struct string_view (*string)(struct string_buffer *);
    } * methods;
};

// The vtable of V8Inspector::Channel, in the same file. A unique_ptr is passed by its address, and
// the caller frees what is left in it.
struct channel_methods {
    void (*destructors[2])(void);
    void (*respond)(void *, int, struct string_buffer **);
    void (*notify)(void *, struct string_buffer **);
    void (*flush)(void);
};

// V8's inspector starts each Debugger.paused with this, in its generated protocol/Debugger.cpp.
#define PAUSED_MESSAGE_START "{\"method\":\"Debugger.paused\""

// ClientTrustLevel and SessionPauseState, in the same file.
enum { FULLY_TRUSTED = 1 };
enum { NOT_WAITING_FOR_DEBUGGER = 1 };

// protocol::Exported, in the include/inspector/Schema.h that V8's build generates.
struct exported {
    const struct {
        void (*serialize)(const struct exported *, struct byte_vector *);
        void (*destroy)(struct exported *), (*destroy_and_free)(struct exported *);
    } * methods;
};

// V8DebuggerAgentImpl has its session among this many first fields, in
// src/inspector/v8-debugger-agent-impl.h.
enum { AGENT_FIELDS_WITH_SESSION = 6 };
