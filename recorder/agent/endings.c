#include "recorder/agent/endings.h"

#include "recorder/agent/recording.h"
#include "recorder/syscalls/exports.h"
#include "recorder/syscalls/modules.h"
#include "recorder/syscalls/signals.h"

#include <unwind.h>

// The agent may not link the unwinder, so it uses the one that the runtime has loaded.
#pragma weak _Unwind_Backtrace
#pragma weak _Unwind_GetIPInfo

enum { FRAMES_UNWOUND = 256, UNWINDER_STACK = 16 << 10 };

static _Atomic bool is_noting_frames;

int endings_own_thread(void)
{
    return self.in_program || self.id ? self.id : ENGINE_THREAD;
}

static void add_frame(uintptr_t address)
{
    struct ending_notes *notes = &ring->endings;
    uintptr_t bias;
    const char *path = module_path((const void *)address, &bias);
    if (!path || path == agent_path() || notes->frame_count >= NATIVE_FRAMES_NOTED)
        return;
    struct native_frame *frame = &notes->frames[notes->frame_count];
    memset(frame, 0, sizeof *frame);
    frame->address = address - bias;
    frame->is_addon = modules_loaded_late((const void *)address);
    if (*path)
        memcpy(frame->path, path, strnlen(path, sizeof frame->path - 1));
    else
        kernel_call(SYS_readlink, "/proc/self/exe", frame->path, sizeof frame->path - 1);
    uintptr_t start;
    const char *name = frame->is_addon ? exports_function_around((void *)address, &start) : NULL;
    if (name) {
        memcpy(frame->exported, name, strnlen(name, sizeof frame->exported - 1));
        frame->exported_start = start - bias;
    }
    notes->frame_count++;
}

struct unwinding {
    uintptr_t interrupted; // the faulting instruction; earlier frames are the handler's
    bool has_passed_it;
    int steps;
};

// One is taken off a return address, since it may already lie in the next function.
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *context)
{
    struct unwinding *unwinding = context;
    int is_exact = 0;
    uintptr_t address = _Unwind_GetIPInfo(frame, &is_exact);
    if (unwinding->has_passed_it)
        add_frame(address - !is_exact);
    unwinding->has_passed_it |= is_exact && address == unwinding->interrupted;
    return ++unwinding->steps < FRAMES_UNWOUND ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// The program's own signal stack may be too small for the unwinder.
static bool has_stack_to_unwind(const ucontext_t *context)
{
    uintptr_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)context->uc_stack.ss_sp;
    return left >= context->uc_stack.ss_size || left >= UNWINDER_STACK;
}

// After a call through a bad pointer, unwinding starts from the caller.
static void unwind(void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (!modules_contain((const void *)registers[REG_RIP])) {
        registers[REG_RIP] = *(const greg_t *)registers[REG_RSP] - 1;
        registers[REG_RSP] += sizeof(greg_t);
    }
    if (!modules_contain((const void *)registers[REG_RIP]))
        return;
    add_frame((uintptr_t)registers[REG_RIP]);
    if (_Unwind_Backtrace && _Unwind_GetIPInfo && has_stack_to_unwind(context))
        _Unwind_Backtrace(visit_frame,
                          &(struct unwinding){.interrupted = (uintptr_t)registers[REG_RIP]});
}

void endings_note_frames(ucontext_t *context)
{
    if (atomic_exchange(&is_noting_frames, true))
        return;
    greg_t *registers = context->uc_mcontext.gregs;
    greg_t instruction = registers[REG_RIP], stack = registers[REG_RSP];
    ring->endings.faulting_thread = endings_own_thread();
    ring->endings.frame_count = 0;
    signals_guard(unwind, context);
    registers[REG_RIP] = instruction;
    registers[REG_RSP] = stack;
    is_noting_frames = false;
}
