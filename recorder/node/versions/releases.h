// What differs among the major releases of Node, with one row for each.
//
// This folder holds all that depends on a version of Node, V8 or libuv:
//
// - releases.h has what differs among the releases that reprise supports.
// - symbols.h has the functions and variables that the agents use, by their mangled names.
// - The other headers have layouts and names that are the same in all those releases, but that the
//   next one may change. Each entry says which file of Node, V8 or libuv defines it.
//
// resolve.c chooses a row, and the agents read it as `layout`. They test its fields, and never
// `major`. Only the assembly files in agent/ know more: the registers in which V8's builtins take
// their arguments.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Offsets are in bytes. Paths are in V8's source tree, which is deps/v8 in Node's.
struct node_layout {
    int major;

    // Offsets in Isolate, from src/execution/isolate.h, isolate-data.h and thread-local-top.h.
    uint32_t isolate_debug;     // debug_ moves in minor releases, so resolve.c reads it from code
    uint32_t isolate_undefined; // the root `undefined`, from src/roots/roots.h
    uint32_t isolate_exception; // the root `exception`
    uint32_t isolate_handler_stack;   // pending_handler_sp_, at which a throw is caught
    uint32_t isolate_pending_message; // pending_message_, the location of an exception in flight
    uint32_t isolate_handles;         // handle_scope_data_; 0 if HandleScope has functions to call

    uint32_t iterator_frame; // StackFrameIterator::frame_, in src/execution/frames.h

    // These are from the .tq files in src/objects.
    uint32_t function_shared;                        // shared_function_info, in js-function.tq
    uint32_t shared_parameter_count;                 // in shared-function-info.tq
    uint32_t cell_target, cell_token, cell_holdings; // WeakCell, in js-weak-refs.tq

    uint32_t shared_builtin, shared_script; // in shared-function-info.tq

    // BytecodeArray, in bytecode-array.tq.
    uint32_t bytecode_constants, bytecode_positions, bytecode_start;

    int32_t first_register_slot; // of an interpreter's frame, in src/execution/frame-constants.h

    uint32_t builtin_receiver_slot; // BuiltinArguments, in src/builtins/builtins-utils.h
    uint32_t heap_statistics_words; // the size of HeapStatistics, in include/v8-statistics.h
    uint32_t first_descriptor;      // in src/objects/descriptor-array.tq
    uint32_t typed_array_data;      // external_pointer, in src/objects/js-array-buffer.tq

    // Instance types, from the instance-types.h that Torque generates.
    uint16_t async_function_type, global_object_type, module_type, context_cell_type;
    uint16_t bound_function_type, array_iterator_type;

    uint32_t interrupt_margin; // by how many blocks V8 may serve an interrupt late; it is measured
    bool has_maglev;           // V8 knows Maglev's flags

    // A source position may be one at which V8 cannot pause.
    bool has_unbreakable_positions;

    // Each of these says which signature a function of symbols.h has.
    bool objects_have_methods; // same_value takes the address of its first object
    bool globalizes_values;    // create_global takes an object, not a handle
    bool notify_returns_int;   // atomics_notify returns an int, not a Smi
    bool calls_take_vectors;   // call_function and construct take the arguments before their count
    bool registry_has_methods; // forget_cell_token is not static

    // FunctionCallbackInfo, in include/v8-function-callback.h, holds its values and not pointers.
    bool callback_info_is_frame;
};

// The rows are in order, oldest first. `./dev matrix` tests each major that is named here.
// clang-format off
#define NODE_LAYOUTS \
    {.major = 20, .isolate_handler_stack = 0x150, .isolate_pending_message = 0x168, \
     .isolate_undefined = 0x210, .isolate_exception = 0x2f0, \
     .iterator_frame = 0x7a8, .function_shared = 0x18, .shared_parameter_count = 0x2a, \
     .cell_target = 16, .cell_token = 24, .cell_holdings = 32, .builtin_receiver_slot = 4, \
     .first_descriptor = 24, .typed_array_data = 64, .async_function_type = 2106, \
     .global_object_type = 279, .module_type = 238, \
     .shared_builtin = 8, .shared_script = 32, .bytecode_constants = 16, \
     .bytecode_positions = 32, .bytecode_start = 54, .first_register_slot = -6, \
     .bound_function_type = 2064, .array_iterator_type = 2114, \
     .heap_statistics_words = 14, .interrupt_margin = 4000, .objects_have_methods = true}, \
    {.major = 22, .isolate_handler_stack = 0x160, .isolate_pending_message = 0x190, \
     .isolate_undefined = 0x270, .isolate_exception = 0x350, \
     .iterator_frame = 0x838, .function_shared = 0x20, .shared_parameter_count = 0x2a, \
     .cell_target = 16, .cell_token = 24, .cell_holdings = 32, .builtin_receiver_slot = 4, \
     .first_descriptor = 24, .typed_array_data = 64, .async_function_type = 2108, \
     .global_object_type = 292, .module_type = 243, \
     .shared_builtin = 8, .shared_script = 32, .bytecode_constants = 40, \
     .bytecode_positions = 24, .bytecode_start = 64, .first_register_slot = -7, \
     .bound_function_type = 2064, .array_iterator_type = 2116, \
     .heap_statistics_words = 14, .interrupt_margin = 4000, .has_maglev = true, \
     .globalizes_values = true, .notify_returns_int = true}, \
    {.major = 24, .isolate_handler_stack = 0x190, .isolate_pending_message = 0x1c0, \
     .isolate_undefined = 0x2a0, .isolate_exception = 0x380, \
     .iterator_frame = 0x60, .function_shared = 0x20, .shared_parameter_count = 0x32, \
     .cell_target = 16, .cell_token = 24, .cell_holdings = 32, .builtin_receiver_slot = 4, \
     .first_descriptor = 24, .typed_array_data = 72, .async_function_type = 2110, \
     .global_object_type = 300, .module_type = 254, \
     .shared_builtin = 16, .shared_script = 40, .bytecode_constants = 40, \
     .bytecode_positions = 24, .bytecode_start = 64, .first_register_slot = -7, \
     .bound_function_type = 2063, .array_iterator_type = 2120, \
     .heap_statistics_words = 14, .interrupt_margin = 140000, .has_maglev = true, \
     .globalizes_values = true, .notify_returns_int = true, .calls_take_vectors = true, \
     .registry_has_methods = true}, \
    {.major = 26, .isolate_handler_stack = 0x198, .isolate_pending_message = 0x1c8, \
     .isolate_undefined = 0x2b0, .isolate_exception = 0x3b8, .isolate_handles = 0x230, \
     .iterator_frame = 0x60, .function_shared = 0x20, .shared_parameter_count = 0x32, \
     .cell_target = 24, .cell_token = 32, .cell_holdings = 16, .builtin_receiver_slot = 3, \
     .first_descriptor = 32, .typed_array_data = 72, .async_function_type = 2112, \
     .global_object_type = 307, .module_type = 256, .context_cell_type = 265, \
     .shared_builtin = 16, .shared_script = 40, .bytecode_constants = 40, \
     .bytecode_positions = 24, .bytecode_start = 64, .first_register_slot = -7, \
     .bound_function_type = 2064, .array_iterator_type = 2122, \
     .has_unbreakable_positions = true, \
     .heap_statistics_words = 15, .interrupt_margin = 140000, .has_maglev = true, \
     .globalizes_values = true, .notify_returns_int = true, .calls_take_vectors = true, \
     .registry_has_methods = true, .callback_info_is_frame = true},
// clang-format on
