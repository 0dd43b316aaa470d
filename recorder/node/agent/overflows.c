#include "recorder/node/agent/overflows.h"

#include "recorder/node/agent/counter.h"
#include "recorder/node/agent/heap.h"
#include "recorder/node/agent/stack_limit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// The event loop calls JavaScript from a little higher up the stack than Node's start does.
enum { BASE_SLACK = 16 << 10 };

// A replay watches calls this far above those that could overflow, so as to know their callers.
enum { WATCHED_MARGIN = 16 << 10 };

// Native frames this large between two calls are a recursion of their own, as in JSON.stringify.
// They are the same in every run, but for their alignment.
enum { LEAST_NATIVE_BYTES = 16 << 10, NATIVE_SLACK = 32 };

// A shape's hash covers the source offsets of this many calls on top, and of each function's
// innermost call.
enum { PLACES_ON_TOP = 8, FUNCTIONS_TOLD_APART = 1024, ARGUMENTS_HASHED = 8 };

// The fields are in the same order as the event's.
struct shape {
    int64_t depth;        // in calls, inlined or not
    int64_t native_bytes; // the most between two calls, or 0 if they are few
    int64_t hash;         // of the functions, their offsets, and the last call's arguments
};

NODE_FUNCTION(void, summary_prepare, void *);
NODE_FUNCTION(int, summary_source, void *);

// In a replay: the next overflow, and the depths of some of the frames that are on the stack.
static THREAD_LOCAL struct {
    struct shape shape; // its depth is 0 if the next event is something else
    uintptr_t earliest; // no frame above this can be that deep
    struct known_frame {
        uintptr_t address;
        int64_t depth;
    } * known; // outermost first
    size_t count, capacity;
} awaited;

// V8 leaves out the calls of default constructors unless a debugger is attached.
static bool is_counted(v8_handle shared_info)
{
    return is_script_function(shared_info) &&
           kind_of_function(shared_info) != KIND_DEFAULT_CONSTRUCTOR;
}

struct measurement {
    struct shape shape;
    uintptr_t callee; // the frame of the call that was seen last
    bool begins_generator;
    bool seen[FUNCTIONS_TOLD_APART];
};

static int64_t mix(int64_t hash, int32_t value)
{
    return (int64_t)(((uint64_t)hash ^ (uint32_t)value) * UINT64_C(0x100000001b3));
}

static int source_offset_of(struct call_frame call)
{
    void *summary[SUMMARY_WORDS];
    summarize_call(summary, call);
    summary_prepare(summary);
    return summary_source(summary);
}

static bool measure_call(struct call_frame call, void *context)
{
    struct measurement *so_far = context;
    struct shape *shape = &so_far->shape;
    if (!is_counted(call.shared_info))
        return true;
    struct function_id id = id_of_function(call.shared_info);
    bool *seen = &so_far->seen[((uint32_t)id.start * 31 + (uint32_t)id.end) % FUNCTIONS_TOLD_APART];
    shape->hash = mix(mix(shape->hash, id.start), id.end);
    if (shape->depth < PLACES_ON_TOP || !*seen)
        shape->hash = mix(shape->hash, source_offset_of(call));
    // One statement may both make a generator and resume it, which it does through a builtin.
    if (shape->depth == 1 && so_far->begins_generator)
        shape->hash = mix(shape->hash, call.is_in_builtin);
    *seen = true;
    shape->depth++;
    int64_t between = (int64_t)((uintptr_t)stack_pointer(call) - so_far->callee);
    if (between >= LEAST_NATIVE_BYTES)
        shape->native_bytes = MAX(shape->native_bytes, between);
    so_far->callee = (uintptr_t)frame_pointer(call);
    return true;
}

// A compiler may box a number that another leaves as it is.
static int64_t mix_value(int64_t hash, v8_object value)
{
    if (is_string(value))
        return mix(hash, *(const int32_t *)field_of(value, STRING_LENGTH));
    if (!is_smi(value) && type_of(value) != HEAP_NUMBER_TYPE)
        return mix(hash, type_of(value));
    double number = smi_value(value);
    if (!is_smi(value))
        memcpy(&number, field_of(value, BOX_CONTENT), sizeof number);
    int32_t halves[2] = {0};
    if (!isnan(number))
        memcpy(halves, &number, sizeof halves);
    return mix(mix(hash, halves[0]), halves[1]);
}

// The arguments are hashed too, since the same calls may have fitted earlier in smaller frames, but
// seldom with the same arguments. A resumed generator's are left out, since its compiler may not
// have kept them.
static int64_t hash_of_top(v8_handle frame)
{
    struct function_id top = id_of_function(shared_info_in(frame));
    int64_t hash = mix(mix(0, top.start), top.end);
    if (kind_of_function(shared_info_in(frame)) == KIND_GENERATOR)
        return hash;
    for (size_t i = 1; i < frame[ARGUMENT_COUNT_SLOT] && i <= ARGUMENTS_HASHED; i++)
        hash = mix_value(hash, frame[RECEIVER_SLOT + i]);
    return hash;
}

// V8 cannot yet describe the frame on top, so that one is read directly.
static struct shape measure_stack(struct isolate *isolate, v8_handle frame)
{
    HANDLE_SCOPE(isolate);
    struct measurement whole = {.shape = {.depth = 1, .hash = hash_of_top(frame)},
                                .callee = (uintptr_t)frame,
                                .begins_generator =
                                    kind_of_function(shared_info_in(frame)) == KIND_GENERATOR};
    frames_walk(isolate, 1, measure_call, &whole);
    return whole.shape;
}

static v8_object overflow(struct isolate *isolate, struct shape shape)
{
    tape_begin(EVENT_DEEP_CALL);
    tape_integer(shape.depth);
    tape_integer(shape.native_bytes);
    tape_integer(shape.hash);
    tape_end();
    return stack_limit_throw_overflow(isolate);
}

void overflows_follow_tape(void)
{
    enum { DEEPEST = 1 << 24 };
    awaited.shape = (struct shape){0};
    if (!tape_next_is(EVENT_DEEP_CALL) || !stack_limit_base()) {
        stack_limit_follow_tape(0);
        return;
    }
    awaited.shape = (struct shape){.depth = tape_next_integer(0) % DEEPEST,
                                   .native_bytes = tape_next_integer(1) % INT32_MAX,
                                   .hash = tape_next_integer(2)};
    awaited.earliest =
        stack_limit_base() + BASE_SLACK -
        (uintptr_t)(awaited.shape.depth * SMALLEST_FRAME + awaited.shape.native_bytes);
    awaited.count = 0;
    stack_limit_follow_tape(awaited.earliest + WATCHED_MARGIN);
}

// Inlining is turned off, since only a call that is not inlined has a frame and a stack check of
// its own.
void overflows_start(void)
{
    if (!replaying)
        return;
    if (tape_look_ahead(EVENT_DEEP_CALL)) {
        outside_enter();
        v8_set_flags(FLAGS_NO_INLINING);
        outside_leave();
    }
    overflows_follow_tape();
}

// New frames are gathered behind the known ones, innermost first.
struct frame_scan {
    size_t kept, found;
    int64_t unwatched; // frames that may be replaced unseen, and so are only counted
};

// A known frame that is passed over has gone, and a builtin's has taken its place.
static bool scan_call(struct call_frame call, void *context)
{
    struct frame_scan *scan = context;
    uintptr_t address = (uintptr_t)frame_pointer(call);
    if (!is_counted(call.shared_info))
        return true;
    while (scan->kept && awaited.known[scan->kept - 1].address < address)
        scan->kept--;
    if (scan->kept && awaited.known[scan->kept - 1].address == address)
        return false;
    if (address >= awaited.earliest + WATCHED_MARGIN) {
        scan->unwatched++;
        return true;
    }
    size_t at = awaited.count + scan->found++;
    if (at == awaited.capacity) {
        awaited.capacity = 2 * at + 1;
        awaited.known = realloc(awaited.known, awaited.capacity * sizeof *awaited.known);
        if (!awaited.known)
            abort();
    }
    awaited.known[at].address = address;
    return true;
}

// It walks down only as far as the first frame whose depth is known.
static int64_t find_depth(struct isolate *isolate)
{
    HANDLE_SCOPE(isolate);
    struct frame_scan scan = {.kept = awaited.count};
    frames_walk(isolate, 0, scan_call, &scan);
    int64_t depth = scan.kept ? awaited.known[scan.kept - 1].depth : scan.unwatched;
    struct known_frame *fresh = awaited.known + awaited.count;
    for (size_t i = 0; i < scan.found / 2; i++) {
        struct known_frame inner = fresh[i];
        fresh[i] = fresh[scan.found - 1 - i];
        fresh[scan.found - 1 - i] = inner;
    }
    awaited.count = scan.kept;
    for (size_t i = 0; i < scan.found; i++)
        awaited.known[awaited.count++] =
            (struct known_frame){.address = fresh[i].address, .depth = ++depth};
    return depth;
}

static bool is_awaited_call(struct isolate *isolate, v8_handle frame)
{
    uintptr_t address = (uintptr_t)frame;
    while (awaited.count && awaited.known[awaited.count - 1].address <= address)
        awaited.count--;
    if (address > awaited.earliest)
        return false;
    if (awaited.count) {
        struct known_frame last = awaited.known[awaited.count - 1];
        if (last.depth + (int64_t)(last.address - address) / SMALLEST_FRAME < awaited.shape.depth)
            return false;
    }
    if (!is_counted(shared_info_in(frame)) || find_depth(isolate) != awaited.shape.depth)
        return false;
    struct shape shape = measure_stack(isolate, frame);
    return shape.hash == awaited.shape.hash &&
           shape.native_bytes + NATIVE_SLACK >= awaited.shape.native_bytes;
}

// Baseline code and Maglev's call the runtime through a frame that has a number for its context.
static v8_handle frame_that_checks(const v8_object *return_slot)
{
    v8_handle frame = (v8_handle)return_slot[-1];
    return frame[CONTEXT_SLOT] & HEAP_OBJECT_TAG ? frame : (v8_handle)*frame;
}

// A function is beginning. Gives what the runtime must return, or 0 to leave the check to V8.
static v8_object check_call(struct isolate *isolate, const v8_object *return_slot)
{
    if (!on_tape() || counted)
        return 0;
    v8_handle frame = frame_that_checks(return_slot);
    if (!replaying) {
        if ((uintptr_t)return_slot >= stack_limit_usual() || !is_counted(shared_info_in(frame)))
            return 0;
        stack_limit_renew();
        return overflow(isolate, OUTSIDE(measure_stack(isolate, frame)));
    }
    if (!awaited.shape.depth)
        return 0;
    if (OUTSIDE(is_awaited_call(isolate, frame)))
        return overflow(isolate, awaited.shape);
    return stack_limit_needs_v8((uintptr_t)return_slot) ? 0 : *v8_undefined(isolate);
}

// Loops and builtins call this too, but the interpreter's entry does so only as a function begins.
NODE_HOOK(v8_object, check_stack, int count, v8_object *arguments, struct isolate *isolate)
{
    struct span entry = node_spans[SYMBOL_interpreter_entry];
    const v8_object *return_slot = arguments - count;
    v8_object result =
        *return_slot - entry.start < entry.size ? check_call(isolate, return_slot) : 0;
    return result ?: real_check_stack(count, arguments, isolate);
}

// Compiled code calls this one, and only as a function begins.
NODE_HOOK(v8_object, check_stack_with_gap, int count, v8_object *arguments, struct isolate *isolate)
{
    return check_call(isolate, arguments - count)
               ?: real_check_stack_with_gap(count, arguments, isolate);
}
