// C mirrors of the enums and classes of V8's public API, in every release that reprise supports.
//
// Paths are in V8's include/, which Node installs as include/node/. Where a name ends in _WORDS and
// the agents only provide the memory, it is more than the class needs.
#pragma once

#include "recorder/node/versions/v8_objects.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/ucontext.h>

struct isolate;

// In the C++ ABI, a virtual destructor takes two entries of a vtable. The second also frees.
enum { DELETING_DESTRUCTOR = 1 };

// The root `the_hole` is this many words after `undefined`, in v8-internal.h.
enum { HOLE_AFTER_UNDEFINED = 1 };

// HandleScope, in v8-local-handle.h.
struct handle_scope {
    struct isolate *isolate;
    v8_handle next, limit;
};

// HandleScopeData, in v8-internal.h.
struct handle_scope_data {
    v8_handle next, limit;
    int level;
};

// FunctionCallbackInfo, in v8-function-callback.h.
struct callback_info;

// If `callback_info_is_frame`, it has its values at these words.
enum { INFO_FRAME_COUNT = 0, INFO_FRAME_RESULT = 6, INFO_FRAME_ARGUMENTS = 10 };

// Otherwise it has two pointers and a count, and the result is among the implicit arguments.
enum { INFO_IMPLICIT_ARGUMENTS, INFO_ARGUMENTS, INFO_COUNT };
enum { IMPLICIT_RESULT = 3 };

// Maybe<bool>, in v8-maybe.h.
struct maybe {
    bool has_value, value;
};

// NewStringType, String::WriteOptions and String::WriteFlags, in v8-primitive.h.
enum { STRING_INTERNALIZED = 1 };
enum { WRITE_WITHOUT_NUL = 2, WRITE_REPLACING_INVALID = 8 };
enum { WRITE_SIZED_REPLACING_INVALID = 2 };

// PropertyFilter and KeyConversionMode, in v8-object.h.
enum { ONLY_ENUMERABLE = 2, SKIP_STRINGS = 8, SKIP_SYMBOLS = 16 };
enum { KEYS_AS_STRINGS = 0 };

// ConstructorBehavior, in v8-template.h, and SideEffectType, in v8-object.h.
enum { NOT_A_CONSTRUCTOR = 0 };
enum { HAS_SIDE_EFFECTS = 0 };

// Promise::PromiseState, in v8-promise.h.
enum { PROMISE_PENDING, PROMISE_FULFILLED, PROMISE_REJECTED };

// PromiseHookType, in the same file.
enum { PROMISE_INIT = 0, PROMISE_RESOLVE = 1, PROMISE_BEFORE = 2, PROMISE_AFTER = 3 };

// Location, in v8-script.h. It counts from 0.
struct text_location {
    int line, column;
    bool is_empty;
};

// kDetailed and kExposeFramesAcrossSecurityOrigins of StackTraceOptions, in v8-debug.h.
enum { STACK_DETAILED = 0x7f, STACK_ACROSS_CONTEXTS = 0x100 };

// TryCatch, in v8-exception.h.
enum { TRY_CATCH_WORDS = 16 };

// DisallowJavascriptExecutionScope with its OnFailure, and AllowJavascriptExecutionScope, in
// v8-isolate.h.
enum { DISALLOW_SCOPE_WORDS = 16, THROW_ON_FAILURE = 1, ALLOW_SCOPE_WORDS = 4 };

// TimeZoneDetection, in v8-isolate.h.
enum { REDETECT_TIME_ZONE = 1 };

// HeapStatistics, and the exact sizes of HeapSpaceStatistics and HeapCodeStatistics, in
// v8-statistics.h. releases.h has the exact size of the first.
enum { HEAP_STATISTICS_WORDS = 32, USED_HEAP_WORD = 4 };
enum { SPACE_STATISTICS_WORDS = 5, CODE_STATISTICS_WORDS = 4 };

// The entry of Task::Run in its vtable, in v8-platform.h.
enum { TASK_RUN = 2 };

// SourceLocation, in v8-source-location.h. Newer releases pass one with each task.
enum { SOURCE_LOCATION_WORDS = 3 };

// WeakCallbackInfo, in v8-weak-callback-info.h.
struct weak_callback_info {
    struct isolate *isolate;
    void *parameter;
    void *second_pass;
    void *fields[2];
};

// ScriptCompiler::CachedData, in v8-script.h.
struct cached_data {
    void *data;
    int size;
    bool rejected;
    int owns_data;
};

// StartupData, in v8-snapshot.h.
struct startup_data {
    void *data;
    int size;
};

// OutputStream and its WriteResult, in v8-profiler.h.
struct output_stream {
    const struct output_stream_methods {
        void (*destructors[2])(void);
        void (*end)(struct output_stream *);
        int (*chunk_size)(struct output_stream *);
        int (*write)(struct output_stream *, const char *, int);
    } * methods;
};

enum { OUTPUT_CONTINUE, OUTPUT_ABORT };

// RegisterState, in v8-unwinder.h.
struct register_state {
    greg_t instruction, stack, frame;
    void *unused[2];
};
