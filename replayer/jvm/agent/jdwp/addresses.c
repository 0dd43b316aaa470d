// An object has the same address in two forks of a process, until one of them collects garbage. The
// serial collector only ever adds to the top of a space or of a thread's own buffer, so those tops
// say whether an address held an object at the time of the fork.
#include "recorder/jvm/agent/internals.h"
#include "replayer/jvm/agent/jdwp/heap.h"

struct range {
    uintptr_t from, until;
};

enum { EDEN, SURVIVORS, TENURED, SPACES };

static struct {
    bool is_known;
    const volatile unsigned *collections; // HotSpot's own count
    unsigned collections_before;
    struct range used[SPACES];
    struct range *unused; // the rest of each thread's buffer, within those
    size_t unused_count;
} mark;

// A local reference points at the object's address.
uintptr_t address_of(JNIEnv *jni, jobject object)
{
    jobject local = JNI(NewLocalRef, object);
    uintptr_t address = local ? *(const uintptr_t *)local : 0;
    JNI(DeleteLocalRef, local);
    return address;
}

// Gives the address of a field, or 0 if it or `structure` is missing.
static uintptr_t field_in(uintptr_t structure, const char *type, const char *field)
{
    size_t offset;
    return structure && internals_find_field(type, field, &offset) ? structure + offset : 0;
}

static uintptr_t word_at(uintptr_t address)
{
    return address ? *(const uintptr_t *)address : 0;
}

static uintptr_t static_word(const char *type, const char *field)
{
    size_t address;
    return internals_find_field(type, field, &address) ? word_at(address) : 0;
}

// Older JDKs have some of these fields in a superclass.
static bool note_spaces(uintptr_t heap)
{
    const char *type =
        field_in(heap, "SerialHeap", "_young_gen") ? "SerialHeap" : "GenCollectedHeap";
    uintptr_t young = word_at(field_in(heap, type, "_young_gen"));
    uintptr_t old = word_at(field_in(heap, type, "_old_gen"));
    uintptr_t spaces[SPACES] = {
        [EDEN] = word_at(field_in(young, "DefNewGeneration", "_eden_space")),
        [SURVIVORS] = word_at(field_in(young, "DefNewGeneration", "_from_space")),
        [TENURED] = word_at(field_in(old, "TenuredGeneration", "_the_space")),
    };
    for (int i = 0; i < SPACES; i++) {
        mark.used[i].from = word_at(field_in(spaces[i], "ContiguousSpace", "_bottom")
                                        ?: field_in(spaces[i], "Space", "_bottom"));
        mark.used[i].until = word_at(field_in(spaces[i], "ContiguousSpace", "_top"));
        if (!mark.used[i].from || !mark.used[i].until)
            return false;
    }
    return true;
}

// HotSpot's own list also has the threads that JVMTI hides, such as the compiler's.
static bool note_buffers(void)
{
    uintptr_t list = static_word("ThreadsSMRSupport", "_java_thread_list");
    const unsigned *count = (const unsigned *)field_in(list, "ThreadsList", "_length");
    const uintptr_t *threads =
        (const uintptr_t *)word_at(field_in(list, "ThreadsList", "_threads"));
    size_t buffer, top, end;
    if (!count || !threads || !internals_find_field("Thread", "_tlab", &buffer) ||
        !internals_find_field("ThreadLocalAllocBuffer", "_top", &top) ||
        !internals_find_field("ThreadLocalAllocBuffer", "_end", &end))
        return false;
    for (mark.unused_count = 0; mark.unused_count < *count; mark.unused_count++) {
        uintptr_t own = threads[mark.unused_count] + buffer;
        MAKE_ROOM(mark.unused, mark.unused_count);
        mark.unused[mark.unused_count] =
            (struct range){.from = word_at(own + top), .until = word_at(own + end)};
    }
    return true;
}

void addresses_mark(void)
{
    uintptr_t heap = static_word("Universe", "_collectedHeap");
    mark.collections = (const unsigned *)field_in(heap, "CollectedHeap", "_total_collections");
    mark.is_known = mark.collections && note_spaces(heap) && note_buffers();
    if (mark.is_known)
        mark.collections_before = *mark.collections;
}

bool addresses_have_changed(void)
{
    return !mark.is_known || *mark.collections != mark.collections_before;
}

static bool is_in_any(const struct range *ranges, size_t count, uintptr_t address)
{
    for (size_t i = 0; i < count; i++)
        if (address >= ranges[i].from && address < ranges[i].until)
            return true;
    return false;
}

static bool was_used(uintptr_t address)
{
    return !addresses_have_changed() && is_in_any(mark.used, SPACES, address) &&
           !is_in_any(mark.unused, mark.unused_count, address);
}

uintptr_t addresses_at_mark(JNIEnv *jni, jobject object)
{
    uintptr_t address = address_of(jni, object);
    return was_used(address) ? address : 0;
}

jobject addresses_object_at(JNIEnv *jni, uintptr_t address)
{
    return was_used(address) ? JNI(NewLocalRef, (jobject)&address) : NULL;
}

// Gives the address's own slot, or else the free one in which it belongs.
static struct address_slot *slot_for(const struct address_map *map, uintptr_t address)
{
    size_t place = (address * 0x9e3779b97f4a7c15) >> 32;
    for (;; place++) {
        struct address_slot *slot = &map->slots[place & (map->capacity - 1)];
        if (!slot->address || slot->address == address)
            return slot;
    }
}

static void enlarge(struct address_map *map)
{
    enum { LEAST_SLOTS = 1024, GROWTH = 4 };
    struct address_map old = *map;
    map->capacity = old.capacity ? old.capacity * GROWTH : LEAST_SLOTS;
    map->slots = calloc(map->capacity, sizeof *map->slots);
    if (!map->slots)
        abort();
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].address)
            *slot_for(map, old.slots[i].address) = old.slots[i];
    free(old.slots);
}

size_t *address_map_at(struct address_map *map, uintptr_t address)
{
    if (map->count >= map->capacity / 2)
        enlarge(map);
    struct address_slot *slot = slot_for(map, address);
    map->count += !slot->address;
    slot->address = address;
    return &slot->value;
}

size_t address_map_get(const struct address_map *map, uintptr_t address)
{
    return map->capacity ? slot_for(map, address)->value : 0;
}
