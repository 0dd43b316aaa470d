// The C++ classes and JavaScript names inside Node that the agents rely on, in every release that
// reprise supports.
//
// Paths are in Node's source tree.
#pragma once

#include "recorder/node/versions/v8_internals.h"

// CallbackScope, in src/node.h. This is more room than it needs.
struct callback_scope {
    void *words[32];
};

// AsyncHooks::UidFields, in src/env.h. They index the doubles of async_id_fields.
enum { RUNNING_ID, TRIGGER_ID, LAST_ID, DEFAULT_TRIGGER_ID, ID_FIELDS };

// Environment, in the same file, has async_id_fields within this many words of its start.
enum { ENVIRONMENT_WORDS = 256 };

// The indexes of the first fields of AliasedBufferBase, in src/aliased_buffer.h.
enum { ALIASED_ISOLATE, ALIASED_COUNT, ALIASED_OFFSET, ALIASED_ARRAY };

// DestroyParam, in src/async_wrap.cc. While there is a destroy hook, as under node:test, every
// promise has one.
struct destroy_param {
    union {
        double async_id; // Node reads it only in its weak callback
        struct {
            uint32_t async_id, serial;
        } packed; // ours: until that callback, a recording keeps a serial here to save memory
    };
    void *environment;
    v8_handle handle;
};

// An object with a weak handle has that handle within OWNER_WORDS of its start. That holds for
// BaseObject (src/base_object.h), Reference (src/js_native_api_v8.h), and the ObjectWrap of addons.
enum { OWNER_WORDS = 32 };

// AsyncWrap has IsDoneInitializing among this many entries of its vtable, in src/async_wrap.h.
enum { ASYNC_WRAP_VTABLE_ENTRIES = 12 };

// MemoryUsage() fills this many doubles, in src/node_process_methods.cc.
enum { MEMORY_USAGE_WORDS = 5 };

// InspectorSession and InspectorSessionDelegate, in src/inspector_agent.h, have the same shape.
// Each takes the messages that go in one direction.
struct session_end {
    const struct session_end_methods {
        void (*destroy)(struct session_end *), (*destroy_and_free)(struct session_end *);
        void (*take)(struct session_end *, const struct string_view *);
    } * methods;
};

// CONTEXT_GROUP_ID, in src/inspector_agent.cc.
enum { NODE_CONTEXT_GROUP = 1 };

// The arguments of InspectorConsoleCall(), in src/inspector_js_api.cc. Node binds V8's method and
// its own before the program's arguments.
enum { CONSOLE_INSPECTOR_METHOD, CONSOLE_NODE_METHOD, CONSOLE_FIRST_ARGUMENT };

// The console's methods format their arguments with the functions of the first script. The others
// have Console, the write() of every stream, and fs.writeSync().
#define INSPECT_SCRIPT "node:internal/util/inspect"
#define CONSOLE_SCRIPT "node:internal/console/constructor"
#define WRITABLE_SCRIPT "node:internal/streams/writable"
#define FS_SCRIPT "node:fs"
#define FS_PROMISES_SCRIPT "node:internal/fs/promises"
#define HTTP_OUTGOING_SCRIPT "node:_http_outgoing"
#define HTTP_CLIENT_SCRIPT "node:_http_client"
#define DGRAM_SCRIPT "node:dgram"
#define ZLIB_SCRIPT "node:zlib"
#define FETCH_SCRIPT "node:internal/bootstrap/web/exposed-window-or-worker"
#define EARLY_FETCH_SCRIPT "node:internal/process/pre_execution" // has fetch() in Node 20

// ContextEmbedderIndex::kSandboxObject, in src/node_context_data.h: the object that was given to
// vm.createContext().
enum { CONTEXT_SANDBOX_FIELD = 33 };

// The main thread's process.stdout and process.stderr have this property, and a Worker's are of
// this class.
#define STDIO_PROPERTY "_isStdio"
#define WORKER_STDIO_CLASS "WritableWorkerStdio"

// lib/internal/per_context/domexception.js keeps the fields of each DOMException in this WeakMap.
#define DOM_EXCEPTION_MAP "internalsMap"

// A Worker's uncaught error goes to the first of these functions, and to the second if it is sent
// to the parent. The script "node:internal/x" is lib/internal/x.js.
#define WORKER_SCRIPT "node:internal/main/worker_thread"
#define WORKER_ON_UNCAUGHT "workerOnGlobalUncaughtException"
#define ERROR_SERDES_SCRIPT "node:internal/error_serdes"
#define ERROR_SERDES_SERIALIZE "serializeError"

// The methods of the class Test that agent/tests/node_test.c probes. That file also reads the
// properties of a Test, as each runner's file does for its runner.
#define NODE_TEST_SCRIPT "node:internal/test_runner/test"
#define NODE_TEST_CREATE "createSubtest"
#define NODE_TEST_RUN "run"
#define NODE_TEST_FAIL "fail"
#define NODE_TEST_FINISH "postRun"
#define NODE_TEST_DIAGNOSTIC "diagnostic"

// A Test has its number among its siblings in the first property, or before Node 22 in the second.
#define NODE_TEST_NUMBER "childNumber"
#define NODE_TEST_OLD_NUMBER "testNumber"
