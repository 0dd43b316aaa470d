// The entries of thunks. Each is jumped to with its `struct thunk` in r11, and passes on every
// register that may hold an argument or a result.
#include "recorder/jvm/agent/thunks.h"

.macro entry name
    .globl \name
    .hidden \name
\name:
.endm

// Calls r10 with a copy of the arguments on the stack, and with the thread as the thunk wants it.
.macro cross
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    push %rbx
    .cfi_offset %rbx, -24
    push %r12
    .cfi_offset %r12, -32
    push %r13
    .cfi_offset %r13, -40
    push %r14
    .cfi_offset %r14, -48

    mov THUNK_STACK_WORDS(%r11), %ebx
    test %ebx, %ebx
    jz 2f
1:  push 8(%rbp, %rbx, 8)
    push (%rbp, %rbx, 8)
    sub $2, %ebx
    jnz 1b

2:  mov self@gottpoff(%rip), %r12
    mov %fs:SELF_OUTSIDE(%r12), %ebx
    mov %fs:SELF_URGENCY(%r12), %r13
    cmpb $0, %fs:SELF_IN_PROGRAM(%r12)
    je 3f
    mov THUNK_URGENCY(%r11), %r14
    add %r14, %fs:SELF_URGENCY(%r12)
    mov THUNK_OUTSIDE(%r11), %r14d
    mov %r14d, %fs:SELF_OUTSIDE(%r12)
    xor $1, %r14d
    mov %r14b, %fs:SELF_SELECTOR(%r12)
3:  call *%r10

    cmpb $0, %fs:SELF_IN_PROGRAM(%r12)
    je 4f
    mov %r13, %fs:SELF_URGENCY(%r12)
    mov %ebx, %fs:SELF_OUTSIDE(%r12)
    test %ebx, %ebx
    setz %r14b
    mov %r14b, %fs:SELF_SELECTOR(%r12)
4:  mov -8(%rbp), %rbx
    mov -16(%rbp), %r12
    mov -24(%rbp), %r13
    mov -32(%rbp), %r14
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
.endm

.macro take_function register
    mov thunk_downcall_function@gottpoff(%rip), %r10
    mov \register, %fs:(%r10)
    mov THUNK_PARTNER(%r11), \register
    jmp *THUNK_TARGET(%r11)
.endm

    .text

// The JDK's core libraries call HotSpot from outside, and then there is nothing to do.
entry thunk_to_hotspot
    mov self@gottpoff(%rip), %r10
    cmpl $0, %fs:SELF_OUTSIDE(%r10)
    je thunk_to_libc
    jmp *THUNK_TARGET(%r11)

entry thunk_to_libc
    mov THUNK_TARGET(%r11), %r10
    cross

// Java code calls these two with its own convention. They leave no frame, so HotSpot can still
// walk the stack.
entry thunk_to_stub_with_first
    take_function %rsi

entry thunk_to_stub_with_second
    take_function %rdx

entry thunk_to_downcall_function
    mov thunk_downcall_function@gottpoff(%rip), %r10
    mov %fs:(%r10), %r10
    jmp 9f

// This is a second copy, because the agent's wrappers tell native code by its return address, and a
// downcall or a tail call leaves this one.
entry thunk_to_native
    mov THUNK_TARGET(%r11), %r10
9:  cross
entry thunk_to_native_end

    .section .note.GNU-stack, "", @progbits
