// Runs before Builtins_DefineNamedOwnIC in Node 20. There a megamorphic definition takes its handler
// from the table that assignments fill, and so may call an inherited setter. This sends it the way
// of a function that has no caches yet.
//
// The FeedbackVector is in rbx, or else undefined. rdi has twice the index of the slot, and r13
// points to V8's roots.

#define UNDEFINED_ROOT 0x190
#define FIRST_SLOT 0x37 // from the vector's tagged address
#define HEAP_OBJECT_BIT 1
#define WEAK_BIT 2

    .text
    .globl enter_define_field
    .hidden enter_define_field
enter_define_field:
    cmp UNDEFINED_ROOT(%r13), %rbx
    je 1f
    // Only a megamorphic slot has a strong reference and then a Smi.
    testb $WEAK_BIT, FIRST_SLOT(%rbx, %rdi, 4)
    jnz 1f
    testb $HEAP_OBJECT_BIT, FIRST_SLOT + 8(%rbx, %rdi, 4)
    jnz 1f
    cmpb $0, fields_always_replace(%rip)
    je 1f
    mov UNDEFINED_ROOT(%r13), %rbx
1:  jmp *original_define_field(%rip)

    .section .note.GNU-stack, "", @progbits
