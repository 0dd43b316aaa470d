// Stands in for the interpreter's handler of a bytecode, and calls `write_observer` before it. Of the
// registers that C may change, a handler needs only rax, the accumulator, and r9, the offset.

// The size of the dispatch table, and of one stub. writes.c has the same numbers.
#define STUB_COUNT 768
#define STUB_SIZE 16

    .text
    .globl write_stubs
    .hidden write_stubs

    .balign STUB_SIZE
write_stubs:
    .set entry, 0
    .rept STUB_COUNT
    mov $entry, %ebx
    jmp before_handler
    .balign STUB_SIZE
    .set entry, entry + 1
    .endr

before_handler:
    push %rbp
    mov %rsp, %rbp
    and $-16, %rsp
    push %rax
    push %r9
    call *write_observer(%rip)
    pop %r9
    pop %rax
    leave
    lea original_handlers(%rip), %rcx
    mov (%rcx,%rbx,8), %rcx
    jmp *%rcx

    .section .note.GNU-stack, "", @progbits
