// What the tracing of values knows of V8's bytecode, and of the objects that only it looks into, in
// every release that reprise supports. Bytecodes and builtins are known by their names, which are
// in the tables of replayer/node/agent/flow/.
//
// Offsets are in bytes, and paths are in V8's source tree.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// OperandType, in src/interpreter/bytecode-operands.h. These count from kReg, whose own number
// differs. From kReg on all are signed, and so is the one before, an immediate.
enum {
    OPERAND_IMMEDIATE = -1,
    OPERAND_REGISTER,
    OPERAND_LIST, // its count is the next operand
    OPERAND_PAIR,
    OPERAND_OUT,
    OPERAND_OUT_LIST,
    OPERAND_OUT_PAIR,
    OPERAND_OUT_TRIPLE,
};

// ImplicitRegisterUse, in the same file.
enum { READS_ACCUMULATOR = 1, WRITES_ACCUMULATOR = 2 };

// The first two bytecodes are prefixes, which choose the dispatch table's second and third row.
enum { PREFIX_BYTECODES = 2 };

// Runtime::Function, in src/runtime/runtime.h. An intrinsic's name starts with '_'.
struct runtime_function {
    int id, kind;
    const char *name;
};

// SourcePositionTableIterator, in src/codegen/source-position-table.h.
struct source_positions {
    void *table[3];
    int index; // -1 after the last
    uint64_t : 0;
    uint64_t is_external : 1, offset_after : 30, : 33; // 1 more than the offset in the script
    int instruction;
    bool is_statement, is_breakable;
    int filters[4];
};

// ThreadLocalTop, in src/execution/thread-local-top.h, has pending_handler_fp_ this many words
// after pending_handler_sp_.
enum { HANDLER_FRAME_AFTER_STACK = -1 };

// These roots are so many words after `undefined`, in include/v8-internal.h.
enum { NULL_AFTER_UNDEFINED = 2, TRUE_AFTER_UNDEFINED = 3, FALSE_AFTER_UNDEFINED = 4 };

// InstanceType and StringRepresentationTag, in src/objects/instance-type.h.
enum { BIGINT_TYPE = 129, STRING_REPRESENTATION = 7, CONS_STRING = 1 };

// The rest are from src/objects. ConsString is in string.h.
enum { CONS_FIRST = 16 };

// Some items of a Context, in contexts.h. Only a native context has the last.
enum { CONTEXT_SCOPE_INFO = 0, CONTEXT_EXTENSION = 2, CONTEXT_GLOBAL_PROXY = 3 };

// In map.tq. The map of a context has its native context in place of a constructor.
enum { MAP_CONSTRUCTOR = 32 };

// JSFunction, in js-function.tq, has its context this far after its SharedFunctionInfo.
enum { CONTEXT_AFTER_SHARED = 8 };

// JSBoundFunction, in the same file.
enum { BOUND_TARGET = 24, BOUND_RECEIVER = 32, BOUND_ARGUMENTS = 40 };

// ScopeInfo, in scope-info.tq. From kScopeInfoMaxInlinedLocalNamesSize locals on, their names are
// in one NameToIndexHashTable, whose entries are a name and an index.
enum { SCOPE_INFO_FIRST_ITEM = 8, SCOPE_INFO_LOCAL_COUNT = 24, HASHED_LOCALS = 75 };
enum { FIRST_HASHED_LOCAL = 3, HASHED_LOCAL_WORDS = 2 };

// DebugInfo::script, in debug-objects.tq. In Node 20 a DebugInfo takes the script's place in its
// SharedFunctionInfo.
enum { DEBUG_INFO_SCRIPT = 24 };

// JSGeneratorObject and its ResumeMode, in js-generator.h. Any later mode throws too.
enum { GENERATOR_RESUME_MODE = 56, RESUME_BY_THROWING = 2 };

// JSArrayIterator, in js-array.tq, and IterationKind, in src/common/globals.h.
enum { ITERATOR_ARRAY = 24, ITERATOR_INDEX = 32, ITERATOR_KIND = 40 };
enum { ITERATES_KEYS, ITERATES_VALUES, ITERATES_ENTRIES };

// JSCollectionIterator, in js-collection-iterator.tq.
enum { COLLECTION_ITERATOR_TABLE = 24, COLLECTION_ITERATOR_INDEX = 32 };

// A bit of PropertyDetails, in property-details.h.
enum { IS_NOT_ENUMERABLE = 8 };
