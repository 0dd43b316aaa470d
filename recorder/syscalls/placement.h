// Gives memory the same address in a recording and in its replays. Java code can see the addresses
// of native memory, and may print them, hash them or depend on their alignment.
//
// The kernel puts nothing of its own accord between 48 and 80 TB. That range is cut into *zones*,
// and each hands out its addresses in order, under the baton. So nothing goes on the tape.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Each use has its own zone, so that a difference in one does not move the others.
enum zone {
    ZONE_LIBRARIES,
    ZONE_MAPPINGS,
    ZONE_CALLBACKS,
    ZONE_JAVA_SMALL,
    ZONE_JAVA_LARGE,
    ZONE_NATIVE_SMALL,
    ZONE_NATIVE_LARGE,
    ZONES,
};

#define ZONES_START 0x300000000000ULL
#define ZONE_SIZE (1ULL << 42)

// A runtime sets this if it wants libraries and mapped files to be placed.
extern bool placement_is_wanted;

// Gives ZONES or more for an address that is in none.
static inline size_t placement_zone_of(const void *address)
{
    return ((uintptr_t)address - ZONES_START) / ZONE_SIZE;
}

// Gives a hint for mmap(). The address is free, unless the zone has been gone through once.
void *placement_next(enum zone zone, size_t size);

// Maps zeroed memory at the zone's next address, or gives NULL.
void *placement_map(enum zone zone, size_t size, int protection);
