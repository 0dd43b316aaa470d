// Records WeakRef and FinalizationRegistry. A *cell* is one registration in a registry.
#include "recorder/node/agent/weak.h"

#include "recorder/node/agent/builtins.h"

#include <stdlib.h>

enum { FIRST_PRUNING = 4096 }; // a shorter list is left to the next catch-up

// A WeakRef or a cell. While recording the handle is weak, so the collector may empty it. In a
// replay, a WeakRef's handle holds its target instead.
struct watched {
    struct watched *next;
    int64_t serial; // from 1
    v8_handle object;
    bool is_cell, due;
};

NODE_FUNCTION(void, weaken_global, v8_handle *);
NODE_FUNCTION(void, forget_cell_token, void *, uintptr_t, v8_object);
NODE_FUNCTION(v8_handle, call_from_outside, v8_handle, v8_handle, v8_handle, int, v8_handle *);

// A thread has at most one isolate.
static THREAD_LOCAL struct watched *oldest, **end;
static THREAD_LOCAL int64_t last_serial;
static THREAD_LOCAL size_t count, count_after_pruning;
static THREAD_LOCAL bool collected, finalizing;

static void prune_early(struct isolate *isolate);

NODE_HOOK(void, full_collection, void *collector)
{
    collected = true;
    real_full_collection(collector);
}

// Once the agent has taken over a thread's cells it must keep them, since V8's task for them has
// been dropped.
bool weak_runs_finalizers(void)
{
    return !tape_abandoned || last_serial;
}

static void watch(struct isolate *isolate, v8_handle object, bool is_cell)
{
    struct watched *watched = malloc(sizeof *watched);
    if (!watched)
        abort();
    count++;
    *watched = (struct watched){.next = NULL,
                                .serial = ++last_serial,
                                .object = v8_global(isolate, object),
                                .is_cell = is_cell};
    if (!replaying)
        weaken_global(&watched->object);
    *(end ? end : &oldest) = watched;
    end = &watched->next;
}

static void forget(struct watched **link)
{
    struct watched *watched = *link;
    *link = watched->next;
    if (!*link)
        end = link;
    if (watched->object)
        v8_dispose_global(watched->object);
    free(watched);
    count--;
}

void weak_references_end_thread(void)
{
    for (; oldest; forget(&oldest))
        oldest->object = NULL;
}

void weak_references_forget(void)
{
    while (oldest)
        forget(&oldest);
}

WRAP_BUILTIN(weak_ref_create)
{
    prune_early(call.isolate);
    v8_object result = builtin_call_original(call);
    if (on_tape() && result != v8_thrown(call.isolate))
        watch(call.isolate, replaying ? builtin_argument(call, 0) : &result, false);
    return result;
}

WRAP_BUILTIN(registry_register)
{
    prune_early(call.isolate);
    v8_object result = builtin_call_original(call);
    if ((replaying ? on_tape() : weak_runs_finalizers()) && result != v8_thrown(call.isolate))
        watch(call.isolate, field_of(*builtin_receiver(call), REGISTRY_ACTIVE), true);
    return result;
}

WRAP_BUILTIN(weak_ref_deref)
{
    v8_object target = builtin_call_original(call), undefined = *v8_undefined(call.isolate);
    if (!on_tape() || target == v8_thrown(call.isolate))
        return target;
    tape_begin(EVENT_WEAK_DEREF);
    bool alive = tape_integer(target != undefined);
    if (alive && target == undefined)
        tape_abandon("the target of a WeakRef was collected too early");
    tape_end();
    return alive ? target : undefined;
}

// Whether the cell's target is gone, and it has not been unregistered.
static bool awaits_callback(struct isolate *isolate, const struct watched *watched)
{
    if (!watched->is_cell || !watched->object)
        return false;
    v8_object cell = *watched->object, undefined = *v8_undefined(isolate);
    return *field_of(cell, layout.cell_target) == undefined &&
           (*field_of(cell, CELL_PREVIOUS) != undefined ||
            *field_of(*field_of(cell, CELL_REGISTRY), REGISTRY_CLEARED) == cell);
}

// A target may outlast any number of WeakRefs and cells, so its end is not waited for.
static bool is_gone(struct isolate *isolate, const struct watched *watched)
{
    if (!watched->object)
        return true;
    size_t target = watched->is_cell ? layout.cell_target : WEAK_REF_TARGET;
    return *field_of(*watched->object, target) == *v8_undefined(isolate) &&
           !awaits_callback(isolate, watched);
}

// Gives the first serial from `watched` on that is due, or that is gone if `due` is false. Gives 0
// if there is none.
static int64_t next_serial(struct isolate *isolate, const struct watched *watched, bool due)
{
    while (watched && !(due ? watched->due : is_gone(isolate, watched)))
        watched = watched->next;
    return watched ? watched->serial : 0;
}

static struct watched **advance_to(struct watched **link, int64_t serial)
{
    while (*link && (*link)->serial != serial)
        link = &(*link)->next;
    return link;
}

// One event lists what is gone for good, then the cells whose callbacks are due.
static void transfer_collected(struct isolate *isolate)
{
    tape_begin(EVENT_COLLECTED);
    for (int due = 0; due <= 1; due++) {
        struct watched **link = &oldest;
        for (;;) {
            int64_t serial = tape_integer(replaying ? 0 : next_serial(isolate, *link, due));
            if (!serial)
                break;
            link = advance_to(link, serial);
            if (!*link) {
                tape_abandon("the collector let go of something that the program never made");
                break;
            }
            if (!due) {
                forget(link);
                continue;
            }
            (*link)->due = true;
            link = &(*link)->next;
        }
    }
    tape_end();
    count_after_pruning = count;
}

// Nothing is due outside a catch-up, so this only forgets. It waits for the list to double, which
// keeps the cost of each object constant.
static void prune_early(struct isolate *isolate)
{
    bool wants = count >= FIRST_PRUNING && count >= 2 * count_after_pruning;
    if (!finalizing && weak_releases_early(EVENT_EARLY_COLLECTED, last_serial + 1, wants))
        transfer_collected(isolate);
}

// The cell is marked as spent by holdings that no JavaScript value equals.
static void finalize(struct isolate *isolate, v8_object cell)
{
    HANDLE_SCOPE(isolate);
    v8_handle registry = v8_local(isolate, *field_of(cell, CELL_REGISTRY));
    v8_handle holdings = v8_local(isolate, *field_of(cell, layout.cell_holdings));
    *field_of(cell, layout.cell_holdings) = v8_thrown(isolate);
    if (*field_of(cell, layout.cell_token) != *v8_undefined(isolate)) {
        if (layout.registry_has_methods)
            forget_cell_token(registry, (uintptr_t)isolate, cell);
        else
            forget_cell_token(isolate, *registry, cell);
    }

    CALLBACK_SCOPE(isolate);
    call_from_outside(v8_local(isolate, *field_of(*registry, REGISTRY_CALLBACK)),
                      v8_local(isolate, *field_of(*registry, REGISTRY_CONTEXT)),
                      v8_undefined(isolate), 1, &holdings);
}

// The collector adds cleared cells at the front, so the spent ones are the tail of the list.
// Cutting it off stores only `undefined`, which needs no write barrier.
static void unlink_spent_cells(struct isolate *isolate, v8_object registry)
{
    v8_object undefined = *v8_undefined(isolate), *link = field_of(registry, REGISTRY_CLEARED);
    while (*link != undefined && *field_of(*link, layout.cell_holdings) != v8_thrown(isolate))
        link = field_of(*link, CELL_NEXT);
    *link = undefined;
}

static bool run_due_callbacks(struct isolate *isolate)
{
    bool ran = false;
    finalizing = true;
    for (struct watched *watched = oldest; watched; watched = watched->next) {
        if (!watched->due)
            continue;
        tape_begin(EVENT_FINALIZE); // an earlier callback may have unregistered it
        bool still_due = tape_integer(awaits_callback(isolate, watched));
        tape_end();
        if (still_due)
            finalize(isolate, *watched->object);
        ran |= still_due;
    }
    for (struct watched **link = &oldest; *link;) {
        if (!(*link)->due) {
            link = &(*link)->next;
            continue;
        }
        if (!replaying && (*link)->object)
            unlink_spent_cells(isolate, *field_of(*(*link)->object, CELL_REGISTRY));
        forget(link);
    }
    finalizing = false;
    return ran;
}

static bool find_collected(struct isolate *isolate)
{
    bool any = false;
    for (struct watched *watched = collected ? oldest : NULL; watched; watched = watched->next) {
        watched->due = awaits_callback(isolate, watched);
        any |= watched->due || is_gone(isolate, watched);
    }
    collected = false;
    return any;
}

bool weak_references_catch_up(struct isolate *isolate)
{
    if (!replaying && tape_abandoned) // callbacks are still ours to run
        return find_collected(isolate) && run_due_callbacks(isolate);
    if (!on_tape() || !(replaying ? tape_next_is(EVENT_COLLECTED) : find_collected(isolate)))
        return false;
    transfer_collected(isolate);
    return run_due_callbacks(isolate);
}
