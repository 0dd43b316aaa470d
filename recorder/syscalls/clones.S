// The parts of clones.c that run on the program's own registers. A system call may change rcx and r11.
#include "recorder/syscalls/clones.h"

#include <sys/syscall.h>

    .text
    .globl clone_in_place, clone_came_back, clone_enter
    .hidden clone_in_place, clone_came_back, clone_enter

// Makes the call outside. The child goes on with the program, and the parent traps.
clone_in_place:
    syscall
    mov clone_launch@gottpoff(%rip), %r11
    mov %rax, %rcx
    jrcxz 1f
    mov %rax, %fs:LAUNCH_RESULT(%r11)
    mov self@gottpoff(%rip), %rcx
    movb $1, %fs:(%rcx) // the selector, which now blocks
    mov $SYS_getpid, %eax
    syscall
clone_came_back:
    ud2
1:  jmp *%fs:LAUNCH_CONTINUATION(%r11)

// Goes on as the child of a clone, from the gregset_t at rdi.
clone_enter:
    mov %rdi, %rax
    mov 0(%rax), %r8
    mov 8(%rax), %r9
    mov 16(%rax), %r10
    mov 32(%rax), %r12
    mov 40(%rax), %r13
    mov 48(%rax), %r14
    mov 56(%rax), %r15
    mov 64(%rax), %rdi
    mov 72(%rax), %rsi
    mov 80(%rax), %rbp
    mov 88(%rax), %rbx
    mov 96(%rax), %rdx
    mov 128(%rax), %rcx
    mov 120(%rax), %rsp
    xor %eax, %eax
    jmp *%rcx

    .section .note.GNU-stack, "", @progbits
