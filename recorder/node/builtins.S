// The entries of wrapped builtins. V8 calls its own C++ builtins just so: the function in rbx, then
// the adaptor, which makes an exit frame. r10 is V8's scratch register.

.macro WRAPPED name
    .globl enter_\name
    .hidden enter_\name
enter_\name:
    mov calling_original@gottpoff(%rip), %r10
    cmpb $0, %fs:(%r10)
    jne 1f
    lea run_\name(%rip), %rbx
    jmp *builtin_adaptor(%rip)
1:  movb $0, %fs:(%r10)
    jmp *original_\name(%rip)
.endm

    .text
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
