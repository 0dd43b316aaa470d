// What the files of this folder share. Together they write down a flow (replayer/flow/format.h).
//
// stubs.S takes the place of each of the interpreter's handlers, and calls steps.c before every
// instruction. A traced frame has an *activation*, which holds a *shadow* for each register and for
// the accumulator: the operation that gave it its value, or 0. An instruction *begins* when its
// operands can be read, and *finishes* at the frame's next step, when its result can.
//
// The collector could not walk the stack during a step. So nothing here may make V8 allocate, apart
// from zones.c and expressions.c. All of it runs outside.
#pragma once

#include "replayer/agent/flow_log.h"
#include "replayer/node/agent/debugger.h"
#include "replayer/node/agent/flow/builtins.h"
#include "replayer/node/agent/flow/bytecodes.h"
#include "replayer/node/agent/values.h"

struct flow_value {
    enum flow_type type;
    union flow_bits bits;
};

struct traced_function {
    struct traced_function *next; // with the same script and start
    struct function_id id;
    int script;
    uint32_t kind; // V8's, which tells apart the initialisers of one class
    bool is_users, is_runtimes;
    enum flow_source source; // it is one of Node's own clocks or generators, and is never traced

    uint32_t steps;   // since it was last taken up
    bool is_dropped;  // it is too hot to trace
    uint32_t drops;   // how often it was dropped or taken up, which makes suspended shadows stale
    uint32_t entries; // how often a frame of it was seen to start
    struct activation *dropped; // its only frame, if that was under way as it was dropped

    // These are set once it is decoded.
    struct instruction *instructions;
    uint32_t *index_at; // of the instruction at each offset
    uint32_t count, first_site;
    int32_t lowest_slot, highest_slot, parameter_count;
    bool uses_receiver, is_async;
    bool gathers;             // its arguments
    struct activation *spare; // a list of them, for its later calls
};

enum { MOST_OPERANDS = 24 };

// A member of an object, and the operations that gave the two.
struct member {
    uint32_t object, name;
    uint64_t key;
    uint32_t holder_input, key_input;
};

// What a frame's instruction is calling.
struct callout {
    uint32_t operation; // the FLOW_CALL, or 0
    uint32_t target;    // the function that gets the operands as its arguments, if that is known
    bool is_accessor, constructs;
    bool is_native;                // or one of Node's own
    bool has_more;                 // arguments than there are operands
    uint32_t culprit;              // the input that will make it throw a TypeError, or 0
    const struct builtin *builtin; // or NULL
    enum flow_source source;
    uint64_t task, event; // in which it began
    uint32_t receiver;
    uint32_t returned; // by the last traced function that it has called
    bool has_returned_directly;
    uint32_t constructed;
    uint32_t read;            // of a member, that a built-in method has made
    int64_t size;             // of its receiver before the call, or -1
    struct gathered *results; // of its callbacks, the last first
};

struct hit {
    uint64_t time;
    int32_t line;
};

struct activation {
    v8_handle base;
    struct activation *caller; // the next traced one
    struct traced_function *function;
    uint32_t drops; // the function's, as it last began to run
    uint32_t enter;
    bool is_in_call; // its caller's call is under way in the same task
    bool is_direct;  // its caller's call is of this very function

    struct instruction *at; // or NULL
    bool has_begun;
    struct hit position, statement; // the last of each
    uint32_t unplaced;              // the first operation since then that is on neither's line

    // These belong to the instruction under way.
    uint32_t operands[MOST_OPERANDS], operand_count;
    struct member member;
    struct callout call;

    bool is_catching;
    uint32_t caught, awaited;
    uint32_t *arguments, argument_count; // only if the function gathers them

    uint32_t accumulator;
    uint32_t shadows[]; // from the lowest slot
};

static inline uint32_t *shadow_at(struct activation *frame, int32_t slot)
{
    return &frame->shadows[slot - frame->function->lowest_slot];
}

static inline v8_object native_context_of(const struct activation *frame)
{
    return *field_of(map_of(frame->base[CONTEXT_SLOT]), MAP_CONSTRUCTOR);
}

static inline uint32_t site_of(const struct activation *frame, const struct instruction *at)
{
    return frame->function->first_site + (uint32_t)(at - frame->function->instructions);
}

static inline struct flow_value value_in(uint32_t operation)
{
    const struct flow_operation *found = flow_log_at(operation);
    return (struct flow_value){.type = operation ? found->type : FLOW_NO_VALUE,
                               .bits = found->value};
}

static inline bool has_value(uint32_t operation, struct flow_value value)
{
    struct flow_value own = value_in(operation);
    return own.type != FLOW_NO_VALUE && own.type == value.type && own.bits.bits == value.bits.bits;
}

// Gives the id of the object that is the operation's value, or 0.
static inline uint32_t object_in(uint32_t operation)
{
    struct flow_value value = value_in(operation);
    return value.type == FLOW_OBJECT ? (uint32_t)value.bits.object : 0;
}

static inline struct flow_value integer_value(int64_t integer)
{
    return (struct flow_value){.type = FLOW_INTEGER, .bits.integer = integer};
}

// operations.c: logs operations at a frame's instruction.

void *flow_allocate(size_t size); // It is zeroed, and never freed.

// The caller adds any inputs. The second logs one with the value of `same`, and that input.
uint32_t log_operation(struct activation *frame, struct flow_operation operation,
                       struct flow_value value);
uint32_t log_same(struct activation *frame, struct flow_operation operation, uint32_t same);
uint32_t log_plain(struct activation *frame, enum flow_kind kind, struct flow_value value);
void log_operands(const struct activation *frame);
uint32_t log_read(struct activation *frame, struct member member, struct flow_value value);
uint32_t log_write(struct activation *frame, struct member member, uint32_t same);
uint32_t log_unexplained_write(struct activation *frame, struct member member,
                               struct flow_value value);

// Gives the frame's new position to the operations before it that had none on their line.
void log_position(struct activation *frame);

// These give a shadow, which is a new FLOW_UNSEEN if there was none.
uint32_t register_input(struct activation *frame, int32_t slot);
uint32_t accumulator_input(struct activation *frame, v8_object accumulator);

// Finds out which task is running, for the next operations.
uint64_t stretches_note_task(void);
void stretches_note_gap(bool is_open);

// texts.c

// The names that the tracing uses by itself, as texts.
struct common_texts {
    uint32_t length, size, value, last_index, receiver;
};

// Some of those, and others, as V8's strings.
struct common_keys {
    v8_handle length, value, last_index, constructor, message;
};

extern struct common_keys common_keys;
extern struct common_texts common_texts;

bool texts_prepare(void);
void texts_forget_addresses(void);
uint32_t text_of_string(v8_object string); // or 0 if that would take too long or too much room
uint32_t text_of_function(v8_object shared_info);

// objects.c: describes values, and gives objects ids that survive collections.

struct traced_object {
    v8_handle handle; // weak
    v8_object address;
    uint32_t name;   // as a member's key: for a symbol, and for a module's cell
    uint32_t origin; // what settled a promise, made an iterator, or an async generator last yielded
    uint32_t parent; // the promise that a promise was chained to
    struct activation *suspended; // in a generator
    struct gathered *gathered;    // the arguments that were bound, or the promises of all()
};

// A list of operations, or of ids.
struct gathered {
    struct gathered *next;
    uint32_t item;
};

void objects_prepare(void);
void objects_note_collection(void);
struct flow_value describe_value(v8_object value);
struct flow_value describe_found(struct value value);
uint32_t object_id(v8_object object);
uint32_t object_id_if_known(v8_object object);
struct traced_object *traced_object(uint32_t id);
v8_object heap_object_in(uint32_t operation); // or 0, which is a Smi
struct value own_value(v8_object object, v8_object name);
struct value own_element(v8_object object, uint32_t index);
int64_t length_of_list(v8_object object); // of an array or `arguments`; or else -1

// functions.c

bool functions_prepare(void);
void functions_forget_addresses(void);
struct traced_function *function_of(v8_object closure);
void function_decode(struct traced_function *function, v8_object closure);
void functions_take_up(void); // those that were dropped

// scopes.c: variables that functions share.

bool scopes_prepare(void);
struct member scopes_slot(v8_object context, int32_t slot);
struct member scopes_cell(v8_object cell, v8_object context, int32_t index);
struct member scopes_member(struct activation *frame);
void scopes_note_made(struct activation *frame, v8_object context);

// Names each of the function's instructions that writes to one, as far as can be told beforehand.
void scopes_name_writes(struct traced_function *function, v8_object closure, v8_object constants);

// members.c: properties and elements.

struct member member_of(uint32_t holder, uint32_t key);
struct member member_named(uint32_t holder, uint32_t name);
struct member member_at(uint32_t holder, uint64_t index);
struct member member_keyed(uint32_t collection, uint32_t key); // of a Map or a Set
uint32_t name_of_key(struct flow_value key);                   // or 0 for an index
uint32_t members_read_element(struct activation *frame, uint32_t array, uint32_t index);
v8_object members_global(const struct activation *frame);

// Gives the id of the prototype that has the property, or 0 if the holder or none of them has.
uint32_t members_find_inherited(v8_object holder, v8_object name);
void members_begin(struct activation *frame, v8_object accumulator);
uint32_t members_finish(struct activation *frame, v8_object accumulator);

// activations.c

extern struct activation *innermost;

// Gives the activation of a frame that starts, is resumed, or is met halfway.
struct activation *activations_open(struct traced_function *function, v8_handle base,
                                    struct instruction *at);

// Says whether a dropped function's frame is to be traced from here on.
bool activations_is_cold(struct traced_function *function, v8_handle base,
                         const struct instruction *at);
void activations_return(struct activation *frame, v8_object accumulator);
void activations_suspend(struct activation *frame, v8_object accumulator);
void activations_catch(struct activation *frame, const struct instruction *handler);
void activations_drop(struct traced_function *function);

// What the last traced function has returned or thrown, if nothing has been logged since.
uint32_t activations_last_exit(void);
void activations_note_task(void);

// calls.c

void calls_begin(struct activation *frame);
uint32_t calls_finish(struct activation *frame, v8_object accumulator);
void calls_log(struct activation *frame, uint32_t callee, uint32_t name);
uint32_t calls_log_result(struct activation *frame, struct flow_value value, uint32_t changed);

// Logs the start of a frame and its parameters. `caller` may be NULL.
void calls_enter(struct activation *frame, struct activation *caller);

// effects.c: logs what V8's built-in functions do.

void effects_begin(struct activation *frame);
uint32_t effects_finish(struct activation *frame, v8_object result);

// Gives what a built-in method has passed as that argument of its callback, or 0.
uint32_t effects_argument(struct activation *caller, v8_handle base, int32_t index);

// iterators.c

void iterators_begin_next(struct activation *frame);
void iterators_finish_next(struct activation *frame, uint32_t result);

// copies.c: spreading, and gathering arguments.

void copies_begin(struct activation *frame);
uint32_t copies_finish(struct activation *frame, v8_object result);
uint32_t copies_gather(struct activation *frame, v8_object array);
uint32_t copies_wrap(struct activation *frame, v8_object result);

// Logs the copy of each property, or returns false if it cannot know them.
bool copies_log_properties(struct activation *frame, uint32_t target, uint32_t source);

void copies_log_definition(struct activation *frame, struct member member, uint32_t descriptor);
void copies_note_match(struct activation *frame);
void copies_log_match(struct activation *frame);

// promises.c

void promises_prepare(void);
void promises_note_call(struct activation *frame, struct traced_object *promise);
void promises_note_all(struct traced_object *promise, uint32_t list);
uint32_t promises_resume(struct activation *frame, v8_object value);
void promises_settle_own(struct activation *frame);

// Gives what has settled the promise whose callback is starting, if it has that value; or 0.
uint32_t promises_argument(struct flow_value value);

// steps.c

extern bool is_tracing;
bool steps_start(void);

// Brings the innermost frame up to the instruction at which V8's debugger has stopped it.
struct activation *steps_catch_up(v8_handle base, v8_object accumulator);

// Has the interpreter ask again about each function that was not traced.
void steps_reconsider(void);

// zones.c: chooses what is traced when, and ends the flow.

bool zones_want(struct traced_function *function);

// Says whether to look out for cold code in a function that is not wanted.
bool zones_watch(struct traced_function *function);
void zones_note_statement(const struct activation *frame);
void zones_note_exit(const struct activation *frame);

// expressions.c: logs what the expression reads, and gives the operation with its value.
uint32_t expressions_log(struct activation *frame, const char *expression);
