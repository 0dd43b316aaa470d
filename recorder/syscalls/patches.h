// Hooks a runtime's own functions in memory. A hooked function starts with a jump to an *island*,
// which is a few pages near its module. The island holds a far jump to the hook, and a copy of the
// instructions that were overwritten.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A hook overwrites this much with a jump.
enum { JUMP_SIZE = 5 };

// A site says where a symbol is. For a hooked symbol it also has code that repeats the first
// instructions and then jumps to the rest. That code is written as if it stood at the symbol
// itself. When it is copied elsewhere, the 32-bit displacements at `fixups` must be corrected by
// the distance.
struct patch_site {
    uint64_t offset; // from its module's load bias; 0 if this version has no such symbol
    uint32_t size;
    uint8_t module;
    uint8_t code_size, fixup_count;
    uint8_t fixups[5];
    uint8_t code[48];
};

// Gives a pointer through which the original function at `address` can be called once it is hooked,
// or NULL.
uint8_t *patch_copy_prologue(const uint8_t *address, const struct patch_site *site);

// The caller has made `address` writable.
bool patch_jump(uint8_t *address, const void *target);

// Makes the islands executable, after the last patch.
void patches_finish(void);
