// Replaces Builtins_IncBlockCounter, which every tier of V8 calls at the start of each block, with
// the function in rax and the block's number in rbx. Its result is not used, and its callers keep
// nothing in registers.

// The offsets of fields in struct counter.
#define OBSERVER 0
#define LEFT 8
#define STACK_FLOOR 16
#define OURS_ALONE 24

    .text
    .weak observe_block // only a replay has it, and observers
    .hidden observe_block
    .globl count_one_block, count_on, counting_end
    .hidden count_one_block, count_on, counting_end
count_one_block:
    mov counter@gottpoff(%rip), %r10
    mov %fs:OBSERVER(%r10), %rcx
    test %rcx, %rcx
    jnz observe_block
count_on:
    decq %fs:LEFT(%r10)
    jz due
check_stack:
    cmp %fs:STACK_FLOOR(%r10), %rsp
    jb deep
pass_on:
    cmpb $0, %fs:OURS_ALONE(%r10)
    je 1f
    xor %eax, %eax
    ret
1:  jmp *original_counter(%rip)
counting_end:

due:
    push %rbp
    mov %rsp, %rbp
    and $-16, %rsp
    push %rax
    push %r10
    push %rsi // the context; twice, to keep the alignment
    push %rsi
    call alarm_run_quietly
    test %al, %al
    pop %rsi
    pop %rsi
    pop %r10
    pop %rax
    leave
    jnz check_stack
    jmp ring

deep:
    test %rbx, %rbx // V8 too overflows only as a function begins
    jnz pass_on
ring:
    mov (%rsp), %rcx
    sub interpreter_span(%rip), %rcx
    cmp interpreter_span + 8(%rip), %rcx
    jb 2f
    push %rbp
    mov %rsp, %rbp
    and $-16, %rsp
    call alarm_in_compiled_code
    xor %eax, %eax
    leave
    ret

    // The interpreter enters as it does a runtime function with no arguments, which may walk the
    // stack and throw. Optimised code has no tables for either at this call.
2:  xor %eax, %eax
    lea alarm_in_interpreter(%rip), %rbx
    jmp *c_entry(%rip)

    .section .note.GNU-stack, "", @progbits
