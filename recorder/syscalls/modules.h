// Finds and patches the *modules* of this process, which are the files that the dynamic loader has
// mapped.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The path under which this agent was loaded.
const char *agent_path(void);

// Removes that library from LD_PRELOAD, so that the program sees the environment that it was given.
void modules_hide_preload(const char *library);

bool modules_contain(const void *address);
bool modules_in_agent(const void *address);
bool modules_in_libc(const void *address);
bool modules_in_loader(const void *address);

// The first two note the code that is there from the start. Any other code was loaded late, by
// dlopen().
void modules_note_start_up(void);
void modules_note_own_code(const void *start, size_t size);
bool modules_loaded_late(const void *code);

// Makes one range of the agent count as loaded late, since it calls functions for such code.
void modules_note_late_code(const void *start, size_t size);

// The path and load bias of the module around an address: "" for the executable, or NULL for none.
const char *module_path(const void *address, uintptr_t *bias);

// The load bias of the module with this file name, or of the executable for "".
bool module_bias(const char *name, uintptr_t *bias);

// Gives libc's function of that name, or NULL if another preloaded library replaces it.
void *modules_libc_function(const char *name);

bool patch_code(void *address, const void *code, size_t size);

enum { FAR_JUMP_SIZE = 14 };
void patch_write_far_jump(uint8_t *code, const void *target);
