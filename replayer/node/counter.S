// Stands in for Builtins_IncBlockCounter, which every tier of V8 calls at the start of each block.
// Its result is not used, and its callers keep nothing in registers.
    .text
    .globl count_one_block
    .hidden count_one_block
count_one_block:
    decq blocks_to_alarm(%rip)
    jz 1f
    xor %eax, %eax
    ret

1:  cmpb $0, alarm_is_exact(%rip)
    jne 2f
    push %rbp
    mov %rsp, %rbp
    and $-16, %rsp
    call on_rough_alarm
    xor %eax, %eax
    leave
    ret

    // As a call of a runtime function with no arguments, which makes the stack walkable. Only the
    // interpreter can take that, since optimised code could not be thrown away at this call.
2:  xor %eax, %eax
    lea on_exact_alarm(%rip), %rbx
    jmp *c_entry(%rip)

    .section .note.GNU-stack, "", @progbits
