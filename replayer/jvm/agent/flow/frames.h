// Shadows each thread's frames in the user's code. The *shadow* of a variable or of a slot of the
// operand stack is the operation that gave it its value, or 0.
#pragma once

#include "replayer/jvm/agent/expressions.h"
#include "replayer/jvm/agent/flow/code.h"
#include "replayer/jvm/agent/flow/interpreter.h"
#include "replayer/jvm/agent/flow/objects.h"

struct frame {
    struct code *code;
    const intptr_t *address; // which changes if a virtual thread moves
    uint32_t enter;
    uint32_t caller; // the FLOW_ENTER of the traced frame that has called it directly, or 0

    bool has_written; // its call's write of a member has been logged early
    bool is_mocked;   // so its call counts as one of untraced code

    uint32_t *shadows; // of the variables, and then of the stack
    int depth, capacity;

    // The instruction that is under way. Its operands stay on the stack until it has completed.
    struct instruction *at;
    uint64_t time;
    uint32_t call;     // its FLOW_CALL, or the one that it is under if it makes none
    uint32_t outcome;  // the FLOW_RETURN of a direct callee, or the FLOW_THROW that has come here
    uint64_t contents; // a hash of what was in the receiver of its call
};

struct task {
    int64_t tid;
    struct task *older;
    struct frame *frames;
    int count, capacity;
};

// What a breakpoint's callback works with.
struct step {
    JNIEnv *jni;
    struct task *task;
    struct frame *frame;
    struct interpreter_frame real;
};

struct task *frames_task_of(jthread thread);
struct task *frames_newest_task(void);
struct frame *frames_top(const struct task *task); // or NULL

// Logs the FLOW_ENTER of a frame that is at that instruction, and has no shadows yet.
struct frame *frames_push(const struct step *step, struct code *code, struct instruction *at,
                          uint64_t time);

// Gives the frame that is running, and drops those above it. Gives NULL if it has no shadow.
struct frame *frames_find(const struct step *step, const struct code *code);

// Forgets all frames of that method.
void frames_drop(const struct code *code);

// Logs the FLOW_THROW of the innermost frame's instruction, unless the frame has it already.
void frames_note_throw(JNIEnv *jni, struct task *task, jthrowable thrown);

// Does that in each frame that the throwable is sure to reach, and drops those that it leaves.
void frames_unwind(JNIEnv *jni, struct task *task, jthrowable thrown, jmethodID catcher);

// Logs an operation of the frame's instruction.
uint32_t frame_log(const struct frame *frame, struct flow_operation operation);

// The same for one that has the value of `source`, which is its first input.
uint32_t frame_log_same(const struct frame *frame, struct flow_operation operation,
                        uint32_t source);

void frame_log_operands(const struct frame *frame, int first); // as inputs, from that one on
void frame_push(struct frame *frame, uint32_t shadow, int slots);
uint32_t frame_operand(const struct frame *frame, int number); // of its instruction

static inline uint32_t *frame_stack(const struct frame *frame)
{
    return frame->shadows + frame->code->variable_slots;
}

// steps.c. The first is for an instruction that is about to run. The second is for the next
// breakpoint, which is at `reached`.
void steps_begin(const struct step *step);
void steps_advance(const struct step *step, struct instruction *reached, uint64_t time);
void steps_log_write(const struct step *step);

// Gives an operation the value that the instruction has just pushed.
struct flow_operation steps_with_result(const struct step *step, struct flow_operation operation);

// calls.c. The last two give the shadow of the result.
void calls_begin(const struct step *step);
void calls_enter(struct step *step, struct code *code, uint64_t time);
void calls_note_mock(const struct step *step);
void calls_return(const struct step *step);
uint32_t calls_complete(const struct step *step);
uint32_t calls_make_lambda(const struct step *step);

// tracing.c. The first says whether the flow ends before the frame's next instruction.
bool tracing_ends_before(const struct frame *frame, const struct instruction *next);
void tracing_enter_task(const struct task *task); // to which the next operations belong
uint64_t tracing_time_of(struct jvm_point point);

// expression.c logs the operations of an expression, and gives the last. It gives 0 after a FAULT.
// The frame may be NULL.
uint32_t expression_log(struct evaluation *evaluation, const struct frame *frame);
