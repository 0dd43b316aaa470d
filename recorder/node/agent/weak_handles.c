// Some native objects do something that the program can see when they are collected: they call an
// async hook or an addon's finalizer, close a handle, or warn of an open file. While recording, the
// collector only empties their handle, and their callback waits for the next catch-up, or until
// the program makes another such object.
#include "recorder/node/agent/live_debuggers.h"
#include "recorder/node/agent/weak.h"
#include "recorder/syscalls/map.h"
#include "recorder/syscalls/modules.h"
#include "recorder/syscalls/threads.h"

#include <stdlib.h>

enum { LEAST_ADDRESS_BITS = 22 }; // a smaller parameter is a number

typedef void weak_callback(const struct weak_callback_info *);

struct watched {
    int64_t serial;   // from 1
    void *owner;      // NULL if it was destroyed while it was due
    v8_handle handle; // NULL once it is empty
    weak_callback *callback;
    struct watched *next_due;
};

NODE_FUNCTION(void, resource_collected, const struct weak_callback_info *);

static THREAD_LOCAL struct map by_owner, by_serial; // the second only in a replay
static THREAD_LOCAL int64_t last_serial;
static THREAD_LOCAL struct watched *due, **due_end;
static THREAD_LOCAL bool releasing;

static void release_early(void);

static bool is_at(const void *address, enum node_symbol symbol)
{
    return (uintptr_t)address == node_spans[symbol].start;
}

// An addon's parameter can be anything. Those of ObjectWrap and Nan hold the handle near their
// start.
static bool holds_handle(v8_handle *owner, v8_handle handle)
{
    for (int i = 0; i < OWNER_WORDS && (uintptr_t)owner >> LEAST_ADDRESS_BITS; i++)
        if (owner[i] == handle)
            return true;
    return false;
}

// Other native objects, such as hashes, only free memory, and may do so at once.
static bool shows_its_collection(void *owner, v8_handle handle, weak_callback *callback)
{
    if (modules_loaded_late(callback))
        return holds_handle(owner, handle);
    if (!is_at(callback, SYMBOL_object_collected))
        return callback == resource_collected || is_at(callback, SYMBOL_reference_collected);
    for (int i = 0; i < ASYNC_WRAP_VTABLE_ENTRIES; i++)
        if (is_at((*(void ***)owner)[i], SYMBOL_async_wrap_method))
            return true;
    return false;
}

static void empty_handle(struct watched *watched)
{
    v8_handle *word = watched->owner;
    for (int i = 0; i < OWNER_WORDS && watched->handle; i++) {
        if (word[i] == watched->handle) {
            v8_dispose_global(word[i]);
            word[i] = watched->handle = NULL;
        }
    }
}

static struct watched *watch(void *owner, int64_t serial, weak_callback *callback)
{
    struct watched *watched = malloc(sizeof *watched);
    if (!watched)
        abort();
    *watched = (struct watched){.serial = serial, .owner = owner, .callback = callback};
    map_put(&by_owner, (uintptr_t)owner, watched);
    if (replaying)
        map_put(&by_serial, (uintptr_t)serial, watched);
    return watched;
}

static void make_due(struct watched *watched)
{
    empty_handle(watched);
    *(due_end ? due_end : &due) = watched;
    due_end = &watched->next_due;
}

static void on_collected(const struct weak_callback_info *collection)
{
    make_due(collection->parameter);
}

static void on_resource_collected(const struct weak_callback_info *collection)
{
    struct destroy_param *resource = collection->parameter;
    struct watched *watched = watch(resource, resource->packed.serial, resource_collected);
    resource->async_id = resource->packed.async_id;
    watched->handle = resource->handle;
    make_due(watched);
}

// Keeps the serial inside Node's own struct. The async id would not do as a name, since under a
// debugger V8 makes promises of its own, which may use up ids.
static bool pack_serial(struct destroy_param *resource, v8_handle handle, int64_t serial)
{
    double async_id = resource->async_id;
    if (resource->handle != handle || async_id < 0 || async_id > UINT32_MAX || serial > UINT32_MAX)
        return false;
    resource->packed.async_id = (uint32_t)async_id;
    resource->packed.serial = (uint32_t)serial;
    return true;
}

NODE_HOOK(void, make_weak, v8_handle handle, void *owner, weak_callback *callback, int type)
{
    if (!self.in_program || !shows_its_collection(owner, handle, callback)) {
        real_make_weak(handle, owner, callback, type);
        return;
    }
    struct watched *watched = map_get(&by_owner, (uintptr_t)owner);
    if (!watched && !on_tape()) {
        real_make_weak(handle, owner, callback, type);
        return;
    }
    if (!watched) {
        release_early();
        int64_t serial = ++last_serial;
        if (!replaying && callback == resource_collected && pack_serial(owner, handle, serial)) {
            real_make_weak(handle, owner, on_resource_collected, type);
            return;
        }
        watched = watch(owner, serial, callback);
    }
    watched->handle = handle;
    if (!replaying)
        real_make_weak(handle, watched, on_collected, type);
}

void weak_handles_forget(const void *owner)
{
    struct watched *watched = owner ? map_take(&by_owner, (uintptr_t)owner) : NULL;
    if (!watched)
        return;
    map_take(&by_serial, (uintptr_t)watched->serial);
    if (watched->handle || replaying)
        free(watched);
    else
        watched->owner = NULL;
}

// This hook is needed too, since with several base classes the owner's address is not the one that
// is freed.
NODE_HOOK(void, destroy_object, void *object)
{
    weak_handles_forget(object);
    real_destroy_object(object);
}

static struct watched *take_due(void)
{
    for (struct watched *watched; (watched = due); free(watched)) {
        due = watched->next_due;
        if (!due)
            due_end = NULL;
        if (watched->owner)
            return watched;
    }
    return NULL;
}

// Each is an event of its own, since one callback may destroy the owner of the next. An early run
// of them ends with a 0, or a replay could not tell it from that of the next catch-up.
static struct watched *next_released(bool is_early)
{
    struct watched *watched = replaying ? NULL : take_due();
    if (!on_tape() || !(is_early || (replaying ? tape_next_is(EVENT_RELEASED) : watched != NULL)))
        return watched;
    tape_begin(EVENT_RELEASED);
    int64_t serial = tape_integer(watched ? watched->serial : 0);
    if (replaying && serial)
        watched = map_take(&by_serial, (uintptr_t)serial);
    if (replaying && serial && !watched)
        tape_abandon("the collector let go of a native object that the program does not have");
    tape_end();
    return watched;
}

static bool release_due(struct isolate *isolate, bool is_early)
{
    bool any = false, was_releasing = releasing;
    releasing = true;
    for (struct watched *watched; (watched = next_released(is_early)); any = true) {
        HANDLE_SCOPE(isolate);
        map_take(&by_owner, (uintptr_t)watched->owner);
        empty_handle(watched);
        weak_callback *second_pass = NULL;
        struct weak_callback_info collection = {
            .isolate = isolate, .parameter = watched->owner, .second_pass = &second_pass};
        watched->callback(&collection);
        if (second_pass)
            second_pass(&collection);
        free(watched);
    }
    releasing = was_releasing;
    return any;
}

bool weak_handles_catch_up(struct isolate *isolate)
{
    return release_due(isolate, false);
}

// The caller has just made a JavaScript object, so in plain Node these callbacks could have run
// here too. When many destroy hooks are due, Node asks for an interrupt to queue them as a
// microtask.
static void release_early(void)
{
    if (releasing || !weak_releases_early(EVENT_EARLY_RELEASE, last_serial + 1, due))
        return;
    bool was_computing = exclusive_begin(EVENT_ADDON);
    own_interrupts_begin();
    release_due(v8_current_isolate(), true);
    own_interrupts_serve();
    exclusive_end(was_computing);
}

void weak_handles_end_thread(void)
{
    while (take_due()) // the map still has those that it gives
        continue;
    map_clear(&by_owner, free);
    map_clear(&by_serial, NULL);
}
