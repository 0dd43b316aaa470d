// Reads a method's code, which may be malformed.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

uint32_t bytecode_number(const uint8_t *at, size_t size); // big-endian; 0 if `at` is NULL

// Gives the size of the instruction at `at`, or 0 if it is malformed or does not end within `size`.
size_t bytecode_size(const uint8_t *code, size_t at, size_t size);

// Visits the offset of each instruction from `from` on, and stops at one that is malformed.
#define EACH_INSTRUCTION(at, code, from, size)                                                     \
    for (size_t at = (from), at##_size; (at##_size = bytecode_size(code, at, size));               \
         (at) += at##_size)

bool bytecode_is_branch(uint8_t opcode);
long bytecode_branch_target(const uint8_t *code, size_t at);
int bytecode_slot_stored(const uint8_t *instruction); // or -1 if it writes to no variable

// A switch has a table of 4-byte words at the next multiple of 4. Some of those are its targets.
bool bytecode_is_switch(uint8_t opcode);
size_t bytecode_switch_table(size_t at);
bool bytecode_is_switch_target(uint8_t opcode, size_t word);

// Says whether the instruction at `at`, of that size, can jump to itself or to an earlier one.
bool bytecode_jumps_back(const uint8_t *code, size_t at, size_t size);

// Says whether the code from `from` to `to` only computes one value, without the variable in
// `slot`.
bool bytecode_only_reads(const uint8_t *code, size_t from, size_t to, int slot);

// A *plain loop* is `for (int i = 0; i < n; i++)`, with no call or other loop in it. It must end,
// and `i` then says how many turns it took. It is also likely to be short, because it is inside
// another loop or `n` is an array's length.
struct plain_loop {
    size_t test, branch; // the offsets of the branch that leaves it, and of the one that goes back
    int slot;
};

// Says whether a plain loop starts at `head`. `before` is the offset of the second instruction
// before that, which would push the first value of `i`.
bool bytecode_is_plain_loop(const uint8_t *code, size_t size, size_t before, size_t head,
                            struct plain_loop *loop);
