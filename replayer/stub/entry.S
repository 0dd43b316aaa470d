    .text
    .globl _start
_start:
    mov %rsp, %rdi
    call stub_main
    xor %edx, %edx // no function for the loader to register with atexit
    jmp *%rax

    .section .note.GNU-stack, "", @progbits
