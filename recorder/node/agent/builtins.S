// The entry points of wrapped builtins. They call C as V8 calls its own C++ builtins: with the
// function in rbx, through the adaptor, which makes an exit frame. r10 is V8's scratch register.

.macro WRAPPED name
    .globl enter_\name
    .hidden enter_\name
enter_\name:
    mov calling_original@gottpoff(%rip), %r10
    cmpb $0, %fs:(%r10)
    jne 1f
    lea run_\name(%rip), %rbx
    jmp adapt
1:  movb $0, %fs:(%r10)
    jmp *original_\name(%rip)
.endm

    .text
// A caller pads the arguments, whose count is in eax, up to the parameters of the function in rdi.
// Newer adaptors leave it to us to count that padding, which has to be popped too.
adapt:
    mov function_shared_field(%rip), %r10
    mov (%rdi, %r10), %r10
    add parameter_count_field(%rip), %r10
    movzwl (%r10), %r10d
    cmp %r10d, %eax
    cmovl %r10d, %eax
    jmp *builtin_adaptor(%rip)

WRAPPED weak_ref_create
WRAPPED weak_ref_deref
WRAPPED registry_register
WRAPPED atomics_load
WRAPPED atomics_store
WRAPPED atomics_add
WRAPPED atomics_sub
WRAPPED atomics_and
WRAPPED atomics_or
WRAPPED atomics_xor
WRAPPED atomics_exchange
WRAPPED atomics_compare_exchange

    .section .note.GNU-stack, "", @progbits
