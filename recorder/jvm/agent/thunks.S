// Thunk n calls thunk_targets[n] with the thread on the tape. It knows nothing of the function, so
// it passes on every register, and more of the stack than any of them takes. The most is nine
// words, for an fscanf in libnet.
#include "recorder/jvm/agent/thunks.h"

    .text
    .globl thunks
    .hidden thunks
    .balign THUNK_SIZE
thunks:
    .set number, 0
    .rept THUNK_COUNT
    mov $number, %r11d
    jmp call_inside
    .balign THUNK_SIZE
    .set number, number + 1
    .endr

call_inside:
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
    mov self@gottpoff(%rip), %r12
    mov %fs:SELF_OUTSIDE(%r12), %ebx
    cmpb $0, %fs:SELF_IN_PROGRAM(%r12)
    je 1f
    movl $0, %fs:SELF_OUTSIDE(%r12)
    movb $1, %fs:SELF_SELECTOR(%r12)
1:  .irp offset, 104, 96, 88, 80, 72, 64, 56, 48, 40, 32, 24, 16
    push \offset(%rbp)
    .endr
    lea thunk_targets(%rip), %r10
    call *(%r10, %r11, 8)
    mov %ebx, %fs:SELF_OUTSIDE(%r12)
    test %ebx, %ebx
    jz 2f
    movb $0, %fs:SELF_SELECTOR(%r12)
2:  mov -8(%rbp), %rbx
    mov -16(%rbp), %r12
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc

    .section .note.GNU-stack, "", @progbits
