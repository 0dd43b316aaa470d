// Sees a block before it is counted. The function is in rax, the block's number in rbx, the counter's
// place in r10, and its observer in rcx: a C function, or else NEW_FUNCTIONS or STATEMENTS.

#define NEW_FUNCTIONS 1
#define STATEMENTS 2
#define SEEN_FUNCTIONS 4096

// The bit of STATEMENT_SLOTS in coverage.c, as it stands in a Smi.
#define STATEMENT_BIT 61

    .text
    .globl observe_block
    .hidden observe_block

// The first pass runs this for every block, so a function that it has seen costs no call.
observe_block:
    cmp $NEW_FUNCTIONS, %rcx
    jne other_observer
    mov shared_info_offset(%rip), %rcx
    mov (%rax,%rcx), %rdi
    mov %edi, %edx
    shr $3, %edx
    and $(SEEN_FUNCTIONS - 1), %edx
    lea seen_functions(%rip), %rcx
    cmp %rdi, (%rcx,%rdx,8)
    je count_on
    mov %rdi, (%rcx,%rdx,8)
    mov %rsi, %r8
    mov %rax, %rsi
    mov %rbx, %rdx
    mov on_new_function(%rip), %rcx
    jmp 1f

other_observer:
    cmp $STATEMENTS, %rcx
    jne call_observer
    btr $STATEMENT_BIT, %rbx
    jnc count_on

    // A statement is no block, so the clock must not hear of it.
    mov %rbx, %rdi
    shr $32, %rdi
    mov hit_counts(%rip), %rcx // its first field, `by_site`
    mov (%rcx,%rdi,8), %rdx
    test %rdx, coverage_quick_mask(%rip)
    jz count_slowly
    incq (%rcx,%rdi,8)
    xor %eax, %eax
    ret
count_slowly:
    push %rbp
    mov %rsp, %rbp
    and $-16, %rsp
    call coverage_count
    xor %eax, %eax
    leave
    ret

call_observer:
    mov %rax, %rdi
    mov %rsi, %r8
    xor %esi, %esi
    test %rbx, %rbx
    sete %sil
1:  push %rbp
    mov %rsp, %rbp
    and $-16, %rsp
    push %rax
    push %r10
    push %r8 // the context, which an alarm needs; twice, to keep the alignment
    push %r8
    call *%rcx
    pop %rsi
    pop %rsi
    pop %r10
    pop %rax
    leave
    jmp count_on

    .section .note.GNU-stack, "", @progbits
