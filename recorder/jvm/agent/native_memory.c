// Serves Unsafe and foreign libraries from the heaps of native_heap.h, while they are on the tape.
// Memory passes freely between them and libc, so each function takes both kinds.
#include "recorder/jvm/agent/native.h"
#include "recorder/jvm/agent/native_heap.h"
#include "recorder/syscalls/exports.h"
#include "recorder/syscalls/imports.h"
#include "recorder/syscalls/mapped_changes.h"
#include "recorder/syscalls/modules.h"

#include <errno.h>
#include <gnu/lib-names.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

static bool has_heaps;

static void *(*real_unsafe_allocate)(JNIEnv *, jobject, jlong);
static void *(*real_unsafe_reallocate)(JNIEnv *, jobject, void *, jlong);
static void (*real_unsafe_free)(JNIEnv *, jobject, void *);

// A program that has preloaded another allocator keeps it, since that one's free() cannot be taught
// about the heaps.
void native_memory_prepare(void)
{
    placement_is_wanted = tape_has_rules(RULES_WITH_FOREIGN_LIBRARIES);
    mapped_changes_are_wanted = placement_is_wanted;
    has_heaps = placement_is_wanted && modules_in_libc(dlsym(RTLD_DEFAULT, "free"));
}

// Native memory is zeroed, since the JDK may send bytes that it never set. libc's larger blocks
// come zeroed from the kernel.
static void *unsafe_allocate(JNIEnv *jni, jobject unsafe, jlong size)
{
    enum { LARGEST_REUSED = 32 << 20 };
    void *memory = has_heaps ? native_heap_allocate(HEAP_OF_JAVA, (size_t)size, 1, true) : NULL;
    if (memory)
        return memory;
    memory = real_unsafe_allocate(jni, unsafe, size);
    return memory && size <= LARGEST_REUSED ? memset(memory, 0, (size_t)size) : memory;
}

static void *move_to(void *fresh, void *memory, size_t size)
{
    if (!fresh)
        return NULL;
    memcpy(fresh, memory, MIN(size, native_heap_size_of(memory)));
    native_heap_free(memory);
    return fresh;
}

static void *unsafe_reallocate(JNIEnv *jni, jobject unsafe, void *memory, jlong size)
{
    if (!native_heap_owns(memory))
        return real_unsafe_reallocate(jni, unsafe, memory, size);
    return native_heap_resize(memory, (size_t)size)
               ?: move_to(unsafe_allocate(jni, unsafe, size), memory, (size_t)size);
}

static void unsafe_free(JNIEnv *jni, jobject unsafe, void *memory)
{
    if (native_heap_owns(memory))
        native_heap_free(memory);
    else
        real_unsafe_free(jni, unsafe, memory);
}

// Unsafe is the first class to bind methods of these names.
void *native_memory_bind(const struct binding *binding)
{
    if (!real_unsafe_allocate && !strcmp(binding->name, "allocateMemory0")) {
        real_unsafe_allocate = binding->function;
        return unsafe_allocate;
    }
    if (!real_unsafe_reallocate && !strcmp(binding->name, "reallocateMemory0")) {
        real_unsafe_reallocate = binding->function;
        return unsafe_reallocate;
    }
    if (!real_unsafe_free && !strcmp(binding->name, "freeMemory0")) {
        real_unsafe_free = binding->function;
        return unsafe_free;
    }
    return NULL;
}

// Gives NULL if libc should serve the call, or refuse it.
static void *from_heap(size_t size, size_t alignment, bool is_zeroed)
{
    if (!on_tape() || !alignment || !powerof2(alignment))
        return NULL;
    return native_heap_allocate(HEAP_OF_LIBRARIES, size, alignment, is_zeroed);
}

static void *own_malloc(size_t size)
{
    return from_heap(size, 1, false) ?: malloc(size);
}

static void *own_calloc(size_t count, size_t size)
{
    size_t total;
    void *memory = __builtin_mul_overflow(count, size, &total) ? NULL : from_heap(total, 1, true);
    return memory ?: calloc(count, size);
}

static void *own_memalign(size_t alignment, size_t size)
{
    return from_heap(size, alignment, false) ?: memalign(alignment, size);
}

static void *own_aligned_alloc(size_t alignment, size_t size)
{
    return from_heap(size, alignment, false) ?: aligned_alloc(alignment, size);
}

static int own_posix_memalign(void **result, size_t alignment, size_t size)
{
    void *memory = alignment < sizeof(void *) ? NULL : from_heap(size, alignment, false);
    if (!memory)
        return posix_memalign(result, alignment, size);
    *result = memory;
    return 0;
}

static void own_free(void *memory)
{
    if (native_heap_owns(memory))
        native_heap_free(memory);
    else
        free(memory);
}

// libc's own realloc(NULL) must stay with libc.
static void *resize(void *memory, size_t size)
{
    if (!native_heap_owns(memory))
        return realloc(memory, size);
    if (!size) {
        native_heap_free(memory);
        return NULL;
    }
    return native_heap_resize(memory, size) ?: move_to(own_malloc(size), memory, size);
}

static void *own_realloc(void *memory, size_t size)
{
    return memory ? resize(memory, size) : own_malloc(size);
}

static size_t own_malloc_usable_size(void *memory)
{
    return native_heap_owns(memory) ? native_heap_size_of(memory) : malloc_usable_size(memory);
}

static char *own_strdup(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = own_malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

static void *own_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    if (!address && on_tape() && (flags & (MAP_ANONYMOUS | MAP_FIXED | MAP_32BIT)) == MAP_ANONYMOUS)
        address = placement_next(ZONE_MAPPINGS, size);
    return mmap(address, size, protection, flags, file, offset);
}

// clang-format off
#define ALLOCATORS(X) \
    X(malloc) X(calloc) X(realloc) X(free) X(memalign) X(aligned_alloc) X(posix_memalign) \
    X(malloc_usable_size) X(strdup)
// clang-format on

#define X(name) {#name, own_##name},
static const struct import own_functions[] = {ALLOCATORS(X)};
#undef X

static void *choose_own(const char *name)
{
    return imports_find(own_functions, COUNT_OF(own_functions), name);
}

// What the agent and libc allocate for themselves differs between a recording and a replay.
static void *choose_for_agent(const char *name)
{
    return choose_own(name) || !strcmp(name, "mmap") ? dlsym(RTLD_DEFAULT, name) : NULL;
}

static void *choose_for_libc(const char *name)
{
    if (!strcmp(name, "free"))
        return own_free;
    return strcmp(name, "realloc") == 0 ? resize : choose_for_agent(name);
}

// The modules that are loaded already have their imports changed. Changing libc's exports takes
// care of any later one, before its constructors run.
void native_memory_follow_libraries(void)
{
    if (!has_heaps)
        return;
    imports_redirect(basename(agent_path()), choose_for_agent);
    imports_redirect(LIBC_SO, choose_for_libc);
    imports_redirect(NULL, choose_own);
    for (size_t i = 0; i < COUNT_OF(own_functions); i++)
        if (!exports_redirect(LIBC_SO, own_functions[i].name, own_functions[i].replacement))
            tape_abandon("libc could not be patched in memory");
    exports_redirect(LIBC_SO, "mmap", own_mmap);
    exports_redirect(LIBC_SO, "mmap64", own_mmap);
}

// Such a library may still be given a block of Unsafe's to free. Other threads may be loading
// modules meanwhile, so the imports of those are left alone.
void native_memory_admit_late_library(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool is_done;
    pthread_mutex_lock(&lock);
    if (has_heaps && !is_done && !foreign_libraries_are_followed()) {
        imports_redirect(basename(agent_path()), choose_for_agent);
        exports_redirect(LIBC_SO, "free", own_free);
        exports_redirect(LIBC_SO, "realloc", resize);
        exports_redirect(LIBC_SO, "malloc_usable_size", own_malloc_usable_size);
    }
    is_done = true;
    pthread_mutex_unlock(&lock);
}
