// Decides where a class's methods tick (see ticks.c). A replay must decide alike, so a change here
// is a change of the tape's rules.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tick_plan {
    const char *ticks_class; // whose tick() they call
    const char *methods;     // the names of those that tick, each between spaces; or NULL for all

    // Sparse ticks are enough for no method to run long without one. Dense ticks also come between
    // any two accesses to what another thread can see.
    bool is_dense;
};

// Gives a copy of the class with its ticks, and updates `*size`. The caller frees the copy. Gives
// NULL if the class needs no tick, or is malformed.
uint8_t *tick_sites_add(const uint8_t *bytes, size_t *size, const struct tick_plan *plan);

// Does the same for a tape under earlier rules.
uint8_t *detours_add(const uint8_t *bytes, size_t *size, const char *ticks_class);
