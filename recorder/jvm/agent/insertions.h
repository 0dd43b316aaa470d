// Inserts instructions into a method, and moves its branches, handlers, lines, variables and stack
// maps to fit. What is inserted before an instruction becomes a part of it: it has the same line
// and handlers, and a jump to the instruction runs it too.
#pragma once

#include "recorder/jvm/agent/class_file.h"

enum { INSERTION_ROOM = 28 };

// The code must leave the stack and the variables as it finds them.
struct insertion {
    uint16_t before; // the offset of an instruction
    uint8_t size;

    // If this is not 0, the code has a branch there. Its operand is the old offset of a target
    // which already has a stack map.
    uint8_t branch;
    uint8_t code[INSERTION_ROOM];
};

// Acts as a `code_writer`. The insertions are in order, with at most one for each instruction, and
// need `more_stack`. Gives false if the method is malformed, or would be too long for its branches.
bool insertions_write(FILE *out, const struct method_code *method,
                      const struct insertion *insertions, size_t count, unsigned more_stack);
