    .text
    .globl fiber_switch, fiber_launch
    .hidden fiber_switch, fiber_launch

// void fiber_switch(void **save, void *stack_pointer, uintptr_t thread_pointer)
fiber_switch:
    push %rbp
    push %rbx
    push %r12
    push %r13
    push %r14
    push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    wrfsbase %rdx
    pop %r15
    pop %r14
    pop %r13
    pop %r12
    pop %rbx
    pop %rbp
    ret

// Goes on after the clone system call, as its child would.
fiber_launch:
    pop %rdi
    pop %rsi
    pop %rdx
    pop %r8
    pop %r9
    pop %r10
    xor %eax, %eax
    ret

    .section .note.GNU-stack, "", @progbits
