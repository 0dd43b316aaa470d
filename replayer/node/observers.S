// Block observers, as counter.h describes them. The function is in rax, the block's number in rbx,
// and the counter's place in r10.

#define SEEN_FUNCTIONS 4096

    .text
    .globl find_new_function, call_block_function
    .hidden find_new_function, call_block_function

// The first pass runs this for every block, so a function that it has seen costs no call.
find_new_function:
    mov shared_info_offset(%rip), %rcx
    mov (%rax,%rcx), %rdi
    mov %edi, %edx
    shr $3, %edx
    and $(SEEN_FUNCTIONS - 1), %edx
    lea seen_functions(%rip), %rcx
    cmp %rdi, (%rcx,%rdx,8)
    je count_on
    mov %rdi, (%rcx,%rdx,8)
    lea note_function(%rip), %rcx
    jmp 1f

call_block_function:
    mov %rax, %rdi
    xor %esi, %esi
    test %rbx, %rbx
    sete %sil
    mov observing_function(%rip), %rcx
1:  push %rbp
    mov %rsp, %rbp
    and $-16, %rsp
    push %rax
    push %r10
    call *%rcx
    pop %r10
    pop %rax
    leave
    jmp count_on

    .section .note.GNU-stack, "", @progbits
