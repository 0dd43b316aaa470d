#include "replayer/node/agent/identity.h"

#include "recorder/node/agent/heap.h"
#include "recorder/syscalls/map.h"
#include "replayer/node/agent/debugger.h"

#include <stdlib.h>

// Names are kept in a shadow of the heap, which has one word for each of the heap's.
enum { SHADOW_BYTES = 256 << 10 };

// V8's builtins allocate a few small objects at once.
enum { MOST_FOLDED_WORDS = 256 };

// A new object's name is its index among all words allocated, then a few bits of its block's number
// as a check, and then a 0 bit. A tagged address ends in a 1 bit, so the two never clash.
enum { CHECK_BITS = 16, CHECK_MASK = (1 << CHECK_BITS) - 2 };

NODE_FUNCTION(void, add_allocation_tracker, void *, void *);
NODE_FUNCTION(void, remove_allocation_tracker, void *, void *);

static THREAD_LOCAL void *heap;
static const struct tracker_methods *tracker; // NULL unless objects are being named
static struct map shadows;
static uint64_t words_allocated = 1;
static uint64_t sought[SOUGHT_OBJECTS];
static v8_object found[SOUGHT_OBJECTS];

NODE_HOOK(void, set_up_heap, void *new_heap, void *local_heap)
{
    heap = new_heap;
    real_set_up_heap(new_heap, local_heap);
}

static uint64_t *shadow_of(uintptr_t address)
{
    uint64_t *shadow = map_get(&shadows, address / SHADOW_BYTES);
    if (!shadow) {
        shadow = OUTSIDE(calloc(1, SHADOW_BYTES));
        if (!shadow)
            abort();
        map_put(&shadows, address / SHADOW_BYTES, shadow);
    }
    return shadow + address % SHADOW_BYTES / WORD;
}

uint64_t name_of(v8_object object)
{
    uint64_t name = tracker ? *shadow_of(object - HEAP_OBJECT_TAG) : 0;
    return name || !tracker ? name : object;
}

static void allocated(void *unused, uintptr_t address, int size)
{
    (void)unused;
    uint64_t words = (uint64_t)size / WORD, check = current_block() << 1 & CHECK_MASK;
    uint64_t *shadow = shadow_of(address);
    for (uint64_t i = 0; i < words && i < MOST_FOLDED_WORDS; i++)
        shadow[i] = (words_allocated + i) << CHECK_BITS | check;
    for (int i = 0; i < SOUGHT_OBJECTS; i++) {
        uint64_t offset = (sought[i] >> CHECK_BITS) - words_allocated;
        if (found[i] || offset >= words)
            continue;
        if ((sought[i] & CHECK_MASK) != check)
            refuse("two copies of the replay allocated differently, so that object was lost");
        found[i] = address + offset * WORD + HEAP_OBJECT_TAG;
    }
    words_allocated += words;
}

static void moved(void *unused, uintptr_t from, uintptr_t to, int size)
{
    (void)unused, (void)size;
    *shadow_of(to) = name_of(from + HEAP_OBJECT_TAG);
    for (int i = 0; i < SOUGHT_OBJECTS; i++)
        if (found[i] == from + HEAP_OBJECT_TAG)
            found[i] = to + HEAP_OBJECT_TAG;
}

static void resized(void)
{
}

// An object that the compilers keep in registers, or allocate along with another, has no name.
void identity_start(const uint64_t names[SOUGHT_OBJECTS])
{
    static const struct tracker_methods methods = {
        .allocated = allocated, .moved = moved, .resized = resized};
    for (int i = 0; i < SOUGHT_OBJECTS; i++) {
        sought[i] = names[i];
        found[i] = is_smi(names[i]) ? 0 : names[i];
    }
    v8_set_flags(FLAGS_PLAIN_ALLOCATION);
    if (layout.has_maglev)
        v8_set_flags(FLAGS_PLAIN_ALLOCATION_IN_MAGLEV);
    tracker = &methods;
    add_allocation_tracker(heap, &tracker);
}

bool identity_take(v8_handle globals[SOUGHT_OBJECTS])
{
    for (int i = 0; i < SOUGHT_OBJECTS; i++)
        if (sought[i] && !found[i])
            return false;
    for (int i = 0; i < SOUGHT_OBJECTS; i++)
        if (found[i])
            globals[i] = v8_global(debugged, &found[i]);
    return true;
}

void identity_stop(void)
{
    if (tracker)
        remove_allocation_tracker(heap, &tracker);
    tracker = NULL;
}
