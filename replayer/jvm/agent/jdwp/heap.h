// Names objects so that another process can find them (see `enum carry_command`).
//
// The program may run on afterwards. So nothing here keeps an object alive or uses JVMTI's tags,
// which from JDK 20 on give an object its identity hash. All references are local ones, which last
// until the request has been answered.
#pragma once

#include "replayer/jvm/agent/debugger.h"

// Makes room for one more of `count` items, which began as NULL. It doubles at each power of two.
#define MAKE_ROOM(items, count)                                                                    \
    do {                                                                                           \
        if (!((count) & ((count)-1)))                                                              \
            (items) = realloc(items, (2 * (size_t)(count) + 1) * sizeof(__typeof__(*(items))));    \
        if (!(items))                                                                              \
            abort();                                                                               \
    } while (0)

// addresses.c

uintptr_t address_of(JNIEnv *jni, jobject object); // or 0 for NULL

// Notes which addresses hold objects now.
void addresses_mark(void);
bool addresses_have_changed(void); // since the mark, or there is no mark

// These two give 0 and NULL if the object is newer than the mark, or if addresses have changed.
uintptr_t addresses_at_mark(JNIEnv *jni, jobject object);
jobject addresses_object_at(JNIEnv *jni, uintptr_t address);

// A map from addresses to numbers, which starts zeroed. Its owner frees `slots`.
struct address_map {
    struct address_slot {
        uintptr_t address;
        size_t value;
    } * slots;
    size_t count, capacity;
};

// Gives the address's number. The first adds a 0 if there is none, and the second gives 0.
size_t *address_map_at(struct address_map *map, uintptr_t address);
size_t address_map_get(const struct address_map *map, uintptr_t address);

// roots.c has the objects at which paths begin.

enum root_kind {
    ROOT_HIT_OBJECT,
    ROOT_HIT_VALUE,
    ROOT_THREAD,
    ROOT_CARRIER,
    ROOT_LOCAL,
    ROOT_CLASS
};

struct root {
    uint64_t owner; // a thread's number or a class's id
    uint32_t kind;
    int32_t height, slot; // of a local: its frame, from the outermost; and its slot, or THIS_SLOT
};

enum { THIS_SLOT = -1 };

// From the likeliest to hold what a client has looked at.
enum root_group { ROOTS_NEAR_HIT, ROOTS_IN_FRAMES, ROOTS_IN_CLASSES, ROOT_GROUPS };

typedef void root_visitor(void *context, struct root root, jobject object);

void roots_visit(JNIEnv *jni, enum root_group group, root_visitor *visit, void *context);
jobject roots_find(JNIEnv *jni, struct root root); // or NULL
void roots_finish(void);                           // before the request is answered

// paths.c

struct sought {
    uint64_t id;
    jobject object;
    bool is_needed; // it is worth a search of the whole heap
    size_t alias;   // for the search: the index plus one of another id of the same object
};

// Writes the id and the path of each object that it finds.
void paths_search(JNIEnv *jni, struct sought *sought, size_t count, FILE *out);
jobject paths_follow(JNIEnv *jni, struct wire path); // or NULL

// Visits each object that has a path.
void paths_visit_all(JNIEnv *jni, void (*visit)(JNIEnv *jni, jobject object, uint64_t class));
void paths_finish(void); // before the request is answered
