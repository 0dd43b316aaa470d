// The only system call instructions that Syscall User Dispatch lets through.
#include <sys/syscall.h>

    .text
    .globl untrapped_start, untrapped_end, kernel_call6, kernel_call_returned, kernel_return_from_signal
    .hidden untrapped_start, untrapped_end, kernel_call6, kernel_call_returned, kernel_return_from_signal

untrapped_start:
    .type kernel_call6, @function
kernel_call6:
    .cfi_startproc
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    mov %r8, %r10
    mov %r9, %r8
    mov 8(%rsp), %r9
    syscall
kernel_call_returned:
    ret
    .cfi_endproc
    .size kernel_call6, . - kernel_call6

    nop // unwinders look up the byte before a return address, and must not find kernel_call6

// Unwinders know a signal frame by exactly these two instructions.
kernel_return_from_signal:
    movq $SYS_rt_sigreturn, %rax
    syscall
    ud2
untrapped_end:

    .section .note.GNU-stack, "", @progbits
