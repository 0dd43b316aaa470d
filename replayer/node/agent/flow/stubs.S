// Stands in for each of the interpreter's handlers, and calls flow_step() before it. A handler has
// the accumulator in rax, the offset in r9, the bytecode in r12 and the dispatch table in r15.
//
// A function that is not traced gets another table in r15, with the original handlers. So it runs at
// full speed until it makes a call, after which V8 loads the real table again.

// The sizes of the dispatch table, of one stub and of `untraced_code`. steps.c has the same numbers.
#define STUB_COUNT 768
#define STUB_SIZE 16
#define UNTRACED_SLOTS 8192

    .text
    .globl flow_stubs
    .hidden flow_stubs

    .balign STUB_SIZE
flow_stubs:
    .set entry, 0
    .rept STUB_COUNT
    mov $entry, %ebx
    jmp before_handler
    .balign STUB_SIZE
    .set entry, entry + 1
    .endr

before_handler:
    mov %r12d, %edx
    shr $3, %edx
    and $(UNTRACED_SLOTS - 1), %edx
    lea untraced_code(%rip), %rcx
    lea bypass_table(%rip), %r15
    cmp %r12, (%rcx,%rdx,8)
    je 1f
    mov %rbp, %rdi
    push %rbp
    mov %rsp, %rbp
    and $-16, %rsp
    push %rax
    push %r9
    mov %rax, %rsi
    mov %r9, %rdx
    mov %r12, %rcx
    call flow_step
    mov %rax, %r15
    pop %r9
    pop %rax
    leave
1:  lea untouched_table(%rip), %rcx
    mov (%rcx,%rbx,8), %rcx
    jmp *%rcx

    .section .note.GNU-stack, "", @progbits
