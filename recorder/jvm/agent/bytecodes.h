// Reads a method's code, which may be malformed.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

uint32_t bytecode_number(const uint8_t *at, size_t size); // big-endian; 0 if `at` is NULL

// Of the one at `at`, in `size` bytes of code. Gives 0 if it is malformed.
size_t bytecode_size(const uint8_t *code, size_t at, size_t size);

bool bytecode_is_branch(uint8_t opcode);
long bytecode_branch_target(const uint8_t *code, size_t at);
int bytecode_slot_stored(const uint8_t *instruction); // or -1 if it writes to no variable

// `for (int i = 0; i < n; i++)`, with no call or loop in it. It must end, and `i` then says how
// long it took. It is also likely to be short: it is in another loop, or `n` is an array's length.
struct plain_loop {
    size_t test, branch; // that leaves it, and that goes back
    int slot;
};

// Whether the instruction at `head` begins one. `before` is the place of the last but one before
// it.
bool bytecode_is_plain_loop(const uint8_t *code, size_t size, size_t before, size_t head,
                            struct plain_loop *loop);
